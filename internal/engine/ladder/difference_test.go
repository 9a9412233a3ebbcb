package ladder

import (
	"math"
	"testing"

	"github.com/griddlehq/griddle/internal/model/query"
)

func TestDifferenceAllowsForRoundingAndNothingElse(t *testing.T) {
	node := query.Node{Groupings: []query.Grouping{{
		Name: "rows", Order: []query.Order{{Metric: "m"}}, Node: query.Node{Metrics: []query.Metric{{Name: "m"}}},
	}}}
	row := func(key string, value query.Value) query.Result {
		group := query.Group{Key: []query.Value{query.StringValue(key)}, Result: query.Result{Metrics: map[string]query.Value{"m": value}}}
		return query.Result{Groupings: map[string]*query.Groups{"rows": {Count: 1, Rows: []query.Group{group}}}}
	}
	f := func(served, reference query.Result, want string) {
		t.Helper()
		if got := difference("", node, served, reference); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	float, integer, rounded := query.FloatValue, query.IntValue, math.Nextafter(0.3, 1)
	f(row("a", float(0.3)), row("a", float(rounded)), "")
	f(row("a", float(0.3)), row("b", float(rounded)), "")
	f(row("a", float(math.NaN())), row("a", float(math.NaN())), "")
	f(row("a", float(0.3)), row("a", float(0.30001)), `rows["a"].m is "0.3", not "0.30001"`)
	f(row("a", float(math.Inf(1))), row("a", float(1)), `rows["a"].m is "+Inf", not "1"`)
	f(row("a", float(0)), row("a", query.Value{}), `rows["a"].m is "0", not ""`)
	f(row("a", integer(1<<60)), row("a", integer(1<<60+1)), `rows["a"].m is "1152921504606846976", not "1152921504606846977"`)
	f(row("a", integer(1)), row("b", integer(1)), `group 1 of rows is ["a"], not ["b"]`)
	f(query.Result{Groupings: map[string]*query.Groups{node.Groupings[0].Name: {}}}, row("a", integer(1)), "rows lists 0 of 0 groups, not 1 of 1")
}
