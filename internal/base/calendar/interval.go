package calendar

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Interval is the width of a bucket on the local clock: Millis, or else Months.
type Interval struct {
	Millis int64
	Months int64
	// Shift moves every boundary later by so many milliseconds.
	Shift int64
	// Ticks starts a bucket each time that the clock shows a boundary or jumps
	// over one, however long the interval. It takes Millis and no Shift.
	Ticks bool
}

// The named intervals.
var (
	Minute = Fixed(time.Minute)
	Hour   = Fixed(time.Hour)
	Day    = Fixed(24 * time.Hour)
	Week   = Interval{Millis: 7 * dayMillis, Shift: 4 * dayMillis} // 1970 began on a Thursday.
	Month  = Interval{Months: 1}
)

type namedInterval struct {
	name string
	Interval
}

var namedIntervals = []namedInterval{
	{"minute", Minute}, {"1m", Minute}, {"5m", Fixed(5 * time.Minute)}, {"15m", Fixed(15 * time.Minute)}, {"30m", Fixed(30 * time.Minute)},
	{"hour", Hour}, {"day", Day}, {"week", Week}, {"month", Month}, {"quarter", Interval{Months: 3}}, {"year", Interval{Months: 12}},
}

// ParseInterval finds an interval by name, among the names that the caller offers.
func ParseInterval(name string, offered ...string) (Interval, error) {
	at := slices.IndexFunc(namedIntervals, func(each namedInterval) bool { return each.name == name })
	if at < 0 || !slices.Contains(offered, name) {
		return Interval{}, fmt.Errorf("%q is not one of %s", name, english.WordSeries(offered, "and"))
	}
	return namedIntervals[at].Interval, nil
}

// Name is the interval's first name, or else its length.
func (i Interval) Name() string {
	if at := slices.IndexFunc(namedIntervals, func(each namedInterval) bool { return each.Interval == i }); at >= 0 {
		return namedIntervals[at].name
	}
	if i.Months > 0 {
		return fmt.Sprintf("%d months", i.Months)
	}
	return (time.Duration(i.Millis) * time.Millisecond).String()
}

// Fixed is an interval of one length, counted from 1970 on the local clock.
func Fixed(length time.Duration) Interval { return Interval{Millis: length.Milliseconds()} }

// Repeats reports whether a repeated local hour gets buckets of its own.
func (i Interval) Repeats() bool { return i.Ticks || i.Months == 0 && i.Millis <= hourMillis }

// bounds gives the wall-clock start and end of the bucket that holds wall.
func (i Interval) bounds(wall int64) (start, end int64) {
	wall -= i.Shift
	if i.Months == 0 {
		start = wall - floorMod(wall, i.Millis) + i.Shift
		return start, start + i.Millis
	}
	year, month, _ := time.UnixMilli(wall).UTC().Date()
	month -= time.Month(floorMod(int64(month-1), i.Months))
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return first.UnixMilli() + i.Shift, first.AddDate(0, int(i.Months), 0).UnixMilli() + i.Shift
}
