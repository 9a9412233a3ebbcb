package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	// A dense filter keeps at most denseRows of the rows, from at least denseGranules of the granules.
	denseRows     = 0.05
	denseGranules = 0.9
	// rollupShare is the most groups, for each row, that a proposed projection may have.
	rollupShare = 0.25
)

// denseFilter finds a filter that keeps few rows, yet some in nearly every
// granule. No index can skip a granule then, so it needs data to tell.
func denseFilter(e *exam, s *scope) *fault {
	t := s.table
	endsEarly := s.Clause("LIMIT") != nil && !s.isGrouped()
	if t == nil || t.engine != "MergeTree" || !t.isMeasurable() || s.joined || endsEarly || usesProjection(s) {
		return nil
	}
	keyed := t.columnsIn(slices.Concat(t.primary, t.partitionKey)...)
	var pruning, dense []*node
	for _, condition := range resolvedOf(s.filters) {
		if !isSafeToRun(condition) {
			return nil
		}
		if slices.ContainsFunc(t.columnsIn(condition), func(c *column) bool { return !c.isTime() && !slices.Contains(keyed, c) }) {
			dense = append(dense, condition)
		} else {
			pruning = append(pruning, condition)
		}
	}
	if len(dense) == 0 || hasProjectionFor(s, dense) {
		return nil
	}
	rows := e.rowsWhere(s, []*node{sqlparse.Word("_part"), sqlparse.Word("_part_offset"), plain(sqlparse.And(dense...)).As("_kept")}, pruning)
	granules := sqlparse.Build(fmt.Sprintf("SELECT count() AS _rows, countIf(_kept) AS _matches FROM (%%s) GROUP BY _part, intDiv(_part_offset, %d)", t.granularity), rows)
	answer := e.measure(t, s.query.params, granules, "count()", "sum(_matches) / sum(_rows)", "countIf(_matches > 0) / count()")
	if answer == nil || answer[0] < minGranules || answer[1] > denseRows || answer[2] < denseGranules {
		return nil
	}
	precomputed := precompute(e, s, pruning, dense)
	if precomputed == nil {
		return nil
	}
	return &fault{
		saving: 1 - answer[1],
		evidence: fmt.Sprintf("%s keeps %s of the rows, but they lie in %s of the %s read. No index can skip those.",
			sqlparse.And(dense...), percent(answer[1]), percent(answer[2]), counted(answer[0], "granule")),
		fix: statements("Precompute it.", precomputed...),
	}
}

// hasProjectionFor leaves a query to projection-missed, or to the sorted copy that already serves it.
func hasProjectionFor(s *scope, dense []*node) bool {
	return slices.ContainsFunc(s.table.projections, func(p *projection) bool {
		if len(p.order) > 0 {
			return slices.ContainsFunc(s.table.columnsIn(dense...), func(c *column) bool { return containsKey(p.order, c.node()) })
		}
		return s.isSimpleAggregate() && containsKeys(p.aggregates, s.aggregates()) && planSplit(s, p.keys) != nil
	})
}

// precompute gives a projection and the query that uses it. A projection is
// keyed on columns, so what is tested is first made one. It is nil if that cannot be done.
func precompute(e *exam, s *scope, pruning, dense []*node) (steps []*node) {
	t := s.table
	changed := *s
	changed.filters = nil
	var tested, measuredKeys []*node
	for i, condition := range dense {
		c, storedType := comparisonOf(condition), sqlparse.Word("UInt8")
		if c.isEquality() && (c.subject.Of(sqlparse.Column) || extractedType(t, c.subject) != nil) {
			storedType = extractedType(t, c.subject)
		} else {
			c = comparison{sqlparse.Func("if", condition, sqlparse.Number(1), sqlparse.Number(0)), sqlparse.Number(1), "="}
		}
		subject := c.subject
		if subject.Contains(sqlparse.Param) || subject.Find(func(n *node) bool { return n.Is("now", "now64", "today", "yesterday") }) != nil {
			return nil
		}
		stored := subject
		if !subject.Of(sqlparse.Column) {
			if !s.seesNewColumns() {
				return nil
			}
			var added []*node
			stored, added = materialize(t, fmt.Sprint(t.columnsIn(subject)[0].name, "_match_", i+1), storedType, subject)
			steps = append(steps, added...)
		}
		tested, measuredKeys = append(tested, stored), append(measuredKeys, subject)
		pruning = append(pruning, sqlparse.Infix(stored, c.operator, c.value))
	}
	changed.Node = s.filteredBy(pruning...)
	for _, condition := range pruning {
		changed.filters = append(changed.filters, filter{condition, condition})
	}
	definition, selection := rollupFor(e, &changed, tested, measuredKeys)
	if definition == nil {
		pinned := filtered(t.primary, func(key *node) bool { return containsKey(s.pinned(), key) })
		read := mapped(t.columnsIn(slices.Concat(changed.needed(), s.outputs())...), (*column).node)
		if containsKey(s.outputs(), sqlparse.Word("*")) {
			read = mapped(t.columns, (*column).node)
		}
		order := distinct(mapped(slices.Concat(pinned, tested, t.primary), plain))
		stored := distinct(mapped(slices.Concat(read, tested, mapped(t.columnsIn(t.primary...), (*column).node)), plain))
		definition, selection = sqlparse.NewSelect(stored...).With("ORDER BY", order...), changed.Node
	}
	name := sqlparse.Named(t.freeName("by_" + tested[0].Name))
	return append(steps, t.alter("ADD PROJECTION %s (%s)", name, definition), t.alter("MATERIALIZE PROJECTION %s", name), s.rewritten(selection))
}

// rollupFor returns an aggregating projection and the SELECT that uses it, or nils if it would not be small.
func rollupFor(e *exam, s *scope, tested, measuredKeys []*node) (definition, selection *node) {
	t := s.table
	if !s.isSimpleAggregate() {
		return nil, nil
	}
	var others []*node
	for _, n := range slices.Concat(s.groupKeys(), resolvedOf(s.filters)) {
		for _, c := range t.columnsIn(n) {
			if c.isTime() && !c.is("Date", "Date32") {
				others = append(others, sqlparse.Func("toStartOfHour", c.node()))
			} else {
				others = append(others, c.node())
			}
		}
	}
	keys := distinct(mapped(slices.Concat(tested, others), plain))
	selection = s.Node
	if slices.ContainsFunc(slices.Concat(s.groupKeys(), resolvedOf(s.filters)), func(n *node) bool { return !computable(n, keys) }) {
		plan := planSplit(s, keys)
		if plan == nil {
			return nil, nil
		}
		selection = plan.selection()
	}
	aggregates := mapped(s.aggregates(), plain)
	if selection == nil || len(aggregates) == 0 || sqlparse.List(aggregates...).Contains(sqlparse.Param) {
		return nil, nil
	}
	group := sqlparse.Func("cityHash64", sqlparse.Func("tuple", mapped(slices.Concat(measuredKeys, others), plain)...)).As("_group")
	if answer := e.measure(t, nil, t.sample(t.granularity, []*node{group}), "uniq(_group) / count()"); answer == nil || answer[0] > rollupShare {
		return nil, nil
	}
	return sqlparse.NewSelect(slices.Concat(keys, aggregates)...).With("GROUP BY", keys...), selection
}
