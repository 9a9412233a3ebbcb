package calendar

import (
	"strings"
	"time"
)

// Comparison is the period that a window is compared with.
type Comparison struct {
	Window
	// Elapsed is the part of it that matches what has passed of the window. A
	// morning held against a whole day would look like a fall.
	Elapsed Window
	// inMonths says that the window was moved by whole months.
	inMonths bool
}

// Previous compares w, which the named range gave if there was one, with what
// came just before it. A week, month or year is compared with the one before.
// Any other window moves back by its length, in local days if both its bounds are midnights.
func Previous(w Window, rangeName string, now time.Time, zone *time.Location) Comparison {
	switch unit := strings.TrimPrefix(rangeName, "last_"); {
	case unit == "week":
		return compare(w, now, func(t time.Time) time.Time { return earlier(t, 0, 7, zone) })
	case unit == "year":
		return YearBefore(w, now, zone)
	case unit == "month" || strings.HasSuffix(unit, "mo"):
		first, last := w.From.In(zone), w.To.Add(-time.Millisecond).In(zone)
		months := 12*(last.Year()-first.Year()) + int(last.Month()-first.Month()) + 1
		return monthsBefore(w, months, now, zone)
	case isMidnight(w.From, zone) && isMidnight(w.To, zone):
		return compare(w, now, func(t time.Time) time.Time { return earlier(t, 0, daysBetween(w.From, w.To, zone), zone) })
	default:
		return compare(w, now, func(t time.Time) time.Time { return time.UnixMilli(t.UnixMilli() - w.Millis()) })
	}
}

// YearBefore compares w with the same dates and clock times a year earlier.
func YearBefore(w Window, now time.Time, zone *time.Location) Comparison {
	return monthsBefore(w, 12, now, zone)
}

func monthsBefore(w Window, months int, now time.Time, zone *time.Location) Comparison {
	before := compare(w, now, func(t time.Time) time.Time { return earlier(t, months, 0, zone) })
	before.inMonths = true
	return before
}

// Chosen compares w with the whole of any other period.
func Chosen(w, other Window, zone *time.Location) Comparison {
	return Comparison{Window: other, Elapsed: other, inMonths: w.From.In(zone).Day() == other.From.In(zone).Day()}
}

func compare(w Window, now time.Time, back func(time.Time) time.Time) Comparison {
	whole := Window{back(w.From), back(w.To)}
	// A bound that moves once a minute lets the answer be cached in between.
	if now = ceil(now, time.Minute); !now.Before(w.To) {
		return Comparison{Window: whole, Elapsed: whole}
	}
	if now.Before(w.From) {
		now = w.From
	}
	return Comparison{Window: whole, Elapsed: whole.Intersect(Window{whole.From, back(now)})}
}

// earlier is the same clock time so many months and days before t. A day that its
// month lacks, such as 31 February, gives the start of the next month.
func earlier(t time.Time, months, days int, zone *time.Location) time.Time {
	t = t.In(zone)
	year, month, day := t.Date()
	month -= time.Month(months)
	if time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day() != day {
		return Midnight(year, month+1, 1, zone)
	}
	if isMidnight(t, zone) {
		return Midnight(year, month, day-days, zone)
	}
	wall := time.Date(year, month, day-days, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return time.UnixMilli(firstInstant(zone, wall.UnixMilli())).In(zone)
}

func isMidnight(t time.Time, zone *time.Location) bool { return AddDays(t, 0, zone).Equal(t) }

func daysBetween(from, to time.Time, zone *time.Location) int {
	days := Grid{Day, zone}
	return int((days.Label(to) - days.Label(from)) / dayMillis)
}

// Slide moves a window by as long as has passed, in whole local days if it starts at midnight.
func Slide(w Window, then, now time.Time, zone *time.Location) Window {
	if !isMidnight(w.From, zone) {
		return Window{w.From.Add(now.Sub(then)), w.To.Add(now.Sub(then))}
	}
	days := daysBetween(then, now, zone)
	return Window{earlier(w.From, 0, -days, zone), earlier(w.To, 0, -days, zone)}
}

// AlignedTo moves the grid's weeks or months so that they cut other as the grid
// cuts w. A first week of two days is then compared with two days, not with six.
func (g Grid) AlignedTo(w Window, other Comparison) Grid {
	shift := int64(daysBetween(w.From, other.From, g.Zone)) * dayMillis
	switch {
	case g.Interval == Week:
		g.Interval.Shift = floorMod(g.Interval.Shift+shift, g.Interval.Millis)
	case g.Interval == Month && !other.inMonths:
		g.Interval.Shift = shift
	}
	return g
}
