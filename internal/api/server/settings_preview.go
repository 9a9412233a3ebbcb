package server

import (
	"context"
	"net/http"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

func (s *Server) settingsPreviewRoutes() {
	projectRoute(s, route{
		ID: "preview-settings", Method: http.MethodPost, Path: "/settings/preview", Needs: project.Read,
		Summary: "Tell what a change of settings would delete or rewrite, without making it",
	}, s.previewSettings)
}

// settingsPreview has a part for each retention that the change sets, and for its path rules.
type settingsPreview struct {
	Events       *expiry         `json:"events,omitempty"`
	UsageRecords *expiry         `json:"usage_records,omitempty"`
	PathRules    *visit.Rewrites `json:"path_rules,omitempty"`
}

// expiry is what a retention would delete now.
type expiry struct {
	Before  time.Time `json:"before"`
	Deleted uint64    `json:"deleted"`
	Total   uint64    `json:"total" doc:"All that the project holds."`
}

func (s *Server) previewSettings(ctx context.Context, caller project.Caller, in *body[SettingsChange]) (preview settingsPreview, err error) {
	change, changed := in.Body, caller.Project
	change.apply(&changed.Timezone, &changed.Settings)
	if err := changed.Settings.Validate(); err != nil {
		return preview, err
	}
	events, err := s.Visits.Open(ctx, changed)
	if err != nil {
		return preview, err
	}
	if days := change.EventRetentionDays; days != nil && *days > 0 {
		cutoff := project.RetentionCutoff(events.AsOf(), *days)
		old := calendar.Window{From: calendar.Always.From, To: cutoff}
		preview.Events = &expiry{Before: cutoff, Deleted: events.Rows(old), Total: events.Rows(calendar.Always)}
	}
	if days := change.UsageRetentionDays; days != nil && *days > 0 {
		records := expiry{Before: project.RetentionCutoff(events.AsOf(), *days)}
		if records.Deleted, records.Total, err = s.Usage.Expiring(ctx, changed.ID, records.Before); err != nil {
			return preview, err
		}
		preview.UsageRecords = &records
	}
	if change.PathRules != nil {
		rewrites, err := events.Rewrites(ctx, s.DB)
		if err != nil {
			return preview, err
		}
		preview.PathRules = &rewrites
	}
	return preview, nil
}
