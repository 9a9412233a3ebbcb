package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/store/project"
)

const rebuildsPath = "/v1/rebuilds"

func (s *Server) rebuildRoutes() {
	serverRoute(s, route{
		ID: "plan-rebuild", Method: http.MethodPost, Path: "/v1/rebuild-plans", Needs: project.Admin,
		Summary: "Say what a rebuild of one of Griddle's tables would do, and change nothing",
	}, s.planRebuild)
	serverRoute(s, route{
		ID: "start-rebuild", Method: http.MethodPost, Path: rebuildsPath, Needs: project.Admin, Status: http.StatusAccepted,
		Summary: "Start a rebuild in the background, or resume one",
	}, s.startRebuild)
	serverRoute(s, route{
		ID: "get-rebuild", Method: http.MethodGet, Path: rebuildsPath + "/{table}", Needs: project.Admin,
		Summary: "Give a rebuild's progress",
	}, s.getRebuild)
	serverRoute(s, route{
		ID: "cancel-rebuild", Method: http.MethodDelete, Path: rebuildsPath + "/{table}", Needs: project.Admin,
		Summary: "Undo a rebuild that has not yet exchanged the tables",
	}, s.cancelRebuild)
	serverRoute(s, route{
		ID: "drop-old-table", Method: http.MethodDelete, Path: rebuildsPath + "/{table}/old", Needs: project.Admin,
		Summary: "Drop the table that a finished rebuild kept",
	}, s.dropOldTable)
}

type rebuiltTable struct {
	Table string `path:"table"`
}

func (s *Server) planRebuild(ctx context.Context, _ project.Caller, in *body[rebuild.Request]) (*rebuild.Plan, error) {
	plan, err := s.Rebuilds.Plan(ctx, in.Body)
	return plan, rebuildProblem(err)
}

func (s *Server) startRebuild(ctx context.Context, _ project.Caller, in *body[rebuild.Request]) (rebuild.Status, error) {
	status, err := s.Rebuilds.Start(ctx, in.Body)
	return status, rebuildProblem(err)
}

func (s *Server) getRebuild(ctx context.Context, _ project.Caller, in *rebuiltTable) (rebuild.Status, error) {
	status, err := s.Rebuilds.Status(ctx, in.Table)
	return status, rebuildProblem(err)
}

func (s *Server) cancelRebuild(ctx context.Context, _ project.Caller, in *rebuiltTable) (none, error) {
	return none{}, rebuildProblem(s.Rebuilds.Cancel(ctx, in.Table))
}

func (s *Server) dropOldTable(ctx context.Context, _ project.Caller, in *rebuiltTable) (none, error) {
	return none{}, rebuildProblem(s.Rebuilds.DropOld(ctx, in.Table))
}

func rebuildProblem(err error) error {
	switch {
	case errors.As(err, new(*rebuild.Refusal)):
		return huma.Error422UnprocessableEntity(err.Error())
	case clickhouse.HasCode(err, clickhouse.AccessDenied):
		return huma.Error422UnprocessableEntity("Griddle's ClickHouse user lacks a grant that a rebuild needs: " + err.Error())
	case errors.Is(err, rebuild.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, rebuild.ErrBusy):
		return huma.Error409Conflict(err.Error())
	}
	return err
}
