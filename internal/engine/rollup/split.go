package rollup

import (
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/source"
)

const hourMillis = int64(time.Hour / time.Millisecond)

// trueHours is where a DateTime's hour stands for that hour alone.
var trueHours = calendar.Window{From: time.Unix(3600, 0), To: time.Date(2106, 1, 1, 0, 0, 0, 0, time.UTC)}

// Split is a request's windows, cut into what a projection reads and what is read raw.
type Split struct {
	// Rolled are runs of whole hours, and Raw is the rest. Both are in order.
	Rolled, Raw []calendar.Window

	// The same, in the form that takes fewest comparisons: whole has the whole hours of each window, and edges the rest.
	whole, edges []calendar.Window
	// rawHours are hours of whole that are read raw all the same, in Unix seconds.
	rawHours []int64
}

func newSplit(request source.Request, extent calendar.Window, moving []calendar.Window) (Split, source.Reason) {
	var grids []calendar.Grid
	for _, key := range keysOf(request.Query.Node) {
		if grid, isChart := gridOf(key); isChart {
			if grid.Interval.Months == 0 && grid.Interval.Millis < hourMillis {
				return Split{}, source.IntervalUnderHour
			}
			grids = append(grids, grid)
		}
	}

	var cut Split
	for _, window := range request.Windows {
		whole := window.WholeHours().Intersect(trueHours)
		cut.edges = append(cut.edges, window.Without([]calendar.Window{whole})...)
		if !whole.Empty() {
			cut.whole = append(cut.whole, whole)
		}
	}
	for _, whole := range cut.whole {
		for _, grid := range grids {
			cut.rawHours = append(cut.rawHours, cutHours(grid, withRows(whole, extent))...)
		}
	}
	if !cut.rollsUp(extent) {
		return Split{}, source.NoWholeHour
	}
	for _, whole := range cut.whole {
		for _, changed := range moving {
			cut.rawHours = append(cut.rawHours, hoursOf(changed.TouchedHours().Intersect(whole))...)
		}
	}
	if !cut.rollsUp(extent) {
		return Split{}, source.DataChanged
	}

	cut.Raw = slices.Clone(cut.edges)
	for _, hour := range cut.rawHours {
		cut.Raw = append(cut.Raw, calendar.Window{From: time.Unix(hour, 0), To: time.Unix(hour, 0).Add(time.Hour)})
	}
	cut.Raw = calendar.Coalesce(cut.Raw)
	for _, whole := range cut.whole {
		cut.Rolled = append(cut.Rolled, whole.Without(cut.Raw)...)
	}
	return cut, ""
}

// withRows narrows a window to the hours in which there can be rows.
func withRows(window, extent calendar.Window) calendar.Window {
	if extent.Empty() {
		return window
	}
	return window.Intersect(extent.TouchedHours())
}

// rollsUp puts rawHours in order, and reports whether they leave a rollup anything to read.
func (s *Split) rollsUp(extent calendar.Window) bool {
	slices.Sort(s.rawHours)
	s.rawHours = slices.Compact(s.rawHours)
	var hours int64
	for _, whole := range s.whole {
		hours += max(withRows(whole, extent).Millis(), 0) / hourMillis
	}
	return len(s.whole) > 0 && (len(s.rawHours) == 0 || hours > int64(len(s.rawHours)))
}

// cutHours lists the UTC hours inside which a bucket begins.
func cutHours(grid calendar.Grid, window calendar.Window) (hours []int64) {
	if window.Empty() || keepsToHours(grid, window) {
		return nil
	}
	for boundary := grid.At(window.From).To; boundary.Before(window.To); boundary = grid.At(boundary).To {
		if hour := boundary.Truncate(time.Hour); !hour.Equal(boundary) {
			hours = append(hours, hour.Unix())
		}
	}
	return hours
}

