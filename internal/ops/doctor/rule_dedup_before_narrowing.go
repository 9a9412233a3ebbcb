package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// sliceShare is the most that a filter may keep for a second scan to be worth the memory that it saves.
const sliceShare = 0.25

// dedupBeforeNarrowing finds a query that holds the latest row of every key in memory, and then keeps a few.
func dedupBeforeNarrowing(e *exam, s *scope) *fault {
	d := dedupOf(s)
	if d == nil || len(d.keys) == 0 || isNarrowed(d) || !onlyDeduplicates(d) {
		return nil
	}
	if !d.isOfVersions() && !slices.ContainsFunc(s.table.columnsIn(d.keys...), (*column).looksLikeID) {
		return nil
	}
	for _, condition := range d.afterwards() {
		if !keepsASlice(d, condition) || containsKey(resolvedOf(s.filters), condition) {
			continue
		}
		found := &fault{
			saving:   unmeasured,
			evidence: fmt.Sprintf("The latest row of every %s is found, and only then is %s applied.", plain(sqlparse.Tuple(d.keys...)), plain(condition)),
			fix: statements("Find the candidates first. Keep the later filter: a candidate's latest version may no longer match.",
				s.rewritten(s.alsoFilteredBy(d.candidates(append(resolvedOf(s.filters), condition)...)))),
		}
		if share, ok := e.selectivity(s, condition, resolvedOf(s.filters)); ok {
			if share > sliceShare {
				continue
			}
			found.evidence += fmt.Sprintf(" It keeps %s of the rows.", percent(share))
		}
		return found
	}
	return nil
}

func isNarrowed(d *dedup) bool {
	last := d.keys[len(d.keys)-1]
	for _, key := range d.table.sortKey {
		if containsKey(d.keys, key) {
			last = key
		}
	}
	return slices.ContainsFunc(d.filters, func(f filter) bool {
		member := f.resolved.Arg(0)
		c := comparisonOf(f.resolved)
		return f.resolved.Is("in", "globalIn") && containsKey(member.Elements(), last) || c.isEquality() && c.subject.Key() == last.Key()
	})
}

// onlyDeduplicates is false if something else, such as a total, needs the keys that would be left out.
func onlyDeduplicates(d *dedup) bool {
	other := func(n *node) bool { return n.Of(sqlparse.Window) && d.resolve(n).Key() != d.rank.Key() }
	return d.Find(other) == nil && d.Clause("WITH TOTALS") == nil && !d.Clause("FROM").Arg(0).Has("SAMPLE")
}

// keepsASlice is false for tests such as "is_deleted = 0", which keep nearly everything.
func keepsASlice(d *dedup, condition *node) bool {
	columns := d.table.columnsIn(condition)
	flag := slices.ContainsFunc(columns, func(c *column) bool { return c.is("Bool") || c.endsWith("sign", "deleted", "active", "enabled") })
	if flag || d.table.fixedBy(condition, d.identity()) {
		return false
	}
	if condition.Is("or") {
		return !slices.ContainsFunc(condition.Args, func(either *node) bool { return !keepsASlice(d, either) })
	}
	c := comparisonOf(condition)
	return c.subject != nil && !c.value.IsValue("0", "", "false") || condition.Is("ilike", "has", "startsWith", "endsWith", "match")
}
