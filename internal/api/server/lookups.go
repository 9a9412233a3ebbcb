package server

import (
	"context"
	"net/http"

	"github.com/griddlehq/griddle/internal/api/lookup"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

func (s *Server) lookupRoutes() {
	finderRoute(s, route{ID: "list-events", Path: "/events/query", Summary: "A page of events"}, (*lookup.Finder).Events)
	finderRoute(s, route{
		ID: "event-neighbors", Path: "/events/neighbors", Summary: "What comes just before and after an event within sessions",
	}, (*lookup.Finder).Neighbors)
	finderRoute(s, route{ID: "list-sessions", Path: "/sessions/query", Summary: "A page of sessions"}, (*lookup.Finder).Sessions)
	projectRoute(s, route{
		ID: "get-session", Method: http.MethodGet, Path: "/sessions/{id}", Needs: project.Read,
		Summary: "A session with its events",
	}, func(ctx context.Context, caller project.Caller, in *lookup.SessionRequest) (lookup.SessionReply, error) {
		return s.finder(s.newReading(ctx, caller)).Session(ctx, *in)
	})
	projectRoute(s, route{
		ID: "list-profile-events", Method: http.MethodGet, Path: "/profiles/{id}/events", Needs: project.Read,
		Summary: "A page of the events of all of a person's ids, the latest first",
	}, s.listPersonEvents)
}

func finderRoute[Question question, Reply any](s *Server, r route, find func(*lookup.Finder, context.Context, Question) (Reply, error)) {
	queryRoute(s, r, func(ctx context.Context, from *reading, q Question) (Reply, error) {
		return find(s.finder(from), ctx, q)
	})
}

func (s *Server) finder(from *reading) *lookup.Finder {
	return &lookup.Finder{Project: from.caller.Project, Ladder: s.Ladder, Profiles: s.Profiles, Source: func() (*visit.Source, error) {
		site, err := from.site()
		return site.Source, err
	}}
}

type personEventsRequest struct {
	ID     string `path:"id"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The last page's next_cursor."`
}

func (s *Server) listPersonEvents(ctx context.Context, caller project.Caller, in *personEventsRequest) (lookup.Page[lookup.Event], error) {
	request := lookup.ListRequest{Request: lookup.Request{Person: in.ID, IncludeBots: true}, Limit: in.Limit, Cursor: in.Cursor}
	return s.finder(s.newReading(ctx, caller)).Events(ctx, request)
}
