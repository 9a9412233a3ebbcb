package attach

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/sqlparse"
)

// table is an attached table's definition, as it was when it was read. It never changes.
type table struct {
	attachment Attachment
	// zone is the project's, in which a Date begins.
	zone   *time.Location
	readAt time.Time
	// stamp changes when the table is altered or replaced, or another server answers.
	stamp string

	engine string
	// merging marks an engine whose merges fold rows together. It is read with FINAL.
	merging bool
	// opaque, unless empty, is why the table's changes cannot be followed.
	opaque source.Reason
	// seesParts reports whether system.parts may be read.
	seesParts bool
	// rewrites marks a table whose merges can change values and keep every row.
	rewrites bool
	// versioning is what decides, in a merging table, which row stands.
	versioning  string
	sortKey     []string
	clock       clock
	projections []*projection

	fields map[string]field
	// listed has the names of fields, in the table's order.
	listed      []string
	containers  []column
	unusable    map[string]string
	unsupported []Column
}

func (t *table) String() string { return t.attachment.Database + "." + t.attachment.Table }

func (t *table) name() sqlast.Qualified {
	return sqlast.Qualified{Database: sqlast.Name(t.attachment.Database), Table: sqlast.Name(t.attachment.Table)}
}

func (t *table) params() clickhouse.Params {
	return clickhouse.Params{"database": clickhouse.String(t.attachment.Database), "table": clickhouse.String(t.attachment.Table)}
}

// refuse is an error for the person who named the table.
func refuse(format string, arguments ...any) error {
	return query.Invalidf("source", format, arguments...)
}

const (
	stampSQL = `concat(toString(uuid), ' ', toString(toUInt32(metadata_modification_time)), ' ', toString(cityHash64(create_table_query)), ' ', hostName())`
	tableSQL = `SELECT ` + stampSQL + `, engine, engine_full, create_table_query, sorting_key, partition_key, currentDatabase(), serverTimezone()
FROM system.tables WHERE database = {database:String} AND name = {table:String}`
	columnsSQL = `SELECT name, type, default_kind = 'ALIAS'
FROM system.columns WHERE database = {database:String} AND table = {table:String} AND default_kind != 'EPHEMERAL' ORDER BY position`
)

var mergeTree = regexp.MustCompile(`^(?:Replicated|Shared)?(\w*)MergeTree$`)

// describe reads a table's definition, and refuses one that cannot serve the attachment.
func describe(ctx context.Context, db clickhouse.DB, attachment Attachment, zone *time.Location) (*table, error) {
	t := &table{attachment: attachment, zone: zone, readAt: time.Now()}
	var engineFull, created, sortKey, partitionKey, own, serverZone string
	_, err := db.Query(ctx, clickhouse.Statement{SQL: tableSQL, Params: t.params(), Tag: "attach/describe"}, func(row clickhouse.Row) error {
		return row.Scan(&t.stamp, &t.engine, &engineFull, &created, &sortKey, &partitionKey, &own, &serverZone)
	})
	family := mergeTree.FindStringSubmatch(t.engine)
	switch {
	case err != nil:
		return nil, fmt.Errorf("describe %s: %w", t, err)
	case t.stamp == "":
		return nil, t.whyUnreadable(ctx, db)
	case attachment.Database == own:
		return nil, refuse("%s is in Griddle's own database, which holds every project's data and keys", t)
	case family == nil && readsDatabase(created, engineFull, own):
		return nil, refuse("%s reads Griddle's own database, %s, which holds every project's data and keys", t, own)
	}
	if err := t.readColumns(ctx, db); err != nil {
		return nil, err
	}
	t.sortKey = sqlparse.KeyTerms(sortKey)
	if err := t.readClock(ctx, db, serverZone, sqlparse.KeyTerms(partitionKey)); err != nil {
		return nil, err
	}

	t.merging = family != nil && family[1] != ""
	_, definitions, _ := sqlparse.Enclosed(created)
	hidesParts := slices.ContainsFunc(sqlparse.Items(definitions), func(definition string) bool {
		return sqlparse.IsColumn(sqlparse.Split(definition, " ")[0], string(partColumn))
	})
	switch {
	case family == nil || t.merging && family[1] != "Replacing" || hidesParts:
		t.opaque = source.OpaqueEngine
	case t.fields[attachment.Time].column.alias:
		t.opaque = source.ComputedOnRead
	}
	if t.merging {
		t.versioning = sqlparse.Split(engineFull, " ")[0] + " by " + sortKey
	}
	t.rewrites = strings.Contains(engineFull, " GROUP BY ") || sqlparse.Contains(definitions, " TTL ")
	if t.opaque != "" {
		return t, nil
	}
	if !t.merging {
		// A projection counts every version of a row.
		t.projections = t.hourlyProjections(sqlparse.Items(definitions))
	}
	err = db.Exec(ctx, clickhouse.Statement{SQL: "SELECT name, rows, hash_of_all_files FROM system.parts WHERE database = '' AND table = '' AND active", Tag: "attach/describe"})
	if t.seesParts = err == nil; !t.seesParts && !clickhouse.HasCode(err, clickhouse.AccessDenied) {
		return nil, fmt.Errorf("describe %s: %w", t, err)
	}
	return t, nil
}

