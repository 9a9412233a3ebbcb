package calendar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/testenv"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	loaded, err := calendar.LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func window(t *testing.T, text string, in *time.Location) calendar.Window {
	t.Helper()
	from, to, _ := strings.Cut(text, " ")
	var w calendar.Window
	var err error
	if w.From, err = calendar.ParseBound(from, in); err != nil {
		t.Fatal(err)
	}
	if w.To, err = calendar.ParseBound(to, in); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestBucketsFollowTheLocalClock(t *testing.T) {
	f := func(zoneName string, interval calendar.Interval, span, want string) {
		t.Helper()
		grid := calendar.Grid{Interval: interval, Zone: zone(t, zoneName)}
		buckets, err := grid.Buckets(window(t, span, grid.Zone), 100)
		var starts []string
		for _, bucket := range buckets {
			starts = append(starts, bucket.From.Format("01-02T15:04-07:00"))
			if start := grid.Start(bucket.Label); !start.Equal(bucket.From) {
				t.Errorf("the label of the bucket at %s leads back to %s", bucket.From, start)
			}
		}
		if got := strings.Join(starts, " "); err != nil || got != want {
			t.Errorf("%s in %s:\n got %s, %v\nwant %s", span, zoneName, got, err, want)
		}
	}
	// A skipped hour has no bucket, and a repeated one two.
	f("Europe/Berlin", calendar.Hour, "2026-03-29T00:30:00Z 2026-03-29T02:00:00Z", "03-29T01:00+01:00 03-29T03:00+02:00")
	f("Europe/Berlin", calendar.Hour, "2026-10-25T00:00:00Z 2026-10-25T02:00:01Z", "10-25T02:00+02:00 10-25T02:00+01:00 10-25T03:00+01:00")
	// A day whose midnight is skipped starts at one.
	f("America/Santiago", calendar.Day, "2026-09-05 2026-09-08", "09-05T00:00-04:00 09-06T01:00-03:00 09-07T00:00-03:00")
	f("Pacific/Apia", calendar.Day, "2011-12-29 2012-01-01", "12-29T00:00-10:00 12-31T00:00+14:00")
	// The clock went back from 00:01 to the day before.
	f("America/St_Johns", calendar.Day, "2005-10-29 2005-10-31", "10-29T00:00-02:30 10-30T00:00-02:30")
	f("Asia/Kathmandu", calendar.Hour, "2026-01-01T00:00:00Z 2026-01-01T01:00:00Z", "01-01T05:00+05:45 01-01T06:00+05:45")
	f("UTC", calendar.Week, "2026-01-01 2026-01-06", "12-29T00:00+00:00 01-05T00:00+00:00")
	f("Europe/Berlin", calendar.Month, "2026-03-15 2026-04-02", "03-01T00:00+01:00 04-01T00:00+02:00")
	f("UTC", calendar.Interval{Months: 3}, "1969-11-15 1970-01-02", "10-01T00:00+00:00 01-01T00:00+00:00")
	f("Europe/Berlin", calendar.Day, "2040-12-30 2041-01-02", "12-30T00:00+01:00 12-31T00:00+01:00 01-01T00:00+01:00")

	if _, err := (calendar.Grid{Interval: calendar.Minute, Zone: time.UTC}).Buckets(calendar.Always, 100); err == nil {
		t.Error("more buckets than the limit were listed")
	}
}

func TestRanges(t *testing.T) {
	berlin, now := zone(t, "Europe/Berlin"), time.Date(2026, 3, 31, 22, 30, 0, 0, time.UTC) // Wednesday 1 April there
	for name, want := range map[string]string{
		"today": "2026-04-01 2026-04-02", "yesterday": "2026-03-31 2026-04-01", "7d": "2026-03-26 2026-04-02",
		"week": "2026-03-30 2026-04-02", "last_week": "2026-03-23 2026-03-30", "month": "2026-04-01 2026-04-02",
		"last_month": "2026-03-01 2026-04-01", "year": "2026-01-01 2026-04-02", "last_year": "2025-01-01 2026-01-01",
		"12mo": "2025-05-01 2026-04-02", "24h": "2026-03-30T22:30:00Z 2026-03-31T22:30:00Z", "30m": "2026-03-31T22:00:00Z 2026-03-31T22:30:00Z",
	} {
		if got, err := calendar.Range(name, now, berlin); err != nil || !got.Equal(window(t, want, berlin)) {
			t.Errorf("%s is %s, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{"", "0d", "7", "-7d", "7 d", "99999d", "fortnight"} {
		if _, err := calendar.Range(name, now, berlin); err == nil {
			t.Errorf("%q was taken for a range", name)
		}
	}
}

func TestComparisonPeriods(t *testing.T) {
	berlin := zone(t, "Europe/Berlin")
	f := func(back func(calendar.Window, *time.Location) calendar.Window, of, want string) {
		t.Helper()
		if got := back(window(t, of, berlin), berlin); !got.Equal(window(t, want, berlin)) {
			t.Errorf("%s is compared with %s, want %s", of, got, want)
		}
	}
	previous := func(w calendar.Window, zone *time.Location) calendar.Window {
		return calendar.Previous(w, "", w.To, zone).Elapsed
	}
	yearBefore := func(w calendar.Window, zone *time.Location) calendar.Window {
		return calendar.YearBefore(w, w.To, zone).Elapsed
	}
	f(previous, "2026-03-29 2026-03-31", "2026-03-27 2026-03-29")
	f(previous, "2026-03-29 2026-03-29T12:00:00+02:00", "2026-03-28T13:00:00+01:00 2026-03-29")
	f(yearBefore, "2026-03-29T12:00:00+02:00 2026-04-01", "2025-03-29T12:00:00+01:00 2025-04-01")
	f(yearBefore, "2028-02-01 2028-03-01", "2027-02-01 2027-03-01")
	f(yearBefore, "2028-02-29T12:00:00Z 2028-03-02", "2027-03-01 2027-03-02")
}

func TestWithoutLeavesExactlyTheRest(t *testing.T) {
	random := testenv.Random(t, 0)
	some := func() calendar.Window {
		return calendar.Window{From: time.Unix(random.Int64N(20), 0), To: time.Unix(random.Int64N(20), 0)}
	}
	holding := func(windows []calendar.Window, second int64) (count int) {
		for _, w := range windows {
			if w.From.Unix() <= second && second < w.To.Unix() {
				count++
			}
		}
		return count
	}
	for range 2000 {
		whole, parts := some(), []calendar.Window{some(), some(), some()}
		rest := whole.Without(parts)
		for second := range int64(20) {
			if want := max(0, holding([]calendar.Window{whole}, second)-holding(parts, second)); holding(rest, second) != want {
				t.Fatalf("%v without %v is %v", whole, parts, rest)
			}
		}
	}
}

func TestAZoneHasOneSpelling(t *testing.T) {
	for _, name := range []string{"UTC", "Etc/GMT+5", "America/Port-au-Prince", "America/Argentina/La_Rioja", "EST5EDT"} {
		zone(t, name)
	}
	for _, name := range []string{"", "Local", "localtime", "Europe//Berlin", "./Europe/Berlin", "Europe/./Berlin", "right/Europe/Berlin"} {
		if _, err := calendar.LoadZone(name); err == nil {
			t.Errorf("%q was taken for a zone", name)
		}
	}
}
