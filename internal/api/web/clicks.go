package web

import (
	"context"

	"github.com/griddlehq/griddle/internal/base/urlpath"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// ExternalClicksRequest asks where visitors leave for.
type ExternalClicksRequest struct {
	ListRequest
	KeepQuery bool `json:"keep_query,omitempty" doc:"Tell targets apart by their query and fragment too."`
}

// ClicksRequest asks what is clicked on a page.
type ClicksRequest struct {
	ListRequest
	URL string `json:"url,omitempty" doc:"A URL, or a path that starts with a slash; * stands for any text. The default is every page."`
}

// ClickRow is one target or element.
type ClickRow struct {
	Value    string `json:"value"`
	Visitors int64  `json:"visitors"`
	Clicks   int64  `json:"clicks"`
}

// ClickCount is the total or the others of a list of clicks.
type ClickCount struct {
	Clicks int64 `json:"clicks"`
}

// Clicks is the answer of both tiles that list clicks.
type Clicks = Ranked[ClickRow, ClickCount]

// ExternalClicks ranks the targets of the clicks that leave the site, by visitors.
func (s *Site) ExternalClicks(ctx context.Context, request ExternalClicksRequest) (Clicks, error) {
	t, err := s.open("external_clicks", request.Request)
	if err != nil {
		return Clicks{}, err
	}
	by := visit.ExternalTarget
	if request.KeepQuery {
		by = visit.ExternalURL
	}
	t.filter = append(t.filter, query.Not{Filter: query.Is(visit.ExternalURL, "")})
	return t.rankClicks(ctx, by, request.Ranking, "visitors", "clicks")
}

// Clicks ranks the element chains that were clicked on the matching pages, by clicks.
func (s *Site) Clicks(ctx context.Context, request ClicksRequest) (Clicks, error) {
	t, err := s.open("clicks", request.Request)
	if err != nil {
		return Clicks{}, err
	}
	t.filter = append(t.filter, query.Not{Filter: query.Is(visit.ElementsChain, "")})
	if request.URL != "" {
		if err := query.CheckPattern(urlpath.Glob(request.URL)); err != nil {
			return Clicks{}, query.Invalidf("url", "%v", err)
		}
		t.filter = append(t.filter, t.source.OnEitherPage(onURL(request.URL)))
	}
	return t.rankClicks(ctx, visit.ElementsChain, request.Ranking, "clicks", "visitors")
}

func (t *tile) rankClicks(ctx context.Context, by query.Field, ranking Ranking, order ...string) (Clicks, error) {
	// A rage click or a dead click is reported beside the click itself.
	t.filter = append(t.filter, query.Is(visit.EventName, "$autocapture"))
	l := list{by: by, order: order, present: "clicks", totals: []string{"clicks"}, metrics: []query.Metric{
		{Name: "visitors", Grain: visit.Events, Measure: t.distinct(visit.Visitor)},
		{Name: "clicks", Grain: visit.Events, Measure: query.Count{}},
	}}
	return rank(ctx, t, l, ranking,
		func(value string, result query.Result) ClickRow {
			return ClickRow{value, result.Metrics["visitors"].Int(), result.Metrics["clicks"].Int()}
		},
		func(sum func(string) int64) ClickCount { return ClickCount{sum("clicks")} })
}
