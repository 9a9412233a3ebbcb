package profile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// record is the latest version of one id: a person, or an alias of one.
//
// An alias names its person directly, and its version is never above theirs. A
// merge can therefore move a person's aliases without reading them.
type record struct {
	id      string
	version uint64
	// exists is false for an id that has no row, or none that an erasure or retention spares.
	exists bool
	// erasing is set while an erasure of the id has not finished.
	erasing bool
	changed bool
	// sentByWriteKey is set if the write key sent an event of this id. It is looked up only for a public merge.
	sentByWriteKey bool

	// person is empty unless this is an alias.
	person     string
	aliases    []string
	identified bool
	properties properties
	// setters has the properties that are not anyone's.
	setters map[string]setter
	// publicAliases is how many of the aliases anyone may have added.
	publicAliases uint32
	origin        origin
	// postedAt is the Unix time of an update through the API on the last day that had one. Only retention needs it.
	postedAt int64
}

// origin is what made a profile. It is "unknown" for one that was stored without it.
type origin string

const (
	fromEvents origin = "events"
	fromAPI    origin = "api"
	// expired marks a version that stands for no profile.
	expired origin = "expired"
)

func (r *record) ids() []string { return append([]string{r.id}, r.aliases...) }

func (r *record) searchText() string {
	if r.person != "" {
		return ""
	}
	name, email := r.properties.searchable()
	return strings.ToLower(r.id + "\n" + name + "\n" + email)
}

// people holds a record for each id that was asked for, and for each of their persons.
type people map[string]*record

func (p people) personOf(id string) *record {
	r := p[id]
	// A merge between two reads makes a chain, and an erasure as well could make a ring.
	for hops := 0; r.person != "" && hops < len(p); hops++ {
		r = p[r.person]
	}
	return r
}

const (
	// idsPerStatement keeps a parameter to a few megabytes.
	idsPerStatement = 50_000
	// boundIDs is a subquery, as IN with a bare array of that many is hundreds of times slower.
	boundIDs = "(SELECT arrayJoin({ids:Array(String)}))"

	recordsSQL = `
SELECT id, version, person, aliases, identified, properties, toString(origin), toInt64(posted_at), protected, unattributed, public_aliases
FROM profiles FINAL
PREWHERE project_id = {project:UInt64} AND id IN ` + boundIDs
)

// load reads the ids, and then the persons that aliases among them name.
func (r *reader) load(ctx context.Context, ids []string) (people, error) {
	// These come first: once an erasure is off the record, its rows are gone.
	pending, err := r.erasures(ctx)
	if err != nil {
		return nil, err
	}
	erased, loaded := erasedVersions(pending), people{}
	for len(ids) > 0 {
		var missing []string
		for _, id := range ids {
			if loaded[id] == nil {
				version, erasing := erased[id]
				loaded[id] = &record{id: id, version: version, erasing: erasing, properties: properties{}}
				missing = append(missing, id)
			}
		}
		// In order, each statement reads its own stretch of the table.
		slices.Sort(missing)
		ids = nil
		for some := range slices.Chunk(missing, idsPerStatement) {
			statement := clickhouse.Statement{SQL: recordsSQL, Params: clickhouse.Params{"ids": clickhouse.Strings(some)}}
			err := r.query(ctx, "profiles", statement, func(row clickhouse.Row) error {
				stored, err := scanRecord(row)
				if err != nil {
					return err
				}
				if stored.version > erased[stored.id] {
					loaded[stored.id] = stored
					if stored.person != "" {
						ids = append(ids, stored.person)
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return loaded, nil
}

func scanRecord(row clickhouse.Row) (*record, error) {
	var (
		stored             record
		object             string
		protected, unknown []string
	)
	err := row.Scan(&stored.id, &stored.version, &stored.person, &stored.aliases, &stored.identified, &object,
		(*string)(&stored.origin), &stored.postedAt, &protected, &unknown, &stored.publicAliases)
	stored.exists, stored.properties = stored.origin != expired, parseProperties(object)
	stored.attributeTo(writeKey, protected...)
	stored.attributeTo(unattributed, slices.DeleteFunc(unknown, keptBySDK)...)
	return &stored, err
}

func batchOf(projectID uint64, records []record, now time.Time) clickhouse.Batch {
	text := func(name string, value func(*record) string) clickhouse.Column {
		return clickhouse.ColumnOf(name, "String", records, value)
	}
	return clickhouse.Batch{Table: "profiles", Tag: "profile.write/insert", Columns: []clickhouse.Column{
		clickhouse.ColumnOf("project_id", "UInt64", records, func(*record) uint64 { return projectID }),
		text("id", func(r *record) string { return r.id }),
		clickhouse.ColumnOf("version", "UInt64", records, func(r *record) uint64 { return r.version }),
		clickhouse.ColumnOf("updated_at", "DateTime64(3, 'UTC')", records, func(*record) time.Time { return now }),
		text("person", func(r *record) string { return r.person }),
		clickhouse.ColumnOf("aliases", "Array(String)", records, func(r *record) []string { return r.aliases }),
		clickhouse.ColumnOf("identified", "Bool", records, func(r *record) bool { return r.identified }),
		text("search_text", (*record).searchText),
		clickhouse.ColumnOf("terms", "Array(UInt32)", records, func(r *record) []uint32 { return r.properties.terms() }),
		text("properties", func(r *record) string { return string(r.properties.sorted().AppendJSON(nil)) }),
		text("origin", func(r *record) string { return string(r.origin) }),
		clickhouse.ColumnOf("posted_at", "DateTime('UTC')", records, func(r *record) time.Time { return time.Unix(r.postedAt, 0) }),
		clickhouse.ColumnOf("protected", "Array(String)", records, func(r *record) []string { return r.namesSetBy(writeKey) }),
		clickhouse.ColumnOf("unattributed", "Array(String)", records, func(r *record) []string { return r.namesSetBy(unattributed) }),
		clickhouse.ColumnOf("public_aliases", "UInt32", records, func(r *record) uint32 { return r.publicAliases }),
	}}
}
