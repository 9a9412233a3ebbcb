package doctor

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// node is spelled often enough to earn a short name.
type node = sqlparse.Node

// tableName has no database if a file gave none.
type tableName struct{ database, name string }

// table is a table, a view or a dictionary. Once the schema is bound, the names
// in its expressions are Columns.
type table struct {
	tableName
	// label is how a report names it.
	label *node
	// cluster is its ON CLUSTER, or that of a Distributed table over it, which a fix repeats.
	cluster *node

	// engine lacks the prefix Replicated or Shared, and engineArgs the path and replica that go with it.
	engine, enginePrefix string
	engineArgs           []*node

	columns []*column
	// inferred means that not all of its columns are known.
	inferred                       bool
	partitionKey, sortKey, primary []*node
	granularity                    uint64
	indexes                        []*index
	projections                    []*projection

	// view is the query of an ordinary view.
	view *node
	// target holds the rows of a Distributed table or a materialized view.
	target *tableName
	// owner is the name of the materialized view whose own table it is, or nil.
	owner *node
	// feed is that view's query, unless the view is refreshed.
	feed *node
	// fronts are the Distributed tables over it.
	fronts []*table
	// filled means that the schema's own statements have inserted into it.
	filled bool
	parts  []part
}

type column struct {
	name string
	// fullType is as declared. baseType has no Nullable or LowCardinality around it.
	fullType, baseType *node
	// origin is DEFAULT, MATERIALIZED or ALIAS if it has a definition.
	origin     string
	definition *node
}

type index struct {
	name, kind  string
	expressions []*node
	granules    uint64
}

type projection struct {
	name  string
	query *node
	// keys are what it groups by, and order what it is sorted by if it does not group.
	keys, aggregates, order []*node
	// addedLate means that the schema added it to a filled table, and did not materialize it.
	addedLate bool
	size      projectionSize
}

// projectionSize is over the parts that have the projection.
type projectionSize struct{ rows, tableRows, bytes uint64 }

type part struct {
	name        string
	rows        uint64
	projections []string
}

func (t *table) isMergeTree() bool { return strings.HasSuffix(t.engine, "MergeTree") }
func (t *table) isReplacing() bool { return t.engine == "ReplacingMergeTree" }

func (t *table) isCollapsing() bool { return strings.HasSuffix(t.engine, "CollapsingMergeTree") }

// version is nil unless the table replaces rows by one.
func (t *table) version() *column {
	if !t.isReplacing() || len(t.engineArgs) == 0 {
		return nil
	}
	return t.column(t.engineArgs[0].Name)
}

func (t *table) column(name string) *column {
	for _, c := range t.columns {
		if c.name == name {
			return c
		}
	}
	return nil
}

// columnOf is nil unless n is a bare column.
func (t *table) columnOf(n *node) *column {
	if !n.Of(sqlparse.Column) {
		return nil
	}
	return t.column(n.Name)
}

// columnsIn lists, once each, the columns that the expressions read outside subqueries.
func (t *table) columnsIn(expressions ...*node) (columns []*column) {
	for _, expression := range expressions {
		for n := range expression.Own() {
			if c := t.columnOf(n); c != nil && !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func (t *table) rows() (total uint64) {
	for _, p := range t.parts {
		total += p.rows
	}
	return total
}

// maxDefinitionDepth ends a cycle of definitions, which only a file can hold.
const maxDefinitionDepth = 4

// expand writes n in terms of the columns that others are computed from.
func (t *table) expand(n *node) *node {
	computed := func(part *node) bool {
		c := t.columnOf(part)
		return c != nil && c.definition.Contains(sqlparse.Column)
	}
	for depth := 0; depth < maxDefinitionDepth && n.Find(computed) != nil; depth++ {
		n = n.Replace(func(part *node) *node {
			if computed(part) {
				return t.columnOf(part).definition
			}
			return nil
		})
	}
	return n
}

// fixedBy reports whether rows that agree on keys must agree on n.
func (t *table) fixedBy(n *node, keys []*node) bool {
	keys = mapped(keys, withoutInjective)
	if !n.Contains(sqlparse.Column) || containsKey(keys, n) {
		return true
	}
	if coarse, ok := t.bucketOf(n); ok {
		for _, key := range keys {
			if fine, ok := t.bucketOf(key); ok && fine.column == coarse.column && fine.width > 0 && coarse.width > 0 && coarse.width%fine.width == 0 {
				return true
			}
		}
	}
	if c := t.columnOf(n); c != nil {
		// A hash tells its column's values apart; a bucket does not.
		hashed := slices.ContainsFunc(keys, func(key *node) bool { return isHash(key) && slices.Contains(t.columnsIn(key), c) })
		expanded := t.expand(n)
		acyclic := !slices.ContainsFunc(t.columnsIn(expanded), func(source *column) bool { return source.definition.Contains(sqlparse.Column) })
		return hashed || c.definition.Contains(sqlparse.Column) && acyclic && t.fixedBy(expanded, keys)
	}
	return !slices.ContainsFunc(n.Args, func(arg *node) bool { return !t.fixedBy(arg, keys) })
}

// withoutInjective takes off the functions that give each value a value of its own.
func withoutInjective(key *node) *node {
	for key.Is("negate", "toString", "toUnixTimestamp64Milli", "toUnixTimestamp64Micro", "toUnixTimestamp64Nano") && len(key.Args) == 1 {
		key = key.Arg(0)
	}
	return key
}

// storedAs is the column that holds the value of n, if there is one.
func (t *table) storedAs(n *node) *column {
	for _, c := range t.columns {
		if c.origin == "MATERIALIZED" && c.definition.Key() == n.Key() {
			return c
		}
	}
	return nil
}

// freeName is wanted, made into a plain identifier that nothing of the table has.
func (t *table) freeName(wanted string) string {
	name := strings.Join(words(wanted), "_")
	hasColumn := func(other *table) bool { return other.column(name) != nil }
	for hasColumn(t) || slices.ContainsFunc(t.fronts, hasColumn) || slices.ContainsFunc(t.projections, func(p *projection) bool { return p.name == name }) {
		name += "_2"
	}
	return name
}

// alter makes the statement "ALTER TABLE t command".
func (t *table) alter(command string, nodes ...*node) *node {
	return sqlparse.Build("ALTER TABLE %s %s", t.onCluster(t.label), sqlparse.Build(command, nodes...).Tight())
}

// onCluster follows name with the table's ON CLUSTER, if it has one.
func (t *table) onCluster(name *node) *node {
	if t.cluster == nil {
		return name
	}
	return sqlparse.Build("%s ON CLUSTER %s", name, t.cluster).Tight()
}

// engineWith leaves out a replicated table's path, so that a copy gets one of its own.
func (t *table) engineWith(arguments ...*node) *node {
	return sqlparse.Func(t.enginePrefix+t.engine, arguments...)
}
