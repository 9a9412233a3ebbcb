package rewrite

import (
	"regexp"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// settled matches the functions that give one result for the same rows in any order, but for the last digits of a float.
var settled = regexp.MustCompile(`(?i)^(count|sum|min|max|avg|avgWeighted|uniq|uniqExact|groupBit(And|Or|Xor)|sumMap|quantiles?(Exact|BFloat16|DD))(Distinct)?(If)?(OrNull|OrDefault)?$`)

// IsSettled reports whether two runs of the statement on the same rows must give the same rows.
func (a *Aggregate) IsSettled() bool {
	for n := range a.root.All() {
		cuts := n.Of(sqlparse.Clause) && slices.Contains([]string{"LIMIT", "LIMIT BY", "OFFSET"}, n.Name)
		varies := n.IsAggregate() && !settled.MatchString(n.Name) || n.Of(sqlparse.Call) && !n.IsDeterministic()
		if cuts || varies || n.Of(sqlparse.Window) {
			return false
		}
	}
	return true
}

// Groups gives two queries of the core's groups, with the measures that are settled, and without its
// range. One reads the rows that meet where. The other reads the external buckets, and the rows that meet gaps.
func (a *Aggregate) Groups(layout Layout, where, gaps string) (direct, merged string) {
	var keys []string
	for i := range a.keys {
		keys = append(keys, keyName(i))
	}
	folds, merges := []string{"0 * count()"}, []string{"0 * count()"}
	for i, m := range a.measures {
		if settled.MatchString(a.states[m.state].function) {
			folds, merges = append(folds, a.direct(m)), append(merges, a.merged(i))
		}
	}
	return a.grouped(where, "", folds), selecting(slices.Concat(keys, merges), a.partialRows(layout, gaps, "", true), keys)
}
