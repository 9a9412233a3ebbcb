package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// With a view every half hour, like periods have like numbers. The clock stands early in a day, a week, a month and a year.
func TestFlatTrafficComparesFlat(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 1, 2, 9, 30, 0, 0, time.UTC)
	server := apptest.New(t, func(config *app.Config) { config.Manual = true })
	server.Visits.Now = func() time.Time { return now }
	p := server.NewProject("flat")
	var events []object
	for _, first := range []time.Time{time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC), time.Date(2024, 12, 1, 0, 0, 0, 0, time.UTC)} {
		for when := first.Add(10 * time.Minute); when.Before(now) && (first.Year() == 2025 || when.Before(now.AddDate(-1, 0, 5))); when = when.Add(30 * time.Minute) {
			events = append(events, view(when.Sub(firstDay), fmt.Sprint(len(events)), "/"))
		}
	}
	store(p, events...)
	in := func(name, compare string) object {
		return object{"from": "", "to": "", "range": name, "compare": compare}
	}

	for _, c := range []struct {
		name, compare string
		views         int
	}{
		{"today", "previous", 19}, {"today", "year", 19}, {"7d", "previous", 6*48 + 19}, {"24h", "previous", 48},
		{"week", "previous", 4*48 + 19}, {"month", "previous", 48 + 19}, {"year", "previous", 48 + 19}, {"yesterday", "previous", 48},
	} {
		same := fmt.Sprintf(`{"views":%d}`, c.views)
		expect(t, p, "overview", in(c.name, c.compare), `{"data":`+same+`,"previous":`+same+`}`)
		expect(t, p, "breakdown", with(in(c.name, c.compare), object{"by": "channel", "warm": true}), `{"data":[`+same+`],"previous":[`+same+`]}`)
	}
	expect(t, p, "overview", with(in("today", "previous"), object{"timezone": "Asia/Kolkata"}), `{"data":{"views":30},"previous":{"views":30}}`)

	for name, want := range map[string]string{
		"last_month": "2025-11-01 2025-12-01", "month": "2025-12-01 2025-12-03", "week": "2025-12-22 2025-12-27",
		"last_week": "2025-12-15 2025-12-22", "last_year": "2024-01-01 2025-01-01", "3mo": "2025-08-01 2025-10-03",
	} {
		_, meta := ask(p, "overview", in(name, "previous"))
		if got := meta.Previous.From.Format(time.DateOnly) + " " + meta.Previous.To.Format(time.DateOnly); got != want {
			t.Errorf("%s is compared with %s, want %s", name, got, want)
		}
	}

	views := func(request object, period string) (all []float64) {
		reply, _ := ask(p, "timeseries", request)
		for _, point := range reply[period].([]any) {
			all = append(all, point.(object)["views"].(float64))
		}
		return all
	}
	for name, interval := range map[string]string{"30d": "week", "7d": "day", "90d": "month", "31d": "month"} {
		request := with(in(name, "previous"), object{"interval": interval, "warm": true})
		if data, previous := fmt.Sprint(views(request, "data")), fmt.Sprint(views(request, "previous")); data != previous {
			t.Errorf("%s by %s: %s is compared with %s", name, interval, data, previous)
		}
	}
	if hours := views(with(in("today", "previous"), object{"interval": "hour"}), "previous"); len(hours) != 24 || hours[9] != 1 || hours[23] != 2 {
		t.Errorf("yesterday's hours are %v; want all 24, and half of the one from 09:00", hours)
	}
}
