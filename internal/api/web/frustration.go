package web

import (
	"context"

	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// ListRequest asks for a tile that lists rows and has no options of its own.
type ListRequest struct {
	Request
	Ranking
}

// Frustrations count the signs that a page lets its visitors down.
type Frustrations struct {
	Errors     int64 `json:"errors"`
	RageClicks int64 `json:"rage_clicks"`
	DeadClicks int64 `json:"dead_clicks"`
}

// FrustrationRow is one page's.
type FrustrationRow struct {
	Value string `json:"value"`
	Frustrations
}

// Frustration is the frustration tile's answer.
type Frustration = Ranked[FrustrationRow, Frustrations]

// Frustration ranks the pages that have any by errors, rage clicks and dead clicks.
func (s *Site) Frustration(ctx context.Context, request ListRequest) (Frustration, error) {
	t, err := s.open("frustration", request.Request)
	if err != nil {
		return Frustration{}, err
	}
	signs, events := []string{"errors", "rage_clicks", "dead_clicks"}, []string{"$exception", "$rageclick", "$dead_click"}
	t.filter = append(t.filter, query.Is(visit.EventName, events...))
	l := list{by: visit.Page, order: signs, totals: signs, present: hidden + "any"}
	for i, sign := range signs {
		l.metrics = append(l.metrics, query.Metric{Name: sign, Grain: visit.Events, Measure: query.Count{}, Filter: query.Is(visit.EventName, events[i])})
	}
	l.metrics = append(l.metrics, query.Metric{Name: l.present, Grain: visit.Events, Measure: query.Count{}})

	count := func(of func(string) int64) Frustrations {
		return Frustrations{of(signs[0]), of(signs[1]), of(signs[2])}
	}
	return rank(ctx, t, l, request.Ranking, func(page string, result query.Result) FrustrationRow {
		return FrustrationRow{page, count(func(sign string) int64 { return result.Metrics[sign].Int() })}
	}, count)
}
