package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) currentKeyRoutes() {
	projectRoute(s, route{
		ID: "get-current-key", Method: http.MethodGet, Path: "/keys/current", Needs: project.Manage,
		Summary: "Tell which of the project's keys sent this request",
	}, s.getCurrentKey)
}

func (s *Server) getCurrentKey(_ context.Context, caller project.Caller, _ *none) (project.Key, error) {
	for _, key := range s.Projects.Keys(caller.Project.ID) {
		if key.ID == caller.KeyID {
			return key, nil
		}
	}
	return project.Key{}, huma.Error404NotFound("the admin key is none of a project's keys")
}
