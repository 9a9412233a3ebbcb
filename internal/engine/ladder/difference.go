package ladder

import (
	"fmt"
	"math"
	"slices"

	"github.com/griddlehq/griddle/internal/model/query"
)

// floatTolerance is relative. A sum of floats depends on the order of its terms.
const floatTolerance = 1e-9

// difference words the first way in which two answers to node differ, or gives "".
func difference(path string, node query.Node, served, reference query.Result) string {
	for _, metric := range node.Metrics {
		if a, b := served.Metrics[metric.Name], reference.Metrics[metric.Name]; !alike(a, b) {
			return fmt.Sprintf("%s%s is %q, not %q", path, metric.Name, a, b)
		}
	}
	for _, grouping := range node.Groupings {
		name := grouping.Name
		if found := groupsDifference(path+name, grouping, served.Groupings[name], reference.Groupings[name]); found != "" {
			return found
		}
	}
	return ""
}

func groupsDifference(path string, grouping query.Grouping, served, reference *query.Groups) string {
	if served.Count != reference.Count || len(served.Rows) != len(reference.Rows) {
		return fmt.Sprintf("%s lists %d of %d groups, not %d of %d", path, len(served.Rows), served.Count, len(reference.Rows), reference.Count)
	}
	for _, metric := range grouping.Totals {
		if a, b := served.Totals[metric], reference.Totals[metric]; !alike(a, b) {
			return fmt.Sprintf("the total %s of %s is %q, not %q", metric, path, a, b)
		}
	}
	for i, row := range served.Rows {
		switch other := reference.Rows[i]; {
		case slices.Equal(row.Key, other.Key):
			if found := difference(fmt.Sprintf("%s%q.", path, row.Key), grouping.Node, row.Result, other.Result); found != "" {
				return found
			}
		case !tiedByRounding(grouping.Order, row, other):
			return fmt.Sprintf("group %d of %s is %q, not %q", i+1, path, row.Key, other.Key)
		}
	}
	return ""
}

// tiedByRounding reports whether the last digits of a float could rank two groups either way.
func tiedByRounding(order []query.Order, a, b query.Group) bool {
	for _, term := range order {
		first, second := a.Metrics[term.Metric], b.Metrics[term.Metric]
		if term.Metric == "" || !alike(first, second) {
			return false
		}
		if first.Kind() == query.Float {
			return true
		}
	}
	return false
}

func alike(a, b query.Value) bool {
	if a == b || a.Kind() != query.Float || b.Kind() != query.Float {
		return a == b
	}
	x, y := a.Float(), b.Float()
	if math.IsInf(x, 0) || math.IsInf(y, 0) {
		return false
	}
	return math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= floatTolerance*max(math.Abs(x), math.Abs(y), 1)
}
