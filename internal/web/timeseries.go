package web

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/query"
)

const maxChartBuckets = 20_000

// TimeseriesRequest asks for the headline numbers over time.
type TimeseriesRequest struct {
	OverviewRequest
	Interval string `json:"interval,omitempty" doc:"minute, hour, day, week or month. The default suits the window."`
}

// Point is one bucket of a chart.
type Point struct {
	Time time.Time `json:"time" doc:"The bucket's own start, which can be before the window's."`
	Numbers
}

// Timeseries gives the headline numbers for each bucket that the window touches.
func (s *Site) Timeseries(ctx context.Context, request TimeseriesRequest) (Reply[[]Point], error) {
	t, err := s.openWithGoal("timeseries", request.OverviewRequest)
	if err != nil {
		return Reply[[]Point]{}, err
	}
	interval := intervalFor(t.window)
	if request.Interval != "" {
		if interval, err = calendar.ParseInterval(request.Interval, "minute", "hour", "day", "week", "month"); err != nil {
			return Reply[[]Point]{}, query.Invalidf("interval", "%v", err)
		}
	}
	return answer(t, func(window calendar.Window) ([]Point, error) {
		return t.chart(ctx, window, interval, t.headlineMetrics())
	})
}

func intervalFor(window calendar.Window) calendar.Interval {
	switch length := window.Millis(); {
	case length <= 3*calendar.Hour.Millis:
		return calendar.Minute
	case length <= 3*calendar.Day.Millis:
		return calendar.Hour
	case length <= 200*calendar.Day.Millis:
		return calendar.Day
	default:
		return calendar.Month
	}
}

func (t *tile) chart(ctx context.Context, window calendar.Window, interval calendar.Interval, metrics []query.Metric) ([]Point, error) {
	grid := calendar.Grid{Interval: interval, Zone: t.options.Zone}
	buckets, err := grid.Buckets(window, maxChartBuckets)
	if err != nil {
		return nil, query.Invalidf("interval", "%v; use a longer interval or a shorter window", err)
	}
	if window.Empty() {
		// A year before 29 February, or before an hour that the clock then skipped.
		return []Point{}, nil
	}
	result, err := t.read(ctx, window, query.Node{Groupings: []query.Grouping{{
		Name: "time",
		Keys: []query.Key{query.ByTime{Field: query.Time, Grid: grid}},
		Node: query.Node{Metrics: metrics},
	}}})
	if err != nil {
		return nil, err
	}
	found := result.Groupings["time"].ByKey()
	points := make([]Point, len(buckets))
	for i, bucket := range buckets {
		points[i] = Point{Time: bucket.From, Numbers: numbersOf(metrics, found[query.IntValue(bucket.Label)])}
	}
	return points, nil
}
