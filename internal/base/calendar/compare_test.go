package calendar

import (
	"testing"
	"time"
)

func TestPreviousAtAwkwardTimes(t *testing.T) {
	berlin, _ := LoadZone("Europe/Berlin")
	check := func(name, now, want string) {
		t.Helper()
		const layout = "2006-01-02 15:04:05"
		at, _ := time.ParseInLocation(layout, now, berlin)
		window, _ := Range(name, at, berlin)
		previous := Previous(window, name, at, berlin)
		show := func(t time.Time) string { return t.In(berlin).Format("01-02 15:04") }
		if got := show(previous.From) + ", " + show(previous.Elapsed.To) + ", " + show(previous.To); got != want {
			t.Errorf("%s at %s: from, elapsed and to are %s, want %s", name, now, got, want)
		}
	}
	check("today", "2026-03-29 09:30:00", "03-28 00:00, 03-28 09:30, 03-29 00:00")
	check("today", "2026-03-30 02:30:00", "03-29 00:00, 03-29 03:00, 03-30 00:00")
	check("today", "2026-06-01 00:00:20", "05-31 00:00, 05-31 00:01, 06-01 00:00")
	check("month", "2026-03-30 09:30:00", "02-01 00:00, 03-01 00:00, 03-01 00:00")
	check("month", "2026-11-30 09:30:00", "10-01 00:00, 10-30 09:30, 11-01 00:00")
	check("last_month", "2026-12-05 09:30:00", "10-01 00:00, 11-01 00:00, 11-01 00:00")
	check("year", "2028-02-29 09:30:00", "01-01 00:00, 03-01 00:00, 03-01 00:00")
}
