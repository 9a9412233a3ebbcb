package datemath

import (
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
)

// Unit is a unit of the calendar.
type Unit struct {
	Name, Short string
	Interval    calendar.Interval
	// MeanMillis is its length over the years.
	MeanMillis float64
}

const yearMillis = 31_556_952_000

var units = []Unit{
	{"second", "1s", calendar.Interval{Millis: 1000}, 1000},
	{"minute", "1m", calendar.Minute, 60_000},
	{"hour", "1h", calendar.Hour, 3_600_000},
	{"day", "1d", calendar.Day, 86_400_000},
	{"week", "1w", calendar.Week, 7 * 86_400_000},
	{"month", "1M", calendar.Month, yearMillis / 12},
	{"quarter", "1q", calendar.Interval{Months: 3}, yearMillis / 4},
	{"year", "1y", calendar.Interval{Months: 12}, yearMillis},
}

// CalendarUnit finds a unit by either of its names, such as "month" and "1M".
func CalendarUnit(name string) (Unit, bool) {
	at := slices.IndexFunc(units, func(unit Unit) bool { return name == unit.Name || name == unit.Short })
	if at < 0 {
		return Unit{}, false
	}
	return units[at], true
}
