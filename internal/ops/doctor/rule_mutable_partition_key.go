package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// mutablePartitionKey finds a replacing table whose rows can change partition.
// Merges never cross partitions, so the old version then stays for good.
func mutablePartitionKey(e *exam, t *table) []fault {
	if !t.isReplacing() || len(t.sortKey) == 0 || !t.canBeRebuilt() {
		return nil
	}
	moving := filtered(t.partitionKey, func(part *node) bool { return !t.fixedBy(part, t.sortKey) })
	if len(moving) == 0 || partitionsAreBatches(e, t, moving) {
		return nil
	}
	sources := t.columnsIn(mapped(moving, t.expand)...)
	byVersion := slices.Contains(sources, t.version())
	stable := stablePartitionKey(t)
	cause := fmt.Sprintf("uses %s, which the sort key does not determine", listed(t.columnsIn(moving...)))
	switch {
	case slices.ContainsFunc(t.columnsIn(t.expand(stable)), func(c *column) bool { return slices.Contains(sources, c) }):
		cause = fmt.Sprintf("is finer than the sort key, which determines %s and not %s", stable, listed(moving))
	case byVersion:
		cause = "uses the version " + t.version().String()
	}
	found := fault{evidence: fmt.Sprintf("The partition key %s %s. Versions of a row that fall in different partitions never merge.", sqlparse.Tuple(t.partitionKey...), cause)}

	keys := sqlparse.Build("SELECT count() AS _rows, uniqExact(_home) AS _homes FROM (%s) GROUP BY _key", t.firstKeys(sqlparse.Word("_partition_id").As("_home")))
	switch answer := e.measure(t, nil, keys, "sum(_homes - 1)", "sum(_rows)"); {
	case answer == nil || answer[1] == 0:
		if !byVersion && !slices.ContainsFunc(sources, func(c *column) bool { return !c.looksSetOnce() }) {
			return nil
		}
	case answer[0] == 0:
		return nil
	default:
		found.saving = answer[0] / answer[1]
		found.evidence += fmt.Sprintf(" %s of %s read (%s) can never merge.", number(answer[0]), counted(answer[1], "row"), percent(found.saving))
	}
	own, first := e.rebuildable(t)
	found.fix = e.rebuilt(first, own, stable, nil)
	return []fault{found}
}

// partitionsAreBatches finds a staging table, whose reader takes a partition at a time and would break under another key.
func partitionsAreBatches(e *exam, t *table, moving []*node) bool {
	brief := func(part *node) bool {
		b, isTime := t.bucketOf(part)
		return isTime && b.width > 0 && b.width < day
	}
	namesPartitions := func(s *scope) bool {
		return s.table == t && slices.ContainsFunc(s.filters, func(f filter) bool { return usesVirtual(f.resolved, "_partition") })
	}
	return slices.ContainsFunc(moving, brief) ||
		slices.ContainsFunc(e.queries, func(q *query) bool { return slices.ContainsFunc(q.scopes, namesPartitions) })
}

// stablePartitionKey keeps the parts that cannot change, or else takes the month of a time in the sort key.
func stablePartitionKey(t *table) *node {
	if stable := filtered(t.partitionKey, func(part *node) bool { return t.fixedBy(part, t.sortKey) }); len(stable) > 0 {
		return sqlparse.Tuple(stable...)
	}
	for _, c := range t.columnsIn(t.sortKey...) {
		if month := sqlparse.Func("toYYYYMM", c.node()); c.isTime() && t.fixedBy(month, t.sortKey) {
			return month
		}
	}
	return sqlparse.Tuple()
}