// keepsToHours spares most zones the walk through their buckets.
func keepsToHours(grid calendar.Grid, window calendar.Window) bool {
	return grid.Interval.Millis%hourMillis == 0 && !slices.ContainsFunc(calendar.Periods(grid.Zone, window), func(p calendar.Period) bool {
		return (p.Offset-grid.Interval.Shift)%hourMillis != 0 || p.Start > window.From.UnixMilli() && p.Start%hourMillis != 0
	})
}

func (s Split) rolledCondition(table *Table) sqlast.Expr {
	spans := make([]sqlast.Expr, len(s.whole))
	for i, whole := range s.whole {
		spans[i] = table.InHours(whole)
	}
	return sqlast.And(sqlast.Or(spans...), sqlast.Not(table.inAnyHour(s.rawHours)))
}

// rawCondition keeps what rolledCondition leaves of the windows. Planning is most of
// a rollup read, and goes by the number of comparisons, so the edges share theirs.
func (s Split) rawCondition(table *Table, windows []calendar.Window) sqlast.Expr {
	hours := slices.Clone(s.rawHours)
	var distant []calendar.Window
	for _, edge := range s.edges {
		if touched := edge.TouchedHours(); trueHours.Contains(touched) {
			hours = append(hours, hoursOf(touched)...)
		} else {
			distant = append(distant, edge)
		}
	}
	times := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		times[i] = table.inTimes(window)
	}
	return sqlast.Or(table.Within(distant...), sqlast.And(table.inAnyHour(hours), sqlast.Or(times...)))
}

// hoursOf lists the starts of a run of whole hours, in Unix seconds.
func hoursOf(run calendar.Window) (hours []int64) {
	for hour := run.From; hour.Before(run.To); hour = hour.Add(time.Hour) {
		hours = append(hours, hour.Unix())
	}
	return hours
}

func (t *Table) inAnyHour(hours []int64) sqlast.Expr {
	// Building a set costs more than two comparisons.
	if len(hours) > 2 {
		return sqlast.Op(t.Hour, sqlast.In, sqlast.Cast(sqlast.Bind(clickhouse.Ints(hours)), "Array(DateTime('UTC'))"))
	}
	equals := make([]sqlast.Expr, len(hours))
	for i, hour := range hours {
		equals[i] = sqlast.Op(t.Hour, sqlast.Equal, sqlast.Bind(clickhouse.Seconds(time.Unix(hour, 0))))
	}
	return sqlast.Or(equals...)
}

func (s Split) segments() []source.Segment {
	segments := append(source.Segments(source.Raw, s.Raw), source.Segments(source.Rollup, s.Rolled)...)
	slices.SortFunc(segments, func(a, b source.Segment) int { return a.From.Compare(b.From) })
	return segments
}

// Within is the condition that a raw row lies in one of the windows. It bounds
// the hour too, without which a key that has the hour first prunes nothing.
func (t *Table) Within(windows ...calendar.Window) sqlast.Expr {
	conditions := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		conditions[i] = sqlast.And(t.InHours(window.TouchedHours()), t.inTimes(window))
	}
	return sqlast.Or(conditions...)
}

func (t *Table) inTimes(window calendar.Window) sqlast.Expr {
	return sqlast.And(
		sqlast.Op(t.Time, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Time(window.From))),
		sqlast.Op(t.Time, sqlast.Less, sqlast.Bind(clickhouse.Time(window.To))))
}

// InHours is the condition that a row lies in a run of whole hours. It leaves out a bound that a DateTime cannot hold.
func (t *Table) InHours(hours calendar.Window) sqlast.Expr {
	bound := func(operator sqlast.Operator, at time.Time) sqlast.Expr {
		if at.Before(trueHours.From) || at.After(trueHours.To) {
			return nil
		}
		return sqlast.Op(t.Hour, operator, sqlast.Bind(clickhouse.Seconds(at)))
	}
	return sqlast.And(bound(sqlast.GreaterOrEqual, hours.From), bound(sqlast.Less, hours.To))
}
