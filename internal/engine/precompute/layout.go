package precompute

import (
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/source"
)

const (
	// A day is kept longest: every other bucket is quickly made again from days,
	// or from less than a day of rows.
	dayLifetime   = 14 * 24 * time.Hour
	otherLifetime = 26 * time.Hour

	// settleTime is how long the sessions of a day can go on after it.
	settleTime = 26 * time.Hour
)

// slot is a bucket that a window should have. One with parts is merged from
// them; one without is scanned.
type slot struct {
	calendar.Window
	parts    []slot
	lifetime time.Duration
}

// layout gives the buckets that a read of the subject should find. Merging
// sketches is what a read pays for, so they are few and long:
//
//	head hours | all the settled days | each recent day | today's past hours
//
// The long ones are made of days, and today's of hours, so a late event costs
// a scan of its own day and no more. So is any day with over maxRows rows.
func layout(subject Subject, now time.Time, maxRows uint64) []slot {
	src := subject.Source
	window := subject.Stack.Query.Window.Intersect(calendar.Window{From: calendar.Always.From, To: now})
	if compacted, ok := src.(source.Compacted); ok && !slices.Contains(subject.Off, source.Compact) {
		if from, busy := compacted.BusyFrom(subject.Stack.Query); busy {
			window = window.Intersect(calendar.Window{From: calendar.Always.From, To: from})
		}
	}
	extent := window.Intersect(src.Extent())

	var slots, settled []slot
	settle := func() {
		if len(settled) > 0 {
			slots, settled = append(slots, merged(settled, otherLifetime)), nil
		}
	}
	days := calendar.Grid{Interval: calendar.Day, Zone: subject.Zone}
	for t := extent.From; t.Before(extent.To); {
		day := days.At(t).Window
		t = day.To
		piece := slot{Window: wholeHoursOf(day, window), lifetime: otherLifetime}
		if piece.Empty() || src.Rows(piece.Window) == 0 {
			continue
		}
		whole := piece.Equal(day)
		if whole {
			piece.lifetime = dayLifetime
		}
		if day.To.After(now) || src.Rows(piece.Window) > maxRows {
			piece = merged(hoursOf(piece.Window), piece.lifetime)
		}
		if whole && now.Sub(day.To) > settleTime {
			settled = append(settled, piece)
			continue
		}
		settle()
		slots = append(slots, piece)
	}
	settle()
	return slots
}

// wholeHoursOf is the part of a day inside window. Where the window cuts the
// day, it is trimmed to UTC hours, so that it holds still as the window slides.
func wholeHoursOf(day, window calendar.Window) calendar.Window {
	piece := day.Intersect(window)
	hours := piece.WholeHours()
	if !piece.From.Equal(day.From) {
		piece.From = hours.From
	}
	if !piece.To.Equal(day.To) {
		piece.To = hours.To
	}
	return piece
}

func hoursOf(window calendar.Window) []slot {
	var hours []slot
	for start := window.TouchedHours().From; start.Before(window.To); start = start.Add(time.Hour) {
		hour := calendar.Window{From: start, To: start.Add(time.Hour)}
		hours = append(hours, slot{Window: hour.Intersect(window), lifetime: otherLifetime})
	}
	return hours
}

func merged(parts []slot, lifetime time.Duration) slot {
	if len(parts) == 1 {
		return parts[0]
	}
	return slot{calendar.Window{From: parts[0].From, To: parts[len(parts)-1].To}, parts, lifetime}
}
