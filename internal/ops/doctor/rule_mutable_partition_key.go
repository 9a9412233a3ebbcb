package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// mutablePartitionKey finds a replacing table whose rows can change partition.
// Merges never cross partitions, so the old version then stays for good.
func mutablePartitionKey(e *exam, t *table) []fault {
	if !t.isReplacing() || len(t.sortKey) == 0 {
		return nil
	}
	moving := filtered(t.partitionKey, func(part *node) bool { return !t.fixedBy(part, t.sortKey) })
	if len(moving) == 0 {
		return nil
	}
	cause := fmt.Sprintf("%s, which the sort key does not determine", listed(t.columnsIn(moving...)))
	if version := t.version(); slices.Contains(t.columnsIn(mapped(moving, t.expand)...), version) {
		cause = "the version " + version.String()
	}
	found := fault{
		evidence: fmt.Sprintf("The partition key %s uses %s. Versions of a row that fall in different partitions never merge.", sqlparse.Tuple(t.partitionKey...), cause),
		fix:      e.rebuilt(fix{}, t, stablePartitionKey(t), nil),
	}
	keys := sqlparse.Build("SELECT count() AS _rows, uniqExact(_home) AS _homes FROM (%s) GROUP BY _key", t.firstKeys(sqlparse.Word("_partition_id").As("_home")))
	if answer := e.measure(t, nil, keys, "sum(_homes - 1)", "sum(_rows)"); answer != nil && answer[1] > 0 {
		found.saving = answer[0] / answer[1]
		found.evidence += fmt.Sprintf(" %s of %s read (%s) can never merge.", number(answer[0]), counted(answer[1], "row"), percent(found.saving))
	}
	return []fault{found}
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
