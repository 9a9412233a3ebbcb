package doctor

import (
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// dedup is a SELECT that keeps the latest row of each key: by argMax with GROUP
// BY, by LIMIT 1 BY, or by row_number.
type dedup struct {
	*scope
	keys []*node
	// version is what says which row is the latest.
	version *node
	// rank is the row_number, if that is how it is done.
	rank *node
}

// dedupOf is nil if the scope is none.
func dedupOf(s *scope) *dedup {
	if s.table == nil || s.joined || s.final {
		return nil
	}
	d := &dedup{scope: s}
	latest := func(order []*node) *node {
		for _, item := range order {
			if term := s.term(item); !containsKey(d.keys, term) {
				if item.Has("DESC") {
					return term
				}
				break
			}
		}
		return nil
	}
	switch rank := firstRank(s); {
	case s.isGrouped():
		d.keys = s.groupKeys()
		if argMaxes := filtered(s.aggregates(), func(n *node) bool { return n.Is("argMax") }); len(argMaxes) > 0 {
			d.version = argMaxes[0].Arg(1)
		}
	case len(s.Items("LIMIT BY")) == 1 && s.Items("LIMIT BY")[0].IsValue("1"):
		d.keys = s.terms("BY")
		d.version = latest(s.Items("ORDER BY"))
	case rank != nil:
		d.rank, d.keys = rank, mapped(s.frameOf(rank).Items("PARTITION BY"), s.resolve)
		d.version = latest(s.frameOf(rank).Items("ORDER BY"))
	}
	bare := !slices.ContainsFunc(d.keys, func(key *node) bool { return !key.Of(sqlparse.Column) })
	if d.version == nil || !bare || len(d.identity()) == 0 {
		return nil
	}
	return d
}

// firstRank finds a row_number of which only the first is kept.
func firstRank(s *scope) *node {
	for _, condition := range laterConditions(s, "QUALIFY") {
		c := comparisonOf(condition)
		first := c.boundsAbove() && c.value.IsValue("1") || c.operator == "<" && c.value.IsValue("2")
		if first && c.subject.Of(sqlparse.Window) && c.subject.Arg(0).Is("row_number", "rank", "dense_rank") {
			return c.subject
		}
	}
	return nil
}

// laterConditions are those of a clause of the scope, and of its reader unless a LIMIT comes between.
func laterConditions(s *scope, clause string) []*node {
	conditions := s.conditions(clause)
	if reader := s.soleReader(); reader != nil && s.Clause("LIMIT") == nil && s.Clause("OFFSET") == nil {
		conditions = append(conditions, mapped(resolvedOf(reader.filters), s.lift)...)
	}
	return conditions
}

// identity is what tells one deduplicated row from another.
func (d *dedup) identity() []*node {
	return append(slices.Clone(d.keys), filtered(d.pinned(), func(n *node) bool { return d.table.fixedBy(n, d.table.sortKey) })...)
}

// isOfVersions tells picking a row's current version from picking, say, a user's last event.
func (d *dedup) isOfVersions() bool {
	t := d.table
	if t.isReplacing() && len(t.sortKey) > 0 {
		byVersion := t.version() == nil || slices.Contains(t.columnsIn(d.version), t.version()) || d.ordersByUpdate()
		return byVersion && t.fixedBy(t.sortKey[len(t.sortKey)-1], d.identity()) &&
			!slices.ContainsFunc(d.keys, func(key *node) bool { return !t.fixedBy(key, t.sortKey) })
	}
	return d.ordersByUpdate()
}

func (d *dedup) ordersByUpdate() bool {
	return slices.ContainsFunc(d.table.columnsIn(d.version), func(c *column) bool {
		return c.looksLikeVersion() || slices.Contains(words(c.name), "updated") || slices.Contains(words(c.name), "modified")
	})
}

// changingIn lists the columns of n that may differ between a row's versions, other than the version itself.
func (d *dedup) changingIn(n *node) []*column {
	t := d.table
	settled := slices.Concat(t.columnsIn(d.version), t.columnsIn(t.partitionKey...), t.columnsIn(t.sortKey...), t.columnsIn(d.keys...))
	return filtered(t.columnsIn(n), func(c *column) bool {
		return !slices.Contains(settled, c) && !c.looksSetOnce() && !t.fixedBy(c.node(), t.sortKey)
	})
}

// afterwards are the conditions on the latest row, each as a condition on one raw row.
func (d *dedup) afterwards() (conditions []*node) {
	if !d.isGrouped() {
		return filtered(laterConditions(d.scope, "QUALIFY"), func(n *node) bool { return !n.Contains(sqlparse.Window, sqlparse.Name) })
	}
	for _, condition := range laterConditions(d.scope, "HAVING") {
		if holdsOfOneRow(condition) && !condition.Contains(sqlparse.Name) {
			conditions = append(conditions, condition.Replace(func(n *node) *node {
				if n.Is("argMax") {
					return n.Arg(0)
				}
				return nil
			}))
		}
	}
	return conditions
}

// holdsOfOneRow refuses a test of two argMax together, as with NULLs they may come from two rows.
func holdsOfOneRow(condition *node) bool {
	if condition.Is("or") {
		return !slices.ContainsFunc(condition.Args, func(either *node) bool { return !holdsOfOneRow(either) })
	}
	aggregates := aggregatesIn(condition)
	return len(aggregates) == 1 && aggregates[0].Is("argMax")
}

// among is the condition that the expressions are in the result of selection.
func (d *dedup) among(expressions []*node, selection *node) *node {
	member := sqlparse.Build("%s IN %s", sqlparse.Tuple(expressions...), sqlparse.Build("(%s)", selection).Tight())
	if d.distributed {
		member = sqlparse.Build("%s GLOBAL IN %s", member.Args...)
	}
	return member
}

// candidates is the condition that some version of the row meets the conditions.
func (d *dedup) candidates(conditions ...*node) *node {
	return d.among(d.keys, sqlparse.NewSelect(d.keys...).With("FROM", d.source()).With("WHERE", sqlparse.And(conditions...)))
}

// narrowingSubquery is the scope of "key IN (SELECT … FROM the same table)", or nil.
func (d *dedup) narrowingSubquery(f filter) *scope {
	member, selection := subqueryOf(f.written)
	if inner := d.query.scopeOf(selection); inner != nil && inner.table == d.table && containsKeys(d.identity(), d.resolve(member).Elements()) {
		return inner
	}
	return nil
}
