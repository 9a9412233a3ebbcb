package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// table is a definition, in the engine's own words.
type table struct {
	name, uuid, comment string
	// body is what stands in parentheses: columns, indexes, projections and constraints.
	body    string
	columns []column
	// engine lacks the prefix and the arguments that replication has.
	engine      engine
	replication replication
	// givenUUID, unless empty, is the one that create gives the table.
	givenUUID string

	partitionBy, primaryKey, orderBy, sampleBy, ttl string
	// settings are each "name = value".
	settings []string
}

type column struct{ name, kind, defaultKind string }

const (
	tableSQL = `SELECT toString(uuid), engine, engine_full, create_table_query, comment
FROM system.tables WHERE database = currentDatabase() AND name = {table:String}`
	columnsSQL = `SELECT name, type, default_kind
FROM system.columns WHERE database = currentDatabase() AND table = {table:String} ORDER BY position`
)

func (s session) describe(ctx context.Context, name string) (*table, error) {
	t := &table{name: name}
	var family, storage, create string
	if err := s.scan(ctx, statement("describe", tableSQL, ofTable(name)), &t.uuid, &family, &storage, &create, &t.comment); err != nil {
		return nil, err
	}
	if t.uuid == "" {
		return nil, fmt.Errorf("table %s was %w", name, ErrNotFound)
	}
	_, t.body, _ = sqlparse.Enclosed(create)
	storage, settings, _ := sqlparse.Cut(storage, " SETTINGS ")
	storage, t.ttl, _ = sqlparse.Cut(storage, " TTL ")
	storage, t.sampleBy, _ = sqlparse.Cut(storage, " SAMPLE BY ")
	storage, t.orderBy, _ = sqlparse.Cut(storage, " ORDER BY ")
	storage, t.primaryKey, _ = sqlparse.Cut(storage, " PRIMARY KEY ")
	storage, t.partitionBy, _ = sqlparse.Cut(storage, " PARTITION BY ")
	t.engine = engine(cmp.Or(strings.TrimSuffix(storage, "()"), family))
	if name, arguments := sqlparse.SplitCall(storage); strings.HasPrefix(name, replicatedPrefix) && len(arguments) >= 2 {
		t.engine, t.replication = engineOf(strings.TrimPrefix(name, replicatedPrefix), arguments[2:]), replication{arguments[0], arguments[1]}
	}
	t.orderBy, t.settings = cmp.Or(t.orderBy, t.primaryKey), sqlparse.Items(settings)

	var err error
	t.columns, err = collect(ctx, s, statement("describe", columnsSQL, ofTable(name)), func(c *column) []any {
		return []any{&c.name, &c.kind, &c.defaultKind}
	})
	return t, err
}

// create is the statement that makes the table under a name, with some settings changed.
func (t *table) create(name string, changed ...setting) string {
	settings := slices.Clone(t.settings)
	for _, s := range changed {
		settings = slices.DeleteFunc(settings, func(had string) bool { return strings.HasPrefix(had, s.Name+" = ") })
		settings = append(settings, s.Name+" = "+s.Value)
	}
	opening, fullEngine := "CREATE TABLE "+sqlparse.QuoteName(name), t.engine
	if t.givenUUID != "" {
		opening += " UUID " + sqlparse.Quote(t.givenUUID)
	}
	if t.isReplicated() {
		family, arguments := sqlparse.SplitCall(string(t.engine))
		fullEngine = engineOf(replicatedPrefix+family, append([]string{t.replication.path, t.replication.replica}, arguments...))
	}
	lines := []string{opening, "(", "    " + strings.Join(sqlparse.Items(t.body), ",\n    "), ")"}
	for _, clause := range [][2]string{
		{"ENGINE =", string(fullEngine)}, {"PARTITION BY", t.partitionBy}, {"PRIMARY KEY", t.primaryKey}, {"ORDER BY", t.orderBy},
		{"SAMPLE BY", t.sampleBy}, {"TTL", t.ttl}, {"SETTINGS", strings.Join(settings, ", ")},
	} {
		if clause[1] != "" {
			lines = append(lines, clause[0]+" "+clause[1])
		}
	}
	if t.comment != "" {
		lines = append(lines, "COMMENT "+sqlparse.Quote(t.comment))
	}
	return strings.Join(lines, "\n")
}

func (t *table) isReplicated() bool { return t.replication != replication{} }

// at is the table in another place. A replicated one needs a UUID, for the macro that its path may have.
func (t table) at(place replication, uuid string) *table {
	if t.isReplicated() {
		t.replication, t.givenUUID = place, uuid
	}
	return &t
}

// setting is one of a table's settings. An empty Value leaves it to the server.
type setting struct{ Name, Value string }

var (
	keepBlockNumbers = setting{"enable_block_number_column", "1"}
	// Unlike SYSTEM STOP MERGES, this outlasts a restart of the server.
	pauseMerges = setting{"max_bytes_to_merge_at_max_space_in_pool", "0"}
)

func (t *table) setting(name string) setting {
	for _, had := range t.settings {
		if value, found := strings.CutPrefix(had, name+" = "); found {
			return setting{name, value}
		}
	}
	return setting{Name: name}
}

func (s session) set(ctx context.Context, table string, to setting) error {
	if to.Value == "" {
		return s.exec(ctx, "set", "ALTER TABLE "+sqlparse.QuoteName(table)+" RESET SETTING "+to.Name)
	}
	return s.exec(ctx, "set", "ALTER TABLE "+sqlparse.QuoteName(table)+" MODIFY SETTING "+to.Name+" = "+to.Value)
}

func (t *table) has(name string) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name })
}

// columnsIn lists the table's columns that an expression names.
func (t *table) columnsIn(expression string) []string {
	_, names := sqlparse.Names(expression)
	return slices.DeleteFunc(names, func(name string) bool { return !t.has(name) })
}

// stored are the columns that hold values. Materialized ones are among them, as
// computing one again could give another value.
func (t *table) stored() []column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.defaultKind == "ALIAS" || c.defaultKind == "EPHEMERAL" })
}

// expiries lists the expressions at which the table's TTL deletes rows.
func (t *table) expiries() (expressions []string) {
	for _, rule := range sqlparse.Items(t.ttl) {
		if !sqlparse.Contains(rule, " TO ") && !sqlparse.Contains(rule, " RECOMPRESS ") {
			expression, _, _ := sqlparse.Cut(rule, " WHERE ")
			expressions = append(expressions, strings.TrimSuffix(expression, " DELETE"))
		}
	}
	return expressions
}

// expires reports whether a column has a TTL of its own.
func (t *table) expires(c column) bool {
	return slices.ContainsFunc(sqlparse.Items(t.body), func(definition string) bool {
		return sqlparse.Contains(definition, " TTL ") && sqlparse.IsColumn(sqlparse.Split(definition, " ")[0], c.name)
	})
}
