package event

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var midnight = noon.Add(12 * time.Hour)

// aroundMidnight is views of one session id, each so many minutes after midnight.
func aroundMidnight(sessionID string, minutes ...int) (events []Input) {
	for _, minute := range minutes {
		in := view("", "u", midnight.Add(time.Duration(minute)*time.Minute))
		in.SessionID = sessionID
		events = append(events, in)
	}
	return events
}

// sessionMinutes lists a project's sessions as the minutes of their events, such as "-10 10|120".
func sessionMinutes(t *testing.T, db *spy, projectID uint64) string {
	t.Helper()
	return strings.Join(lines(t, db, fmt.Sprintf(`
		SELECT arrayStringConcat(arraySort(groupArray(intDiv(toInt64(toUnixTimestamp(timestamp)) - %d, 60))), ' ')
		FROM events WHERE project_id = %d GROUP BY session_key ORDER BY min(timestamp)`, midnight.Unix(), projectID)), "|")
}

func TestMidnightSplitsNoVisit(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store, projectID := openStore(t, db, Options{}), uint64(0)
	f := func(want string, batches ...[]int) {
		t.Helper()
		projectID += 3
		for _, minutes := range batches {
			mustWrite(t, store, projectID, aroundMidnight("plain", minutes...)...)
		}
		checkCells(t, store, db, projectID)

		// An export gives the same sessions, however it is cut and ordered.
		all := exported(t, store, projectID, time.Time{}, time.Time{})
		mustWrite(t, store, projectID+1, all...)
		for _, in := range slices.Backward(all) {
			mustWrite(t, store, projectID+2, in)
		}
		for copied := range uint64(3) {
			if got := sessionMinutes(t, db, projectID+copied); got != want {
				t.Errorf("%v, copy %d: got %q, want %q", batches, copied, got, want)
			}
		}
	}
	type at = []int
	f("-5 5", at{-5}, at{5})
	f("-5 5", at{5}, at{-5})
	f("-25 -5 5 30", at{30, -5, 5, -25})
	f("-15 15", at{-15}, at{15})
	f("-15|16", at{-15}, at{16})
	f("-15|16", at{16, -15})
	f("-600 -5 5 35 65 95|200 600", at{-600}, at{-5}, at{5}, at{35}, at{65}, at{95}, at{200}, at{600})
	// A late batch joins as a whole, though its first event is far from what is stored.
	f("-70 -45 -20 10", at{10}, at{-70, -45, -20})
	f("-600|-20 10", at{10}, at{-600}, at{-20})
	// Stored sessions never merge.
	f("-10 15|40", at{-10}, at{40}, at{15})
	f("-10 20 50 80 110|135 160", at{-10, 20, 50}, at{135, 160}, at{80}, at{110})
}

func TestAVisitCanLastForDays(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	db.shared = true
	var minutes []int
	for minute := -60; minute < 3*24*60; minute += 30 {
		minutes = append(minutes, minute)
	}
	for some := range slices.Chunk(minutes, 31) {
		mustWrite(t, openStore(t, db, Options{}), 1, aroundMidnight("kiosk", some...)...)
	}
	if got := sessionMinutes(t, db, 1); strings.Contains(got, "|") {
		t.Errorf("got sessions %s", got)
	}
}

func TestOnlyPlainIDsNearAnotherDayAreLookedUp(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store := openStore(t, db, Options{})
	f := func(id string, minute, want int) {
		t.Helper()
		mustWrite(t, store, 1, aroundMidnight(id, minute)...)
		if got := len(db.take("event.write/midnight")); got != want {
			t.Errorf("%s at minute %d: %d look-ups, want %d", id, minute, got, want)
		}
	}
	// A UUIDv7 far from its own time goes by the day alone.
	stale := newUUIDv7(noon.AddDate(0, 0, -9).UnixMilli())
	f("a", -300, 0)
	f("a", -5, 0)
	f(stale, -6, 0)
	f(stale, 6, 0)
	f("b", 7, 1)
	f("b", 300, 0)
	if got, want := sessionMinutes(t, db, 1), "-300 -5|-6|6|7 300"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
