package web

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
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
	t, err := s.openWithGoal(ctx, "timeseries", request.OverviewRequest)
	if err != nil {
		return Reply[[]Point]{}, err
	}
	interval := intervalFor(t.window)
	if request.Interval != "" {
		if interval, err = calendar.ParseInterval(request.Interval, "minute", "hour", "day", "week", "month"); err != nil {
			return Reply[[]Point]{}, query.Invalidf("interval", "%v", err)
		}
	}
	grid, metrics := calendar.Grid{Interval: interval, Zone: t.options.Zone}, t.headlineMetrics()
	return answerWith(t,
		func(window calendar.Window) ([]Point, error) { return t.chart(ctx, window, grid, metrics) },
		func(previous calendar.Comparison) ([]Point, error) {
			return t.comparisonChart(ctx, previous, grid.AlignedTo(t.window, previous), metrics)
		})
}

// comparisonChart has every bucket of the period. The one that matches the bucket in progress counts only its elapsed part.
func (t *tile) comparisonChart(ctx context.Context, previous calendar.Comparison, grid calendar.Grid, metrics []query.Metric) ([]Point, error) {
	points, err := t.chart(ctx, previous.Window, grid, metrics)
	if err != nil || !previous.Elapsed.To.Before(previous.To) {
		return points, err
	}
	elapsed := grid.At(previous.Elapsed.To).Intersect(previous.Elapsed)
	soFar, err := t.chart(ctx, elapsed, grid, metrics)
	for i := range points {
		if len(soFar) > 0 && points[i].Time.Equal(soFar[0].Time) {
			points[i] = soFar[0]
		}
	}
	return points, err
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

func chartOf(grid calendar.Grid, metrics []query.Metric) query.Node {
	byTime := query.ByTime{Field: query.Time, Grid: grid}
	return query.Node{Groupings: []query.Grouping{{Name: "time", Keys: []query.Key{byTime}, Node: query.Node{Metrics: metrics}}}}
}

func (t *tile) chart(ctx context.Context, window calendar.Window, grid calendar.Grid, metrics []query.Metric) ([]Point, error) {
	buckets, err := grid.Buckets(window, maxChartBuckets)
	if err != nil {
		return nil, query.Invalidf("interval", "%v; use a longer interval or a shorter window", err)
	}
	if window.Empty() {
		// A year before 29 February, or before an hour that the clock then skipped.
		return []Point{}, nil
	}
	result, err := t.read(ctx, window, chartOf(grid, metrics))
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
