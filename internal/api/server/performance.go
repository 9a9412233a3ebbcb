package server

import (
	"context"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

type performanceInput struct {
	Hours int `query:"hours" default:"24" minimum:"1" maximum:"168" doc:"How far back to look."`
	Limit int `query:"limit" default:"20" minimum:"1" maximum:"200" doc:"The most shapes in each list, and the most builds."`
}

type performance struct {
	requestlog.Performance
	Compact visit.Progress `json:"compact" doc:"How far the compact rows have been built."`
}

func (s *Server) performanceRoutes() {
	projectRoute(s, route{
		ID: "get-performance", Method: http.MethodGet, Path: "/performance", Needs: project.Read,
		Summary: "Slow and frequent queries, the tiers that served them, and recent builds",
	}, func(ctx context.Context, caller project.Caller, in *performanceInput) (reply performance, err error) {
		events, err := s.Visits.Open(ctx, caller.Project)
		if err != nil {
			return reply, err
		}
		if reply.Compact, err = events.Progress(ctx); err != nil {
			return reply, err
		}
		reply.Compact.Disabled = s.Ladder.CompactIsOff(ladder.Tiers(caller.Project.Settings.DisabledTiers))
		reply.Performance, err = s.Requests.Performance(ctx, caller.Project.ID, time.Duration(in.Hours)*time.Hour, in.Limit)
		return reply, err
	})
}
