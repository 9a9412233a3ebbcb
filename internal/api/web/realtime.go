package web

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
)

const (
	currentSpan   = 5 * time.Minute
	recentMinutes = 30
)

// Realtime is who is on the site now.
type Realtime struct {
	Visitors int64   `json:"visitors" doc:"With a view in the last 5 minutes."`
	Minutes  []Point `json:"minutes" nullable:"false" doc:"Visitors and views in each of the last 30 minutes, the present one last."`
}

// Realtime gives the visitors of the last minutes: up to now, or to the request's to.
func (s *Site) Realtime(ctx context.Context, request Request) (Reply[Realtime], error) {
	if request.From != "" || request.Range != "" {
		return Reply[Realtime]{}, query.Invalidf("from", "realtime covers the last 30 minutes, so it takes neither from nor range")
	}
	end := s.Source.AsOf().Truncate(time.Millisecond).Add(time.Millisecond)
	if request.To != "" {
		var err error
		if end, err = time.Parse(time.RFC3339Nano, request.To); err != nil {
			return Reply[Realtime]{}, query.Invalidf("to", "%q is not an RFC 3339 instant", request.To)
		}
	}
	request.From, request.To = lastMinutes(end).From.Format(time.RFC3339), end.Format(time.RFC3339Nano)
	t, err := s.open("realtime", request)
	if err != nil {
		return Reply[Realtime]{}, err
	}
	ending := func(window calendar.Window) (Realtime, error) {
		metrics := t.viewMetrics()
		minutes, err := t.chart(ctx, lastMinutes(window.To), calendar.Grid{Interval: calendar.Minute, Zone: t.options.Zone}, metrics)
		if err != nil {
			return Realtime{}, err
		}
		current, err := t.read(ctx, calendar.Window{From: window.To.Add(-currentSpan), To: window.To}, query.Node{Metrics: metrics})
		return Realtime{Visitors: current.Metrics["visitors"].Int(), Minutes: minutes}, err
	}
	return answerWith(t, ending, func(previous calendar.Comparison) (Realtime, error) { return ending(previous.Window) })
}

// lastMinutes is the 30 clock minutes that end with the one in progress at end.
func lastMinutes(end time.Time) calendar.Window {
	present := end.Add(-time.Millisecond).Truncate(time.Minute)
	return calendar.Window{From: present.Add(-(recentMinutes - 1) * time.Minute), To: end}
}
