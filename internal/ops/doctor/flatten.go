package doctor

import (
	"cmp"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// maxFlattenings is small because a step can double the statement.
const maxFlattenings = 24

// flatten merges each subquery that only picks a table's rows and columns into the SELECT
// that reads it, as ClickHouse does. The rules then see one scope, however it was spelled.
func (e *exam) flatten(root *node, database string) *node {
	for range maxFlattenings {
		f := flattening{&e.schema, database, root, commonTableNames(root)}
		old, replacement := f.inlineCommonTable()
		if old == nil {
			old, replacement = f.mergeSubquery()
		}
		if old == nil {
			break
		}
		root = root.Swap(old, replacement)
	}
	return root
}

// flattening finds one step: a node and what replaces it, or nils. Each step keeps the result.
type flattening struct {
	schema   *tableSet
	database string
	root     *node
	common   []string
}

// onlyPicks reports whether query is "SELECT [DISTINCT] names FROM source WHERE …".
func onlyPicks(query *node) bool {
	computed := func(item *node) bool { return !item.Of(sqlparse.Name) }
	other := func(clause *node) bool {
		renames := func(n *node) bool { return n.Alias != "" || len(n.Path) > 1 }
		return clause.Name != "FROM" && (clause.Name != "SELECT" && clause.Name != "WHERE" || clause.Find(renames) != nil)
	}
	return query.Of(sqlparse.Select) && len(query.Items("FROM")) == 1 &&
		!slices.ContainsFunc(query.Args, other) && !slices.ContainsFunc(query.Items("SELECT"), computed)
}

// pickedTable is nil unless query only picks, and from a table.
func (f flattening) pickedTable(query *node) *table {
	if !onlyPicks(query) || slices.Contains(f.common, query.Items("FROM")[0].Name) {
		return nil
	}
	t, _ := f.schema.storage(f.schema.find(nameOf(query.Items("FROM")[0], f.database)))
	return t
}

// inlineCommonTable puts one in a place that names it, and drops it once none does.
func (f flattening) inlineCommonTable() (old, replacement *node) {
	for n := range f.root.All() {
		for _, item := range n.Items("WITH") {
			name, body := commonTable(item)
			unique := len(filtered(f.common, func(other string) bool { return other == name })) == 1
			if !unique || item.Has("MATERIALIZED") || f.pickedTable(body) == nil || f.schema.find(tableName{f.database, name}) != nil {
				continue
			}
			if use, alias := f.firstUse(name); use != nil {
				return use, body.Subquery(alias)
			}
			return n, n.With("WITH", filtered(n.Items("WITH"), func(other *node) bool { return other != item })...)
		}
	}
	return nil, nil
}

func (f flattening) firstUse(name string) (use *node, alias string) {
	names := func(n *node) bool { return n.Of(sqlparse.Name) && slices.Equal(n.Path, []string{name}) }
	for n := range f.root.All() {
		if sources := filtered(n.Sources(), names); len(sources) > 0 {
			return sources[0], cmp.Or(sources[0].Alias, name)
		}
		if n.IsMembership() && names(n.Arg(1)) {
			return n.Arg(1), ""
		}
	}
	return nil, ""
}

func (f flattening) mergeSubquery() (old, replacement *node) {
	sets := map[*node]bool{}
	for n := range f.root.All() {
		if n.IsMembership() {
			sets[n.Arg(1)] = true
		}
		from := n.Items("FROM")
		// A set holds each value once anyway.
		if len(from) != 1 || from[0].IsDistinct() && (!sets[n] || !onlyPicks(n)) {
			continue
		}
		if t := f.pickedTable(from[0]); t != nil {
			if selection := merged(n, from[0], t); selection != nil {
				return n, selection
			}
		}
	}
	return nil, nil
}

// merged is nil if a * of outer would stand for other columns than it did.
func merged(outer, inner *node, t *table) *node {
	isAll := func(query *node) bool { return len(query.Items("SELECT")) == 1 && query.Items("SELECT")[0].IsWord("*") }
	expands := func(n *node) bool { return !n.Is("count") && readsAll(n.Args) }
	if !isAll(inner) && outer.Find(expands) != nil {
		return nil
	}
	source := inner.Items("FROM")[0].As(inner.Alias)
	aliases := newScope(nil, outer.With("WITH"), nil).aliases
	conditions := mapped(inner.Items("WHERE"), func(condition *node) *node {
		return condition.Replace(func(n *node) *node {
			switch {
			case n.IsQuery():
				return n
			case n.Of(sqlparse.Name) && aliases[n.Name] != nil && t.column(n.Name) != nil:
				return sqlparse.Named(cmp.Or(source.Alias, source.Name), n.Name)
			}
			return nil
		})
	})
	return outer.With("FROM", source).With("WHERE", sqlparse.And(conjuncts(append(conditions, outer.Items("WHERE")...)...)...))
}
