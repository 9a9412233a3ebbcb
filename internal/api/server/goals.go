package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

func (s *Server) goalRoutes() {
	projectRoute(s, route{
		ID: "list-goals", Method: http.MethodGet, Path: "/goals", Needs: project.Read, Shared: true, FromMemory: true,
		Summary: "List a project's goals",
	}, listGoals)
	projectRoute(s, route{
		ID: "get-goal", Method: http.MethodGet, Path: "/goals/{id}", Needs: project.Read, Shared: true, FromMemory: true,
		Summary: "Describe a goal",
	}, getGoal)
	projectRoute(s, route{
		ID: "create-goal", Method: http.MethodPost, Path: "/goals", Needs: project.Manage, Status: http.StatusCreated,
		Summary: "Create a goal",
	}, s.createGoal)
	projectRoute(s, route{
		ID: "replace-goal", Method: http.MethodPut, Path: "/goals/{id}", Needs: project.Manage,
		Summary: "Replace a goal's definition",
	}, s.replaceGoal)
	projectRoute(s, route{
		ID: "delete-goal", Method: http.MethodDelete, Path: "/goals/{id}", Needs: project.Manage,
		Summary: "Delete a goal",
	}, s.deleteGoal)
}

func listGoals(_ context.Context, caller project.Caller, _ *none) (list[project.Goal], error) {
	return listOf(caller.Project.Goals), nil
}

func getGoal(_ context.Context, caller project.Caller, in *byID) (project.Goal, error) {
	goal, ok := caller.Project.Goal(in.ID)
	if !ok {
		return goal, huma.Error404NotFound("goal not found")
	}
	return goal, nil
}

func (s *Server) createGoal(ctx context.Context, caller project.Caller, in *body[project.GoalDefinition]) (project.Goal, error) {
	return s.Projects.CreateGoal(ctx, caller.Project.ID, in.Body, visit.EventField)
}

type goalReplacement struct {
	ID   string `path:"id"`
	Body editedGoal
}

// editedGoal may keep its id, so that a goal can be read, changed and sent back.
type editedGoal struct {
	ID string `json:"id,omitempty"`
	project.GoalDefinition
}

func (s *Server) replaceGoal(ctx context.Context, caller project.Caller, in *goalReplacement) (project.Goal, error) {
	if in.Body.ID != "" && in.Body.ID != in.ID {
		return project.Goal{}, query.Invalidf("id", "differs from the one in the path")
	}
	goal := project.Goal{ID: in.ID, GoalDefinition: in.Body.GoalDefinition}
	return goal, s.Projects.ReplaceGoal(ctx, caller.Project.ID, goal, visit.EventField)
}

func (s *Server) deleteGoal(ctx context.Context, caller project.Caller, in *byID) (none, error) {
	return none{}, s.Projects.DeleteGoal(ctx, caller.Project.ID, in.ID)
}
