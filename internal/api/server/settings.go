package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/griddlehq/griddle/internal/store/project"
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
	s.settingsPreviewRoutes()
	s.currentKeyRoutes()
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

// SettingsChange holds the settings that a request names. Huma reads an embedded struct only if it is exported.
type SettingsChange struct {
	Timezone           *string             `json:"timezone,omitempty"`
	AllowedHostnames   *[]string           `json:"allowed_hostnames,omitempty"`
	PathRules          *[]project.PathRule `json:"path_rules,omitempty"`
	DisabledTiers      *[]string           `json:"disabled_tiers,omitempty"`
	EventRetentionDays *int                `json:"event_retention_days,omitempty"`
	UsageRetentionDays *int                `json:"usage_retention_days,omitempty"`
}

func (c SettingsChange) apply(timezone *string, current *project.Settings) {
	setIfSent(timezone, c.Timezone)
	setIfSent(&current.AllowedHostnames, c.AllowedHostnames)
	setIfSent(&current.PathRules, c.PathRules)
	setIfSent(&current.DisabledTiers, c.DisabledTiers)
	setIfSent(&current.EventRetentionDays, c.EventRetentionDays)
	setIfSent(&current.UsageRetentionDays, c.UsageRetentionDays)
}

// differences names the settings that c would change.
func (c SettingsChange) differences(timezone string, current project.Settings) (details []error) {
	check := func(name string, differs bool) {
		if differs {
			details = append(details, &huma.ErrorDetail{Location: "body.expected." + name, Message: "this setting has been changed since it was read"})
		}
	}
	check("timezone", differs(timezone, c.Timezone))
	check("allowed_hostnames", listDiffers(current.AllowedHostnames, c.AllowedHostnames))
	check("path_rules", listDiffers(current.PathRules, c.PathRules))
	check("disabled_tiers", listDiffers(current.DisabledTiers, c.DisabledTiers))
	check("event_retention_days", differs(current.EventRetentionDays, c.EventRetentionDays))
	check("usage_retention_days", differs(current.UsageRetentionDays, c.UsageRetentionDays))
	return details
}

type conditionalChange struct {
	SettingsChange
	Expected SettingsChange `json:"expected,omitzero" doc:"Settings as they were read. If one has another value by now, the answer is 409 and nothing changes."`
}

func (s *Server) changeSettings(ctx context.Context, caller project.Caller, in *body[conditionalChange]) (settings, error) {
	var conflicts []error
	changed, err := s.Projects.Configure(ctx, caller.Project.ID, func(timezone *string, current *project.Settings) {
		if conflicts = in.Body.Expected.differences(*timezone, *current); conflicts == nil {
			in.Body.apply(timezone, current)
		}
	})
	if conflicts != nil {
		return settings{}, huma.Error409Conflict("", conflicts...)
	}
	return settingsOf(changed), err
}

func differs[T comparable](value T, sent *T) bool { return sent != nil && *sent != value }

func listDiffers[T comparable](list []T, sent *[]T) bool {
	return sent != nil && !slices.Equal(*sent, list)
}

func setIfSent[T any](field, sent *T) {
	if sent != nil {
		*field = *sent
	}
}
