package doctor

import (
	"cmp"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// tableSet is the tables under examination.
type tableSet struct {
	tables []*table
	byName map[string][]*table
	// home is the database that a report need not name.
	home string
	// loose lets a name without a database match one with, as files mix the two.
	loose bool
}

// nameOf reads "t" or "db.t".
func nameOf(n *node, database string) tableName {
	switch {
	case !n.Of(sqlparse.Name):
		return tableName{}
	case len(n.Path) > 1:
		return tableName{n.Path[0], n.Name}
	}
	return tableName{database, n.Name}
}

func (set *tableSet) find(name tableName) *table {
	var similar []*table
	for _, t := range set.byName[name.name] {
		if t.database == name.database {
			return t
		}
		if set.loose && (t.database == "" || name.database == "") {
			similar = append(similar, t)
		}
	}
	if len(similar) == 1 || len(similar) > 1 && similar[0].database == "default" {
		return similar[0]
	}
	return nil
}

func (set *tableSet) add(t *table) {
	if set.byName == nil {
		set.byName = map[string][]*table{}
	}
	set.tables, set.byName[t.name] = append(set.tables, t), append(set.byName[t.name], t)
}

func (set *tableSet) remove(t *table) {
	if t != nil {
		same := func(other *table) bool { return other == t }
		set.tables, set.byName[t.name] = slices.DeleteFunc(set.tables, same), slices.DeleteFunc(set.byName[t.name], same)
	}
}

// maxForwards is a view of a Distributed table of a view, and one to spare.
const maxForwards = 4

// storage follows Distributed tables and materialized views to the table that has their rows.
func (set *tableSet) storage(t *table) (stored *table, distributed bool) {
	for range maxForwards {
		if t == nil || t.target == nil {
			break
		}
		distributed = distributed || t.engine == "Distributed"
		t = set.find(*t.target)
	}
	return t, distributed
}

// bind is called once all the statements have been applied.
func (set *tableSet) bind() {
	for _, t := range set.tables {
		t.label = sqlparse.Named(t.database, t.name)
		if t.database == set.home {
			t.label = sqlparse.Named(t.name)
		}
		t.bind()
		if t.engine != "Distributed" || t.target == nil {
			continue
		}
		if local := set.find(*t.target); local != nil {
			// A server does not keep ON CLUSTER, and a change on one shard alone would break the reads of all.
			local.cluster = cmp.Or(local.cluster, t.engineArgs[0])
			t.cluster, local.fronts = cmp.Or(t.cluster, local.cluster), append(local.fronts, t)
		}
	}
}

func (t *table) bind() {
	own := &scope{table: t, query: &query{}}
	all := func(expressions []*node) []*node { return mapped(expressions, own.resolve) }
	for _, c := range t.columns {
		c.definition = own.resolve(c.definition)
	}
	t.partitionKey, t.sortKey, t.primary = all(t.partitionKey), all(t.sortKey), all(t.primary)
	if len(t.primary) == 0 {
		t.primary = t.sortKey
	}
	if len(t.sortKey) == 0 {
		t.sortKey = t.primary
	}
	t.granularity = cmp.Or(t.granularity, 8192)
	for _, i := range t.indexes {
		i.expressions = all(i.expressions)
	}
	for _, p := range t.projections {
		s := newScope(&query{}, p.query, nil)
		s.table = t
		p.keys, p.aggregates = mapped(s.groupKeys(), plain), mapped(aggregatesIn(s.outputs()...), plain)
		for _, term := range s.terms("ORDER BY") {
			p.order = append(p.order, mapped(term.Elements(), plain)...)
		}
	}
}
