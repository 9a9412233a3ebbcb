// Package schema reads the definition of a table that someone else owns, and spells
// its columns as fields, its time column's bounds, and the scans of its rows.
package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// Spec names a table and the columns that have a role, and records what it held when it was attached.
type Spec struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	Time     string `json:"time"`
	Tenant   string `json:"tenant"`
	// Columns has each column's type. Describe fills it in if it is nil.
	Columns map[string]string `json:"columns"`
	// Paths has the JSON paths that a sample held, as COLUMN.PATH.
	Paths map[string]fields.Type `json:"paths"`
}

// Table is a table's definition, as it was when it was read. It never changes once it is shared.
type Table struct {
	Spec Spec
	// Zone is the one in which a Date begins.
	Zone   *time.Location
	ReadAt time.Time
	// Version changes when the table is altered or replaced, or another server answers.
	Version string

	Engine string
	// Merging marks an engine whose merges fold rows together. It is read with FINAL.
	Merging bool
	// Opaque, unless empty, is why the table's changes cannot be followed.
	Opaque source.Reason
	// SeesParts reports whether system.parts may be read.
	SeesParts bool
	// Rewrites marks a table whose merges can change values and keep every row.
	Rewrites bool
	// Versioning is what decides, in a merging table, which row stands.
	Versioning string
	sortKey    []string
	Time       TimeColumn
	// Definitions are the columns, indexes and projections of its CREATE TABLE.
	Definitions []string

	Fields map[string]Field
	// Listed has the names of Fields, in the table's order.
	Listed []string
	// Containers are the Map and JSON columns.
	Containers, Unsupported []Column
	unusable                map[string]string
	computed                map[query.Field]Field
}

func (t *Table) String() string { return t.Spec.Database + "." + t.Spec.Table }

// Name is the table in a statement.
func (t *Table) Name() sqlast.Qualified {
	return sqlast.Qualified{Database: sqlast.Name(t.Spec.Database), Table: sqlast.Name(t.Spec.Table)}
}

// Params binds {database:String} and {table:String}.
func (t *Table) Params() clickhouse.Params {
	return clickhouse.Params{"database": clickhouse.String(t.Spec.Database), "table": clickhouse.String(t.Spec.Table)}
}

// Refuse is an error for the person who named the table.
func Refuse(format string, arguments ...any) error {
	return query.Invalidf("source", format, arguments...)
}

const (
	// PartColumn is the virtual column that names a row's part.
	PartColumn = sqlast.Name("_part")
	// VersionSQL is Table.Version, from a row of system.tables.
	VersionSQL = `concat(toString(uuid), ' ', toString(toUInt32(metadata_modification_time)), ' ', toString(cityHash64(create_table_query)), ' ', hostName())`
	tableSQL   = `SELECT ` + VersionSQL + `, engine, engine_full, create_table_query, sorting_key, partition_key, currentDatabase(), serverTimezone()
FROM system.tables WHERE database = {database:String} AND name = {table:String}`
	columnsSQL = `SELECT name, type, default_kind = 'ALIAS'
FROM system.columns WHERE database = {database:String} AND table = {table:String} AND default_kind != 'EPHEMERAL' ORDER BY position`
)

var mergeTree = regexp.MustCompile(`^(?:Replicated|Shared)?(\w*)MergeTree$`)

// Recall gives the fields that a table had when it was attached, and reads nothing.
func Recall(spec Spec) *Table {
	var columns []Column
	for _, name := range slices.Sorted(maps.Keys(spec.Columns)) {
		columns = append(columns, Column{Name: name, Type: spec.Columns[name]})
	}
	t := &Table{Spec: spec, Zone: time.UTC}
	t.addFields(columns)
	return t
}

