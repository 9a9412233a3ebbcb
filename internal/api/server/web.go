package server

import (
	"context"

	"github.com/griddlehq/griddle/internal/api/web"
)

func (s *Server) webRoutes() {
	tileRoute(s, "overview", "The headline numbers", (*web.Site).Overview)
	tileRoute(s, "timeseries", "The headline numbers over time", (*web.Site).Timeseries)
	tileRoute(s, "breakdown", "The leading values of a field", (*web.Site).Breakdown)
	tileRoute(s, "goals", "The conversions of every goal", (*web.Site).Goals)
	tileRoute(s, "vitals", "Web vitals by page", (*web.Site).Vitals)
	tileRoute(s, "frustration", "Errors, rage clicks and dead clicks by page", (*web.Site).Frustration)
	tileRoute(s, "external_clicks", "The targets of clicks that leave the site", (*web.Site).ExternalClicks)
	tileRoute(s, "clicks", "The most clicked elements of a page", (*web.Site).Clicks)
	tileRoute(s, "realtime", "The visitors of the last minutes", (*web.Site).Realtime)
}

func tileRoute[Question question, Reply any](s *Server, name, summary string, tile func(*web.Site, context.Context, Question) (Reply, error)) {
	r := route{ID: "web-" + name, Path: "/web/" + name, Summary: summary, Shared: true}
	queryRoute(s, r, func(ctx context.Context, from *reading, q Question) (reply Reply, err error) {
		site, err := from.site()
		if err != nil {
			return reply, err
		}
		return tile(site, ctx, q)
	})
}
