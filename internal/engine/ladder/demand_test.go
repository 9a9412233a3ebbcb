package ladder

import (
	"slices"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/query"
)

func TestDemand(t *testing.T) {
	now := time.Date(2026, 3, 10, 9, 30, 0, 0, time.UTC)
	demand := New(Config{Now: func() time.Time { return now }}).Demand
	ask := func(times int, shape, span string, entry requestlog.Entry) {
		window, _ := calendar.Range(span, now, time.UTC)
		entry.Project, entry.Shape = 1, shape
		for range times {
			demand.add(&entry, []Question{{Query: &query.Query{Window: window}, Options: Options{Tag: shape, Zone: time.UTC}}})
		}
	}
	slow, large := requestlog.Entry{Elapsed: costlyTime}, requestlog.Entry{}
	large.Stats.RowsRead = costlyRows
	ask(1, "once", "7d", requestlog.Entry{})
	ask(2, "twice", "yesterday", requestlog.Entry{})
	ask(4, "slow", "7d", slow)
	ask(4, "large", "7d", large)
	ask(5, "costly and frequent", "7d", slow)

	now = now.Add(24 * time.Hour)
	var got []string
	for _, question := range demand.Of(1) {
		got = append(got, question.Options.Tag+question.Query.Window.From.Format(" 01-02"))
	}
	// A window that reached the present has moved along with it.
	if want := []string{"costly and frequent 03-05", "costly and frequent 02-10", "twice 03-09", "twice 02-10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
