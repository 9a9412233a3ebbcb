package server

import (
	"context"
	"net/http"

	"github.com/griddlehq/griddle/internal/project"
)

func (s *Server) settingsRoutes() {
	projectRoute(s, route{
		ID: "get-settings", Method: http.MethodGet, Path: "/settings", Needs: project.Read, FromMemory: true,
		Summary: "Read a project's settings",
	}, getSettings)
	projectRoute(s, route{
		ID: "change-settings", Method: http.MethodPatch, Path: "/settings", Needs: project.Manage,
		Summary: "Change the settings that the request names",
	}, s.changeSettings)
}

type settings struct {
	Timezone string `json:"timezone"`
	project.Settings
}

func settingsOf(p project.Project) settings {
	shown := settings{Timezone: p.Timezone, Settings: p.Settings}
	shown.AllowedHostnames = orEmpty(shown.AllowedHostnames)
	shown.PathRules = orEmpty(shown.PathRules)
	shown.DisabledTiers = orEmpty(shown.DisabledTiers)
	return shown
}

func getSettings(_ context.Context, caller project.Caller, _ *none) (settings, error) {
	return settingsOf(caller.Project), nil
}

type settingsChange struct {
	Timezone           *string             `json:"timezone,omitempty"`
	AllowedHostnames   *[]string           `json:"allowed_hostnames,omitempty"`
	PathRules          *[]project.PathRule `json:"path_rules,omitempty"`
	DisabledTiers      *[]string           `json:"disabled_tiers,omitempty"`
	EventRetentionDays *int                `json:"event_retention_days,omitempty"`
	UsageRetentionDays *int                `json:"usage_retention_days,omitempty"`
}

func (s *Server) changeSettings(ctx context.Context, caller project.Caller, in *body[settingsChange]) (settings, error) {
	changed, err := s.Projects.Configure(ctx, caller.Project.ID, func(timezone *string, current *project.Settings) {
		setIfSent(timezone, in.Body.Timezone)
		setIfSent(&current.AllowedHostnames, in.Body.AllowedHostnames)
		setIfSent(&current.PathRules, in.Body.PathRules)
		setIfSent(&current.DisabledTiers, in.Body.DisabledTiers)
		setIfSent(&current.EventRetentionDays, in.Body.EventRetentionDays)
		setIfSent(&current.UsageRetentionDays, in.Body.UsageRetentionDays)
	})
	return settingsOf(changed), err
}

func setIfSent[T any](field, sent *T) {
	if sent != nil {
		*field = *sent
	}
}
