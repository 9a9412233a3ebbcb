package ladder

import (
	"context"
	"slices"
	"sort"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Merging sketches costs far more than reading counts. To rank thousands of
// pages by visitors, the ladder first ranks them by views, which visitors never
// exceed, and merges the sketches of the leaders alone. That is exact if no page
// left out has as many views as the last one listed has visitors. If one has,
// the candidates are widened.

const (
	// With fewer stored rows, merging them all costs less than scanning the edges twice.
	minRowsForCandidates = 8000
	// Where the edges need no sessions grouped, so that scanning them twice costs little,
	// this many do, if there are enough rows behind them to fill their sketches.
	minFullSketchesForCandidates, minRowsForFullSketches = 250, 5_000_000
	// The same for the rows of a scan that groups by a code.
	minCodedRowsForCandidates = 500_000
	// Past this limit, the candidates would be most of the groups.
	maxLimitForCandidates = 200
	boundMetric           = "$bound"
)

// rankingBound is a cheap metric that bounds the one that ranks the first
// level, or nil if there is none or every group's sketch is needed anyway.
func rankingBound(q *query.Query) *query.Metric {
	if len(q.Metrics) > 0 || len(q.Groupings) == 0 {
		return nil
	}
	top := q.Groupings[0]
	if len(top.Keys) != 1 || top.KeepMissing || top.Only != nil || top.Limit == 0 || top.Limit > maxLimitForCandidates ||
		len(top.Order) == 0 || !top.Order[0].Descending || repeatsRows(top.Node) {
		return nil
	}
	ranking, _ := top.Metric(top.Order[0].Metric)
	bounded, ok := ranking.Measure.(query.Bounded)
	if !ok {
		return nil
	}
	ranking.Name, ranking.Measure = boundMetric, bounded.Bound()
	return &ranking
}

// repeatsRows reports whether a key below node has several values. The states
// above it then depend on it, and cannot be read without it.
func repeatsRows(node query.Node) bool {
	return slices.ContainsFunc(node.Groupings, func(grouping query.Grouping) bool {
		return repeatsRows(grouping.Node) || slices.ContainsFunc(grouping.Keys, func(key query.Key) bool { return key.Shape().Multi })
	})
}

func (r *read) hasManySketches(cover precompute.Cover, edges []pancake.Scan) bool {
	groupsRows := func(scan pancake.Scan) bool {
		_, isTable := scan.From.(sqlast.Name)
		return !isTable
	}
	return cover.StoredRows >= minRowsForCandidates ||
		cover.StoredRows >= minFullSketchesForCandidates && r.source.Rows(r.query.Window) >= minRowsForFullSketches && !slices.ContainsFunc(edges, groupsRows)
}

func (r *read) hasManyGroups(stack *pancake.Stack, scans []pancake.Scan, windows []calendar.Window) bool {
	var rows uint64
	for _, window := range windows {
		rows += r.source.Rows(window)
	}
	return rows >= minCodedRowsForCandidates && stack.HasCodedKey(scans)
}

// runRanked is run, on the candidates alone if there are many groups and the ranking allows it.
func (r *read) runRanked(ctx context.Context, step string, stack *pancake.Stack, input pancake.Input, manyGroups bool) (query.Result, error) {
	if bound := rankingBound(stack.Query); bound != nil && manyGroups && stack.HasCostlyStates() {
		return r.runOnCandidates(ctx, step, stack, input, *bound)
	}
	return r.run(ctx, step, stack, input)
}

func (r *read) runOnCandidates(ctx context.Context, step string, stack *pancake.Stack, input pancake.Input, bound query.Metric) (query.Result, error) {
	top := stack.Query.Groupings[0]
	ranked := func(step string, grouping query.Grouping) (*query.Groups, error) {
		q := *stack.Query
		q.Groupings = []query.Grouping{grouping}
		result, err := r.run(ctx, step, stack.Rephrase(&q), input)
		return result.Groupings[top.Name], err
	}

	leaders, err := ranked("candidates", byBound(top, bound))
	if err != nil {
		return query.Result{}, err
	}
	for taken := firstGuess(leaders.Rows, top.Limit); ; {
		narrowed := top
		narrowed.Only = make([]query.Value, taken)
		for i := range taken {
			narrowed.Only[i] = leaders.Rows[i].Key[0]
		}
		groups, err := ranked(step, narrowed)
		if err != nil {
			return query.Result{}, err
		}
		if int64(taken) < leaders.Count {
			cutoff := groups.Rows[len(groups.Rows)-1].Metrics[top.Order[0].Metric].Int()
			contenders := slices.IndexFunc(leaders.Rows, func(row query.Group) bool { return row.Metrics[boundMetric].Int() < cutoff })
			if contenders < 0 {
				return r.run(ctx, step, stack, input)
			}
			if contenders > taken {
				taken = contenders
				continue
			}
		}
		groups.Count, groups.Totals = leaders.Count, leaders.Totals
		return query.Result{Groupings: map[string]*query.Groups{top.Name: groups}}, nil
	}
}

// firstGuess is how many of the leaders are likely to be contenders, as a visitor seldom has over three views in a group.
func firstGuess(leaders []query.Group, limit int) int {
	if len(leaders) <= limit {
		return len(leaders)
	}
	least := leaders[limit-1].Metrics[boundMetric].Int() / 3
	likely := sort.Search(len(leaders), func(i int) bool { return leaders[i].Metrics[boundMetric].Int() < least })
	return min(likely, 4*limit)
}

// byBound lists the groups of top that have the highest bounds, with its totals.
func byBound(top query.Grouping, bound query.Metric) query.Grouping {
	leaders := query.Grouping{
		Name: top.Name, Keys: top.Keys, AtLeast: top.AtLeast, Totals: top.Totals,
		Order: []query.Order{{Metric: boundMetric, Descending: true}},
		Limit: 20 * top.Limit,
	}
	leaders.Metrics = append(pancake.RankingMetrics(query.Grouping{AtLeast: top.AtLeast, Totals: top.Totals, Node: top.Node}), bound)
	return leaders
}
