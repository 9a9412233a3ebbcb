package datemath_test

import (
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/elastic/datemath"
	"github.com/griddlehq/griddle/internal/store/index/datefmt"
)

func clockIn(t testing.TB, name string) datemath.Clock {
	zone, err := datemath.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return datemath.Clock{Now: time.Date(2026, 3, 31, 10, 20, 30, 0, time.UTC), Zone: zone, Format: datefmt.Default}
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text, zone string
		roundUp    bool
		want       string
	}{
		{"now", "+05:45", true, "2026-03-31T10:20:30Z"},
		{"now-1M", "UTC", false, "2026-02-28T10:20:30Z"},
		{"now/w", "UTC", true, "2026-04-05T23:59:59.999Z"},
		{"now/h", "+05:45", false, "2026-03-31T10:15:00Z"},
		{"now/d", "-03:30", false, "2026-03-31T03:30:00Z"},
		{"now-3d", "Europe/Warsaw", false, "2026-03-28T11:20:30Z"},
		{"now-72h", "Europe/Warsaw", false, "2026-03-28T10:20:30Z"},
		{"2024-02-29||+y", "UTC", true, "2025-02-28T00:00:00Z"},
		{"2026-03-28T02:30||+1d", "Europe/Warsaw", false, "2026-03-29T01:30:00Z"},
		{"2025-10-26T01:30:00Z||/h", "Europe/Warsaw", false, "2025-10-26T01:00:00Z"},
		{"2025-09-07T12:00||/d", "America/Santiago", false, "2025-09-07T04:00:00Z"},
	} {
		millis, err := clockIn(t, c.zone).Parse(c.text, c.roundUp)
		if got := time.UnixMilli(millis).UTC().Format(time.RFC3339Nano); err != nil || got != c.want {
			t.Errorf("%s in %s is %s, %v; want %s", c.text, c.zone, got, err, c.want)
		}
	}
	for _, text := range []string{"", "nowish", "now-", "now+1", "now/2d", "now+1q", "2026-02-30||", "now+999999999y"} {
		if _, err := clockIn(t, "UTC").Parse(text, false); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// FuzzParse holds that no text panics, and that a date lies within what it is rounded to.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"now", "now-15m", "now+1M/M-1s", "2025-10-26T02:30||+30m", "1761442200000||-1w", "2026||/y", "||", "now/", "-1||+1d"} {
		f.Add(seed)
	}
	clock := clockIn(f, "Europe/Warsaw")
	f.Fuzz(func(t *testing.T, text string) {
		instant, err := clock.Parse(text, false)
		if err != nil {
			return
		}
		for _, unit := range []string{"/s", "/h", "/d", "/w", "/M", "/y"} {
			start, err := clock.Parse(text+unit, false)
			if err == nil && start > instant {
				t.Errorf("%s%s is %d, after %d", text, unit, start, instant)
			}
		}
	})
}
