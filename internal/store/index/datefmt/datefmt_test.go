package datefmt

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	warsaw, err := time.LoadLocation("Europe/Warsaw")
	if err != nil {
		t.Fatal(err)
	}
	f := func(format, text string, zone *time.Location, roundUp bool, want string) {
		t.Helper()
		millis, err := MustCompile(format).Parse(text, zone, roundUp)
		if got := Default.Print(millis, time.UTC); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s in %s: got %s, %v; want %q", text, format, got, err, want)
		}
	}
	usual := Default.String()
	f(usual, "2026-02-01T10:20:30.123456789+01:00", time.UTC, false, "2026-02-01T09:20:30.123Z")
	f(usual, "2026-02-01T10:20:30,5-0230", warsaw, false, "2026-02-01T12:50:30.500Z")
	f(usual, "2026-02-01", warsaw, true, "2026-02-01T22:59:59.999Z")
	f(usual, "2026", time.UTC, false, "2026-01-01T00:00:00.000Z")
	f(usual, "1769941230123", warsaw, false, "2026-02-01T10:20:30.123Z")
	f(usual, "2026-03-29T02:30", warsaw, false, "2026-03-29T01:30:00.000Z") // Skipped.
	f(usual, "2026-10-25T02:30", warsaw, false, "2026-10-25T00:30:00.000Z") // Repeated.
	f("epoch_second", "1769941230.25", time.UTC, false, "2026-02-01T10:20:30.250Z")
	f("dd/MMM/yyyy:HH:mm:ss Z", "01/Feb/2026:10:20:30 +0100", time.UTC, false, "2026-02-01T09:20:30.000Z")
	f("M/d/yy h:mm a", "2/1/26 12:05 AM", time.UTC, false, "2026-02-01T00:05:00.000Z")
	f("week_date", "2026-W01-1", time.UTC, false, "2025-12-29T00:00:00.000Z")
	for _, bad := range []string{"", "2026-02-30", "2026-2-1", "2026-02-01 10:20:30", "2026-02-01T24:00", "-", "1e9", "99999999999999999999"} {
		f(usual, bad, time.UTC, false, "")
	}
}

func TestPrint(t *testing.T) {
	for format, want := range map[string]string{
		"strict_date_optional_time":     "2026-02-01T15:50:30.123+05:30",
		"EEE, d MMMM yy h 'o''clock' a": "Sun, 1 February 26 3 o'clock PM",
		"basic_date||epoch_millis":      "20260201",
		"epoch_second":                  "1769941230.123",
	} {
		if got := MustCompile(format).Print(1769941230123, time.FixedZone("", 19800)); got != want {
			t.Errorf("%s: got %s, want %s", format, got, want)
		}
	}
	for _, bad := range []string{"", "yyyy||", "nonsense", "yyyy'", "yyyy]"} {
		if _, err := Compile(bad); err == nil {
			t.Errorf("%q was taken for a format", bad)
		}
	}
}
