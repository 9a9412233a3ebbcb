package rollup

import (
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// Projection is one that groups by the hour: a rollup that Griddle made, or one that it found in an attached table.
type Projection interface {
	// HasKey reports whether the projection is keyed by all that the field reads.
	HasKey(query.Field) bool
	// FilterFields lists the fields by which the query would filter the stored rows.
	FilterFields(*query.Query) []query.Field
	// Holds reports whether the metric follows from what the projection stores.
	Holds(query.Metric) bool
}

// Plan plans the rollup tier, or fails with *source.Declined. It splits the windows
// into whole hours and the rest, takes the first projection that has the query's
// fields and measures, and has scans spell the reads of both.
//
// extent holds all the rows, or is empty if they can be at any time. moving lists hours that must be read raw.
func Plan[P Projection](
	projections []P, extent calendar.Window, moving []calendar.Window, request source.Request, scans func(P, Split) ([]pancake.Scan, error),
) (source.Plan, error) {
	split, reason := newSplit(request, extent, moving)
	if reason != "" {
		return source.Plan{}, Decline(reason)
	}
	q, candidates := request.Query, slices.Clone(projections)
	noneLeft := func(serves func(P) bool) bool {
		candidates = slices.DeleteFunc(candidates, func(p P) bool { return !serves(p) })
		return len(candidates) == 0
	}
	switch grouped := groupedFields(q.Node); {
	case len(candidates) == 0:
		return source.Plan{}, Decline(source.NoRollup)
	case slices.ContainsFunc(grouped, func(field query.Field) bool { return field.Multi }) || noneLeft(func(p P) bool { return all(grouped, p.HasKey) }):
		return source.Plan{}, Decline(source.FieldNotCovered)
	case noneLeft(func(p P) bool { return all(p.FilterFields(q), p.HasKey) }):
		return source.Plan{}, Decline(source.FilterNotCovered)
	}
	metrics := MetricsOf(q.Node)
	at := slices.IndexFunc(candidates, func(p P) bool { return all(metrics, p.Holds) })
	if at < 0 {
		return source.Plan{}, Decline(source.MeasureNotHeld)
	}
	spelled, err := scans(candidates[at], split)
	if err != nil {
		return source.Plan{}, err
	}
	return source.Plan{Tier: source.Rollup, Scans: spelled, Segments: split.segments()}, nil
}

// Decline is the rollup tier's refusal.
func Decline(reason source.Reason) error {
	return &source.Declined{Tier: source.Rollup, Reason: reason}
}

// Prefer gives the settings under which a scan reads a projection.
func Prefer(projection string) clickhouse.Settings {
	// The second would rewrite isNotNull, count and length into what no projection holds.
	return clickhouse.Settings{"preferred_optimize_projection_name": projection, "optimize_functions_to_subcolumns": "0"}
}

func all[T any](items []T, passes func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !passes(item) })
}

// MetricsOf lists a node's metrics, at every depth.
func MetricsOf(node query.Node) []query.Metric {
	metrics := node.Metrics
	for _, grouping := range node.Groupings {
		metrics = slices.Concat(metrics, MetricsOf(grouping.Node))
	}
	return metrics
}

// groupedFields lists what the keys read, but for the buckets of a chart, which newSplit deals with.
func groupedFields(node query.Node) (fields []query.Field) {
	note := func(field query.Field) sqlast.Expr {
		fields = append(fields, field)
		return sqlast.Name(field.Name)
	}
	for _, key := range keysOf(node) {
		if _, isChart := gridOf(key); !isChart {
			key.Expr(note, calendar.Window{})
		}
	}
	return fields
}

func keysOf(node query.Node) (keys []query.Key) {
	for _, grouping := range node.Groupings {
		keys = slices.Concat(keys, grouping.Keys, keysOf(grouping.Node))
	}
	return keys
}

func gridOf(key query.Key) (calendar.Grid, bool) {
	byTime, ok := key.(query.ByTime)
	return byTime.Grid, ok && byTime.Field == query.Time
}
