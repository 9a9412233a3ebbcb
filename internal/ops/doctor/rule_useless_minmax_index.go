package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	// uselessOverlap is the share of an index's ranges that hold a typical value.
	uselessOverlap = 0.9
	// With ranges narrower than this share of the whole, the index still finds outliers.
	uselessSpan = 0.5
	minRanges   = 4
	maxRanges   = 1024
)

// uselessMinmaxIndex finds a minmax index whose ranges all hold the same values.
func uselessMinmaxIndex(e *exam, t *table) (faults []fault) {
	for _, i := range t.indexes {
		if i.kind != "minmax" {
			continue
		}
		reasons := mapped(i.expressions, func(expression *node) string { return overlapOf(e, t, i, expression) })
		if len(reasons) > 0 && !slices.Contains(reasons, "") {
			faults = append(faults, fault{
				evidence: fmt.Sprintf("The minmax index %s skips almost nothing: %s.", sqlparse.Named(i.name), reasons[0]),
				fix:      statements("Bound look-ups in time instead.", t.alter("DROP INDEX %s", sqlparse.Named(i.name))),
			})
		}
	}
	return faults
}

// overlapOf says why the ranges of one expression overlap, or nothing if they do not.
func overlapOf(e *exam, t *table, i *index, expression *node) string {
	block := t.granularity * max(i.granules, 1)
	if t.rows() >= minRanges*block && isSafeToRun(expression) {
		rows := t.sample(block, []*node{sqlparse.Word("_part"), sqlparse.Word("_part_offset"), expression.As("_value")})
		ranges := sqlparse.Build(fmt.Sprintf(`SELECT groupArray(%d)((_low, _high, _typical)) AS _ranges, arrayMap(r -> toFloat64OrZero(toString(r.2)) - toFloat64OrZero(toString(r.1)), _ranges) AS _spans,
	toFloat64OrZero(toString(max(_high))) - toFloat64OrZero(toString(min(_low))) AS _whole
FROM (SELECT min(_value) AS _low, max(_value) AS _high, argMin(_value, cityHash64(_part, _part_offset)) AS _typical FROM (%%s) GROUP BY _part, intDiv(_part_offset, %d))`,
			maxRanges, block), rows)
		answer := e.measure(t, nil, ranges, "length(_ranges)",
			"arrayAvg(a -> arrayCount(b -> ifNull(b.1 <= a.3 AND a.3 <= b.2, 0), _ranges), _ranges) / length(_ranges)",
			"if(_whole > 0, arrayAvg(_spans) / _whole, 1)", "arrayAll(r -> ifNull(r.1 = r.2, 1), _ranges)")
		if answer != nil && answer[0] >= minRanges {
			// Where every range is one value, a search for any other skips them all.
			if overlap, span, constant := answer[1], answer[2], answer[3] == 1; overlap < uselessOverlap || span < uselessSpan || constant {
				return ""
			}
			return fmt.Sprintf("a typical value of %s lies in %s of the %s read", expression, percent(answer[1]), counted(answer[0], "range"))
		}
	}
	// To sort by a value's hash leaves the value in no order.
	ordering := filtered(t.sortKey, func(key *node) bool { return !isHash(key) || key.Key() == expression.Key() })
	if isRandom(t, expression) && !t.fixedBy(expression, ordering) {
		return fmt.Sprintf("the values of %s are random, so every granule's range will span nearly all of them", expression)
	}
	return ""
}

// isRandom holds for any UUID, as ClickHouse orders them by their second half.
func isRandom(t *table, expression *node) bool {
	if c := t.columnOf(expression); c != nil {
		return c.is("UUID") || isHash(c.definition) || c.definition.Find(func(n *node) bool { return n.Is("rand", "rand64", "generateUUIDv4") }) != nil
	}
	return isHash(expression)
}