// Describe reads a table's definition, and refuses one that cannot serve the spec.
func Describe(ctx context.Context, db clickhouse.DB, spec Spec, zone *time.Location) (*Table, error) {
	t := &Table{Spec: spec, Zone: zone, ReadAt: time.Now()}
	var engineFull, created, sortKey, partitionKey, own, serverZone string
	_, err := db.Query(ctx, clickhouse.Statement{SQL: tableSQL, Params: t.Params(), Tag: "attach/describe"}, func(row clickhouse.Row) error {
		return row.Scan(&t.Version, &t.Engine, &engineFull, &created, &sortKey, &partitionKey, &own, &serverZone)
	})
	family := mergeTree.FindStringSubmatch(t.Engine)
	switch {
	case err != nil:
		return nil, fmt.Errorf("describe %s: %w", t, err)
	case t.Version == "":
		return nil, t.whyUnreadable(ctx, db)
	case spec.Database == own:
		return nil, Refuse("%s is in Griddle's own database, which holds every project's data and keys", t)
	case family == nil && readsDatabase(created, engineFull, own):
		return nil, Refuse("%s reads Griddle's own database, %s, which holds every project's data and keys", t, own)
	}
	if err := t.readColumns(ctx, db); err != nil {
		return nil, err
	}
	t.sortKey = sqlparse.KeyTerms(sortKey)
	if err := t.readTimeColumn(ctx, db, serverZone, sqlparse.KeyTerms(partitionKey)); err != nil {
		return nil, err
	}

	t.Merging = family != nil && family[1] != ""
	_, definitions, _ := sqlparse.Enclosed(created)
	t.Definitions = sqlparse.Items(definitions)
	hidesParts := slices.ContainsFunc(t.Definitions, func(definition string) bool {
		return sqlparse.IsColumn(sqlparse.Split(definition, " ")[0], string(PartColumn))
	})
	switch {
	case family == nil || t.Merging && family[1] != "Replacing" || hidesParts:
		t.Opaque = source.OpaqueEngine
	case t.Fields[spec.Time].Column.Alias:
		t.Opaque = source.ComputedOnRead
	}
	if t.Merging {
		t.Versioning = sqlparse.Split(engineFull, " ")[0] + " by " + sortKey
	}
	t.Rewrites = strings.Contains(engineFull, " GROUP BY ") || sqlparse.Contains(definitions, " TTL ")
	if t.Opaque != "" {
		return t, nil
	}
	err = db.Exec(ctx, clickhouse.Statement{SQL: "SELECT name, rows, hash_of_all_files FROM system.parts WHERE database = '' AND table = '' AND active", Tag: "attach/describe"})
	if t.SeesParts = err == nil; !t.SeesParts && !clickhouse.HasCode(err, clickhouse.AccessDenied) {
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
func (t *Table) whyUnreadable(ctx context.Context, db clickhouse.DB) error {
	probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Int(1)}, From: t.Name(), Limit: sqlast.Int(0)})
	probe.Tag = "attach/describe"
	if err := db.Exec(ctx, probe); err != nil {
		return t.Explain(err)
	}
	return Refuse("table %s does not exist", t)
}

// Explain says what an error of reading the table means to its user.
func (t *Table) Explain(err error) error {
	failure, fromEngine := errors.AsType[*clickhouse.Error](err)
	switch {
	case !fromEngine:
		return fmt.Errorf("read %s: %w", t, err)
	case failure.Code == clickhouse.AccessDenied && t.Engine == "":
		return Refuse("Griddle's ClickHouse user lacks a grant: GRANT SELECT ON %s", t)
	case failure.Code == clickhouse.AccessDenied:
		return Refuse("Griddle's ClickHouse user lacks a grant that reading %s needs: %s", t, failure.Message)
	case failure.Code == clickhouse.UnknownDatabase && t.Engine == "":
		return Refuse("table %s does not exist, nor does the database %s", t, t.Spec.Database)
	case failure.Code == clickhouse.UnknownTable && t.Engine == "":
		return Refuse("table %s does not exist", t)
	default:
		return Refuse("%s cannot be read: %s", t, failure.Message)
	}
}

func (t *Table) readColumns(ctx context.Context, db clickhouse.DB) error {
	var columns []Column
	_, err := db.Query(ctx, clickhouse.Statement{SQL: columnsSQL, Params: t.Params(), Tag: "attach/describe"}, func(row clickhouse.Row) error {
		var c Column
		var alias uint8
		err := row.Scan(&c.Name, &c.Type, &alias)
		c.Alias = alias != 0
		columns = append(columns, c)
		return err
	})
	if err != nil {
		return fmt.Errorf("list the columns of %s: %w", t, err)
	}
	if len(columns) == 0 {
		return Refuse("Griddle's ClickHouse user lacks a grant: GRANT SELECT ON %s", t)
	}
	if t.Spec.Columns == nil {
		t.Spec.Columns = map[string]string{}
		for _, c := range columns {
			t.Spec.Columns[c.Name] = c.Type
		}
	}
	t.addFields(columns)

	if err := t.require(t.Spec.Time, "time", "a Date, a DateTime or a DateTime64", fields.Time); err != nil {
		return err
	}
	timing := t.Fields[t.Spec.Time]
	if timing.Field.Field.Nullable {
		// A row without a time is in no window.
		timing.Value = sqlast.Call("assumeNotNull", timing.Value)
	}
	timing.Field.Field = query.Time
	t.Fields[t.Spec.Time] = timing
	if t.Spec.Tenant == "" {
		return nil
	}
	return t.require(t.Spec.Tenant, "tenant", "text or an integer", fields.String, fields.Integer)
}

// require checks the column that has a role.
func (t *Table) require(name, role, wanted string, types ...fields.Type) error {
	found, exists := t.Fields[name]
	switch {
	case t.unusable[name] != "":
		return Refuse("the %s %s", role, t.unusable[name])
	case !exists || found.Column.Name != name:
		return Refuse("%s has no %s column %q that Griddle's ClickHouse user may read; it has %s", t, role, name, strings.Join(t.Listed, ", "))
	case found.Field.Field.Multi || !slices.Contains(types, found.Type):
		return Refuse("the %s column %q of %s is a %s, and must be %s", role, name, t, found.Column.Type, wanted)
	}
	return nil
}