// readsDatabase reports whether a view's query, or the arguments of an engine such as Merge, name a database.
func readsDatabase(created, engineFull, database string) bool {
	name := regexp.QuoteMeta(database)
	return regexp.MustCompile(`(^|\W)`+name+"`?\\.|'"+name+`'`).MatchString(created) || strings.Contains(engineFull, "REGEXP(")
}

// whyUnreadable asks the engine, which lists no table that the user has no grant on.
func (t *table) whyUnreadable(ctx context.Context, db clickhouse.DB) error {
	probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Int(1)}, From: t.name(), Limit: sqlast.Int(0)})
	probe.Tag = "attach/describe"
	if err := db.Exec(ctx, probe); err != nil {
		return t.worded(err)
	}
	return refuse("table %s does not exist", t)
}

// worded says what an error of reading the table means to its user.
func (t *table) worded(err error) error {
	failure, fromEngine := errors.AsType[*clickhouse.Error](err)
	switch {
	case !fromEngine:
		return fmt.Errorf("read %s: %w", t, err)
	case failure.Code == clickhouse.AccessDenied && t.engine == "":
		return refuse("Griddle's ClickHouse user lacks a grant: GRANT SELECT ON %s", t)
	case failure.Code == clickhouse.AccessDenied:
		return refuse("Griddle's ClickHouse user lacks a grant that reading %s needs: %s", t, failure.Message)
	case failure.Code == clickhouse.UnknownDatabase && t.engine == "":
		return refuse("table %s does not exist, nor does the database %s", t, t.attachment.Database)
	case failure.Code == clickhouse.UnknownTable && t.engine == "":
		return refuse("table %s does not exist", t)
	default:
		return refuse("%s cannot be read: %s", t, failure.Message)
	}
}

func (t *table) readColumns(ctx context.Context, db clickhouse.DB) error {
	var columns []column
	_, err := db.Query(ctx, clickhouse.Statement{SQL: columnsSQL, Params: t.params(), Tag: "attach/describe"}, func(row clickhouse.Row) error {
		var c column
		var alias uint8
		err := row.Scan(&c.name, &c.declared, &alias)
		c.alias = alias != 0
		columns = append(columns, c)
		return err
	})
	if err != nil {
		return fmt.Errorf("list the columns of %s: %w", t, err)
	}
	if len(columns) == 0 {
		return refuse("Griddle's ClickHouse user lacks a grant: GRANT SELECT ON %s", t)
	}
	if t.attachment.Columns == nil {
		t.attachment.Columns = map[string]string{}
		for _, c := range columns {
			t.attachment.Columns[c.name] = c.declared
		}
	}
	t.addFields(columns)

	if err := t.require(t.attachment.Time, "time", "a Date, a DateTime or a DateTime64", fields.Time); err != nil {
		return err
	}
	timing := t.fields[t.attachment.Time]
	if timing.Field.Field.Nullable {
		// A row without a time is in no window.
		timing.value = sqlast.Call("assumeNotNull", timing.value)
	}
	timing.Field.Field = query.Time
	t.fields[t.attachment.Time] = timing
	if t.attachment.Tenant == "" {
		return nil
	}
	return t.require(t.attachment.Tenant, "tenant", "text or an integer", fields.String, fields.Integer)
}

// require checks the column that has a role.
func (t *table) require(name, role, wanted string, types ...fields.Type) error {
	found, exists := t.fields[name]
	switch {
	case t.unusable[name] != "":
		return refuse("the %s %s", role, t.unusable[name])
	case !exists || found.column.name != name:
		return refuse("%s has no %s column %q that Griddle's ClickHouse user may read; it has %s", t, role, name, strings.Join(t.listed, ", "))
	case found.Field.Field.Multi || !slices.Contains(types, found.Type):
		return refuse("the %s column %q of %s is a %s, and must be %s", role, name, t, found.column.declared, wanted)
	}
	return nil
}
