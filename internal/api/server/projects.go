package server

import (
	"context"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/store/project"
)

func (s *Server) projectRoutes() {
	serverRoute(s, route{
		ID: "describe-key", Method: http.MethodGet, Path: "/v1/me", Needs: anyKey, Shared: true, Pinned: true,
		Summary: "Tell what a key is and which projects it reaches",
	}, s.describeKey)
	serverRoute(s, route{
		ID: "list-projects", Method: http.MethodGet, Path: "/v1/projects", Needs: project.Admin,
		Summary: "List the projects",
	}, s.listProjects)
	serverRoute(s, route{
		ID: "create-project", Method: http.MethodPost, Path: "/v1/projects", Needs: project.Admin, Status: http.StatusCreated,
		Summary: "Create a project with one key of each kind",
	}, s.createProject)
	projectRoute(s, route{
		ID: "get-project", Method: http.MethodGet, Needs: project.Read, Shared: true, FromMemory: true,
		Summary: "Describe a project",
	}, s.getProject)
	projectRoute(s, route{
		ID: "delete-project", Method: http.MethodDelete, Needs: project.Manage,
		Summary: "Delete a project and all of its data",
	}, s.deleteProject)
}

type projectSummary struct {
	Name       string    `json:"name"`
	Timezone   string    `json:"timezone"`
	CreatedAt  time.Time `json:"created_at,omitzero"`
	CaptureKey string    `json:"capture_key,omitempty" doc:"The newest capture key, shown to the secret and admin keys."`
}

func (s *Server) summarize(caller project.Caller, p project.Project) projectSummary {
	summary := projectSummary{Name: p.Name, Timezone: p.Timezone, CreatedAt: p.CreatedAt}
	if caller.Can(project.Manage) {
		for _, key := range s.Projects.Keys(p.ID) {
			if key.Kind == project.CaptureKey {
				summary.CaptureKey = key.Secret
			}
		}
	}
	return summary
}

func (s *Server) reachableProjects(caller project.Caller) []projectSummary {
	projects := []project.Project{caller.Visible()}
	if caller.Kind == project.AdminKey {
		projects = s.Projects.List()
	}
	summaries := make([]projectSummary, len(projects))
	for i, p := range projects {
		summaries[i] = s.summarize(caller, p)
	}
	return summaries
}

type identity struct {
	Kind       project.Kind     `json:"kind" enum:"capture,write,read,secret,admin,share,token"`
	Tenant     string           `json:"tenant,omitempty" doc:"The tenant that a token is pinned to."`
	Properties []string         `json:"properties,omitzero" doc:"The event properties that a share link reaches."`
	Projects   []projectSummary `json:"projects" nullable:"false"`
}

func (s *Server) describeKey(_ context.Context, caller project.Caller, _ *none) (identity, error) {
	return identity{Kind: caller.Kind, Tenant: caller.Tenant, Properties: caller.Properties, Projects: s.reachableProjects(caller)}, nil
}

func (s *Server) listProjects(_ context.Context, caller project.Caller, _ *none) (list[projectSummary], error) {
	return listOf(s.reachableProjects(caller)), nil
}

func (s *Server) getProject(_ context.Context, caller project.Caller, _ *none) (projectSummary, error) {
	return s.summarize(caller, caller.Project), nil
}

type newProject struct {
	Name     string `json:"name" example:"shop"`
	Timezone string `json:"timezone,omitempty" doc:"An IANA zone; UTC by default." example:"Europe/Berlin"`
}

type createdProject struct {
	Name      string                  `json:"name"`
	Timezone  string                  `json:"timezone"`
	CreatedAt time.Time               `json:"created_at"`
	Keys      map[project.Kind]string `json:"keys" doc:"The capture, write, read and secret keys. Only the first can be seen again."`
}

func (s *Server) createProject(ctx context.Context, _ project.Caller, in *body[newProject]) (createdProject, error) {
	p, keys, err := s.Projects.Create(ctx, in.Body.Name, in.Body.Timezone)
	return createdProject{Name: p.Name, Timezone: p.Timezone, CreatedAt: p.CreatedAt, Keys: keys}, err
}

func (s *Server) deleteProject(ctx context.Context, caller project.Caller, _ *none) (none, error) {
	return none{}, s.Projects.Delete(ctx, caller.Project.ID, s.Erasers)
}
