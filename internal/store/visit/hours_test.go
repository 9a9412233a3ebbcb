package visit

import (
	"slices"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
)

// cell holds the events of an hour whose sessions are anchored in another, both counted from 1970.
func cell(hour, anchor int64, count uint64) mvcc.Cell {
	return mvcc.Cell{Hour: hour * hourSeconds, Group: anchor * hourSeconds, Count: count, HashSum: 7, LastArrival: 1}
}

func hoursOf(cells ...mvcc.Cell) *hours { return sumUp(cells) }

func span(first, last int64) calendar.Window { return hourSpan(first*hourSeconds, last*hourSeconds) }

// The sessions of hour 1 go on in hours 2 and 4, and those of hour 9 stand alone.
var someCells = []mvcc.Cell{cell(1, 1, 1), cell(2, 1, 10), cell(2, 2, 100), cell(4, 1, 1000), cell(9, 9, 10_000)}

func sameWindows(a, b []calendar.Window) bool {
	return slices.EqualFunc(a, b, func(a, b calendar.Window) bool { return a.From.Equal(b.From) && a.To.Equal(b.To) })
}

func TestTheRowsAndTheReachOfAWindow(t *testing.T) {
	summed := hoursOf(someCells...)
	f := func(window calendar.Window, rows uint64, reach ...calendar.Window) {
		t.Helper()
		if got := summed.sums(window).rows; got != rows {
			t.Errorf("%v has %d rows, want %d", window, got, rows)
		}
		if got := summed.reach([]calendar.Window{window}); !sameWindows(got, reach) {
			t.Errorf("%v reaches %v, want %v", window, got, reach)
		}
	}
	f(span(0, 99), 11_111, span(1, 9))
	f(span(2, 2), 110, span(1, 4))
	f(span(4, 8), 1000, span(1, 4))
	f(span(9, 9), 10_000, span(9, 9))
	f(span(3, 3), 0)
	within := span(2, 2).From.Add(time.Minute)
	f(calendar.Window{From: within, To: within.Add(time.Millisecond)}, 110, span(1, 4))
	f(calendar.Window{From: within, To: within}, 0)
}

func TestAChangeMovesOnlyTheFingerprintsThatItBearsOn(t *testing.T) {
	before := hoursOf(someCells...)
	f := func(changed int, change func(*mvcc.Cell), events, sessions []int64) {
		t.Helper()
		cells := slices.Clone(someCells)
		change(&cells[changed])
		var gotEvents, gotSessions []int64
		for hour := range int64(10) {
			was, is := before.sums(span(hour, hour)), hoursOf(cells...).sums(span(hour, hour))
			if was.events != is.events {
				gotEvents = append(gotEvents, hour)
			}
			if was.sessions != is.sessions {
				gotSessions = append(gotSessions, hour)
			}
		}
		if !slices.Equal(gotEvents, events) || !slices.Equal(gotSessions, sessions) {
			t.Errorf("cell %d moves the events of %v and the sessions of %v, want %v and %v", changed, gotEvents, gotSessions, events, sessions)
		}
	}
	f(3, func(c *mvcc.Cell) { c.Count++ }, []int64{4}, []int64{1, 2, 4})
	f(2, func(c *mvcc.Cell) { c.HashSum++ }, []int64{2}, []int64{2})
	f(4, func(c *mvcc.Cell) { c.LastArrival++ }, []int64{9}, []int64{9})
}

func TestTheProbeSamplesHoursSpreadOverTheWindow(t *testing.T) {
	f := func(rowsInHour uint64, want ...calendar.Window) {
		t.Helper()
		var cells []mvcc.Cell
		for hour := range int64(60) {
			cells = append(cells, cell(hour, hour, rowsInHour))
		}
		if got := (&Source{hours: hoursOf(cells...)}).sample([]calendar.Window{span(0, 59)}); !sameWindows(got, want) {
			t.Errorf("with %d rows an hour it reads %v, want %v", rowsInHour, got, want)
		}
	}
	f(probeRows/60, span(0, 59))
	f(probeRows/5, span(6, 6), span(18, 18), span(30, 30), span(42, 42), span(54, 54))
	f(probeRows*10, span(10, 10), span(30, 30), span(50, 50))
}
