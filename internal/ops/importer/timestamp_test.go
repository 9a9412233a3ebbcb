package importer

import (
	"strings"
	"testing"
	"time"
)

func TestTimeSpellings(t *testing.T) {
	f := func(c clock, want string, spellings ...string) {
		t.Helper()
		for _, text := range spellings {
			at, err := c.parse(text)
			got := at.UTC().Format(time.RFC3339Nano)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s gives %s, want %s", text, got, want)
			}
		}
	}
	f(clock{}, "2026-03-01T15:04:05Z",
		"2026-03-01T15:04:05Z", "2026-03-01 15:04:05 UTC", "2026-03-01 20:34:05+05:30", "2026-03-01T10:04:05-0500", "2026-03-01 16:04:05+01",
		"2026-03-01 15:04:05 +0000 UTC", "Sun, 01 Mar 2026 15:04:05 GMT", "01/Mar/2026:16:04:05 +0100", "2026-03-01t15:04:05z",
		"1772377445", "1772377445000", "1772377445000000", "1772377445000000000", "1.772377445E+09")
	f(clock{}, "2026-03-01T15:04:05.123Z", "1772377445.123", "1772377445123", "2026-03-01 15:04:05,123Z")
	f(clock{}, "2026-03-25T00:30:00Z", "25/03/2026 00:30Z", "3/25/2026 12:30 AM UTC")
	f(clock{}, "--date-order", "01/03/2026 10:00Z", "1.3.2026 10:00Z", "25/03/26 10:00Z")
	f(clock{}, "--timezone", "2026-03-01", "2026-03-01T10:00:00", "46082.5", "03/03/2026")
	f(clock{}, "is not a time", "soon", "12", "2026-02-30 10:00Z", "2026-03-01 24:00Z", "2026-03-01 13:00 PM", "2026-03-01 10:00 CST", "10:00")
	f(clock{}, "spreadsheet has rounded", "1.77238E+12", "2E+09")

	newYork := zone(t, "America/New_York")
	f(clock{zone: newYork, order: MonthFirst}, "2026-03-01T17:00:00Z",
		"3/1/2026 12:00\u202fPM", "3/1/26 12:00", "2026/03/01 12:00", "1 March 2026 12:00", "Mar 1, 2026, 12:00 PM", "1-Mar-26 12:00",
		"46082.5", "46082,5", "20260301120000")
	f(clock{zone: newYork, order: DayFirst}, "2026-07-01T04:00:00Z", "01/07/2026", "2026-07-01", "20260701", "46204")
	f(clock{zone: newYork, order: MonthFirst}, "not a date in the order mdy", "25/03/2026")
	f(clock{zone: newYork}, "came twice", "2026-11-01 01:30")
	f(clock{zone: newYork}, "was skipped", "2026-03-08 02:30")
	f(clock{zone: zone(t, "America/Santiago")}, "2026-09-06T04:00:00Z", "2026-09-06")
}
