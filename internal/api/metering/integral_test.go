package metering_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/metering"
)

func TestAnIntegralStopsAtNow(t *testing.T) {
	s := newShop(t)
	since := time.Now().Add(-34 * time.Minute).Truncate(time.Millisecond)
	s.write(sample("1", "seat", since, 1))
	secondsUntil := func(now time.Time) float64 { return float64(now.UnixMilli()-since.UnixMilli()) / 1000 }
	number := func(amount metering.Amount) float64 {
		parsed, err := strconv.ParseFloat(amount.String(), 64)
		s.must(err)
		return parsed
	}

	request := fmt.Sprintf(`"metric":"disk","aggregate":"integral","interval":"day","from":%q,"to":%q`,
		since.UTC().Format(time.DateOnly), since.UTC().AddDate(0, 0, 3).Format(time.DateOnly))
	var answer metering.Answer
	for range 2 { // The second must not come from the cache.
		answer = s.askOf(s.meter(), request)
		if got, want := number(answer.Total), secondsUntil(answer.Meta.AsOf); got != want || number(answer.Data[0].Points[2].Value) != 0 {
			t.Errorf("one seat gives %v seconds in %v, want %v and none in the future", got, answer.Data[0].Points, want)
		}
	}
	s.wantTotal(answer.Total.String(), request+fmt.Sprintf(`,"received_before":%q`, answer.Meta.AsOf.Format(time.RFC3339Nano)))

	report, err := s.meter().Report(t.Context(), metering.ReportRequest{Month: time.Now().UTC().Format("2006-01")})
	s.must(err)
	if since.Before(report.From) {
		since = report.From
	}
	var integrals []float64
	s.must(report.Lines(t.Context(), func(line metering.Line) error {
		integrals = append(integrals, number(*line.Integral))
		return nil
	}))
	if want := secondsUntil(report.ReceivedBefore); len(integrals) != 1 || integrals[0] != want {
		t.Errorf("the month's report has %v seconds, want %v", integrals, want)
	}
}
