package calendar

import (
	"fmt"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // The binary must know every zone on a machine that has none.
)

var loadedZones sync.Map // name → *time.Location; bounded, as only real zones are kept

// zoneName leaves out the other paths that reach a machine's zone files, such as
// Europe//Berlin, of which there is no end, and localtime.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// LoadZone finds an IANA zone by name.
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || !zoneName.MatchString(name) || name == "Local" {
		return nil, fmt.Errorf("%q is not an IANA time zone such as Europe/Berlin", name)
	}
	loadedZones.Store(name, zone)
	return zone, nil
}

// Period is a span, in Unix milliseconds, in which a zone keeps one offset from UTC.
type Period struct {
	Start, End int64
	Offset     int64
}

// Periods lists the zone's periods that w touches.
func Periods(zone *time.Location, w Window) []Period {
	periods := []Period{periodAt(zone, w.From.UnixMilli())}
	for last := &periods[0]; last.End < w.To.UnixMilli(); last = &periods[len(periods)-1] {
		if next := periodAt(zone, last.End); next.Offset == last.Offset {
			last.End = next.End
		} else {
			periods = append(periods, next)
		}
	}
	return periods
}

const forever = 1 << 60

func periodAt(zone *time.Location, instant int64) Period {
	local := time.UnixMilli(instant).In(zone)
	_, offset := local.Zone()
	period := Period{Start: -forever, End: forever, Offset: int64(offset) * 1000}
	start, end := local.ZoneBounds()
	if !start.IsZero() {
		period.Start = start.UnixMilli()
	}
	if !end.IsZero() {
		period.End = end.UnixMilli()
	}
	if period.End <= instant {
		// Past the zone's table, Go ends a leap year's last period a day early.
		period.End += dayMillis
	}
	return period
}

// firstInstant is when the zone's clock first reads wall or later. Unlike
// time.Date, it never lands in the day before a skipped midnight.
func firstInstant(zone *time.Location, wall int64) int64 {
	for period := periodAt(zone, wall-2*dayMillis); ; period = periodAt(zone, period.End) {
		if instant := max(period.Start, wall-period.Offset); instant < period.End {
			return instant
		}
	}
}

// Midnight is the start of a local day. Like time.Date, it carries days and months over.
func Midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	wall := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return time.UnixMilli(firstInstant(zone, wall.UnixMilli())).In(zone)
}

// AddDays is the start of the local day that lies days after t's.
func AddDays(t time.Time, days int, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return Midnight(year, month, day+days, zone)
}
