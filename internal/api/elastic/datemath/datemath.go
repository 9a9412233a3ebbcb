// Package datemath reads the times of a search: dates with arithmetic such as
// now-1d/d, lengths of time, and zones.
package datemath

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/store/index/datefmt"
)

// Clock is what gives a date its meaning.
type Clock struct {
	Now    time.Time
	Zone   *time.Location
	Format *datefmt.Format
}

var step = regexp.MustCompile(`^(?:([+-])([0-9]{0,9})|/1?)([yMwdhHms])`)

// Parse gives Unix milliseconds. With roundUp, a rounded date and one without
// its time of day mean their last millisecond.
func (c Clock) Parse(text string, roundUp bool) (int64, error) {
	millis := c.Now.UnixMilli()
	steps, relative := strings.CutPrefix(text, "now")
	if !relative {
		anchor, rest, hasSteps := strings.Cut(text, "||")
		var err error
		if millis, err = c.Format.Parse(anchor, c.Zone, roundUp && !hasSteps); err != nil {
			return 0, err
		}
		steps = rest
	}
	at := time.UnixMilli(millis).In(c.Zone)
	for steps != "" {
		match := step.FindStringSubmatch(steps)
		if match == nil {
			return 0, fmt.Errorf("date math [%.100s] cannot be read from [%.20s]: it takes steps such as +1d, -2h and /M", text, steps)
		}
		sign, digits, unit := match[1], match[2], match[3][0]
		switch {
		case sign != "" && digits == "":
			at = add(at, map[string]int{"+": 1, "-": -1}[sign], unit)
		case sign != "":
			count, _ := strconv.Atoi(sign + digits)
			at = add(at, count, unit)
		case roundUp:
			at = add(roundDown(at, unit), 1, unit).Add(-time.Millisecond)
		default:
			at = roundDown(at, unit)
		}
		if year := at.Year(); year < -maxYear || year > maxYear {
			return 0, fmt.Errorf("date math [%.100s] goes past the year %d", text, maxYear)
		}
		steps = steps[len(match[0]):]
	}
	return at.UnixMilli(), nil
}

const maxYear = 999_999

// add moves on the local calendar by days and longer units, else in elapsed time.
func add(at time.Time, count int, unit byte) time.Time {
	if seconds, elapses := map[byte]int64{'h': 3600, 'H': 3600, 'm': 60, 's': 1}[unit]; elapses {
		return time.Unix(at.Unix()+int64(count)*seconds, int64(at.Nanosecond())).In(at.Location())
	}
	wall := wallClock(at)
	if days, byDays := map[byte]int{'w': 7, 'd': 1}[unit]; byDays {
		return onClockOf(at, wall.AddDate(0, 0, count*days))
	}
	if unit == 'y' {
		count *= 12
	}
	moved := wall.AddDate(0, count, 0)
	if moved.Day() != wall.Day() {
		// The month is too short, and its last day stands in.
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return onClockOf(at, moved)
}

func roundDown(at time.Time, unit byte) time.Time {
	if length, short := map[byte]time.Duration{'h': time.Hour, 'H': time.Hour, 'm': time.Minute, 's': time.Second}[unit]; short {
		return onClockOf(at, wallClock(at).Truncate(length))
	}
	year, month, day := at.Date()
	switch unit {
	case 'y':
		month, day = time.January, 1
	case 'M':
		day = 1
	case 'w':
		day -= (int(at.Weekday()) + 6) % 7
	}
	return calendar.Midnight(year, month, day, at.Location())
}

// wallClock is the time in UTC that reads as at does in its zone.
func wallClock(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// onClockOf is when the clock of from's zone shows wall. As in Java, a repeated
// time keeps from's offset if it can, and a skipped one moves on by the gap.
func onClockOf(from, wall time.Time) time.Time {
	zone := from.Location()
	var skipped time.Time
	for i, near := range []time.Time{from, wall.AddDate(0, 0, -1).In(zone), wall.AddDate(0, 0, 1).In(zone)} {
		_, offset := near.Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if wallClock(candidate).Equal(wall) {
			return candidate
		}
		if i == 1 {
			skipped = candidate
		}
	}
	return skipped
}

var (
	length     = regexp.MustCompile(`^([+-]?[0-9]{1,12}) ?(ms|s|m|h|d)$`)
	unitMillis = map[string]int64{"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
)

// Millis reads a length of time such as 90m or -6h.
func Millis(text string) (int64, error) {
	match := length.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("[%.100s] is not a length of time: it takes a whole number and one of ms, s, m, h and d", text)
	}
	count, _ := strconv.ParseInt(match[1], 10, 64)
	if most := calendar.Always.Millis() / unitMillis[match[2]]; count > most || count < -most {
		return 0, fmt.Errorf("[%s] is longer than all the time that Griddle stores", text)
	}
	return count * unitMillis[match[2]], nil
}

var fixedZone = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(0?[0-9]|1[0-8])(?::?([0-5][0-9]))?$`)

// Zone reads an IANA name or an offset such as +05:45.
func Zone(name string) (*time.Location, error) {
	if name == "Z" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	match := fixedZone.FindStringSubmatch(name)
	if match == nil {
		return calendar.LoadZone(name)
	}
	hours, _ := strconv.Atoi(match[1] + match[2])
	minutes, _ := strconv.Atoi(match[1] + match[3])
	return time.FixedZone(name, 3600*hours+60*minutes), nil
}
