package rollup

import (
	"slices"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
)

// Found is an hourly projection that someone else made, with any keys and under any name.
type Found interface {
	// HasKey reports whether the projection is keyed by all that the field reads.
	HasKey(query.Field) bool
	// Holds reports whether the measure follows from what the projection stores.
	Holds(query.Measure) bool
}

// Route is how a found projection serves a request.
type Route[P Found] struct {
	Projection P
	// Rolled are whole hours, for the projection. Raw is the rest.
	Rolled, Raw []calendar.Window
	Segments    []source.Segment
}

// RouteThrough splits the request's windows and takes the first projection that
// can serve it, or says why none can. extent holds all the table's rows.
func RouteThrough[P Found](projections []P, extent calendar.Window, request source.Request) (Route[P], source.Reason) {
	if len(projections) == 0 {
		return Route[P]{}, source.NoRollup
	}
	cut, reason := Rows{Extent: extent}.split(request)
	if reason != "" {
		return Route[P]{}, reason
	}

	candidates := slices.Clone(projections)
	covers := func(fields []query.Field) bool {
		candidates = slices.DeleteFunc(candidates, func(p P) bool {
			return slices.ContainsFunc(fields, func(field query.Field) bool { return field.Multi || !p.HasKey(field) })
		})
		return len(candidates) > 0
	}
	if !covers(groupedFields(request.Query.Node)) {
		return Route[P]{}, source.FieldNotCovered
	}
	filters := query.All{request.Query.Filter}
	metrics := MetricsOf(request.Query.Node)
	for _, metric := range metrics {
		filters = append(filters, metric.Filter)
	}
	if !covers(query.FieldsOf(filters)) {
		return Route[P]{}, source.FilterNotCovered
	}
	at := slices.IndexFunc(candidates, func(p P) bool {
		return !slices.ContainsFunc(metrics, func(metric query.Metric) bool { return !p.Holds(metric.Measure) })
	})
	if at < 0 {
		return Route[P]{}, source.MeasureNotHeld
	}

	route := Route[P]{Projection: candidates[at], Segments: cut.segments()}
	for _, segment := range route.Segments {
		if segment.Tier == source.Rollup {
			route.Rolled = append(route.Rolled, segment.Window)
		} else {
			route.Raw = append(route.Raw, segment.Window)
		}
	}
	return route, ""
}

// MetricsOf lists a node's metrics, at every depth.
func MetricsOf(node query.Node) []query.Metric {
	metrics := node.Metrics
	for _, grouping := range node.Groupings {
		metrics = slices.Concat(metrics, MetricsOf(grouping.Node))
	}
	return metrics
}
