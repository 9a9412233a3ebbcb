package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Diagnose gives a project's findings. Without a name, it gives all that the key reaches.
func (c *Client) Diagnose(ctx context.Context, name string, options doctor.Options) (doctor.Report, error) {
	if name == "" {
		var me struct {
			Kind     project.Kind
			Projects []Project
		}
		if err := c.Call(ctx, http.MethodGet, "/v1/me", nil, &me); err != nil {
			return doctor.Report{}, err
		}
		if me.Kind != project.AdminKey && len(me.Projects) > 0 {
			name = me.Projects[0].Name
		}
	}
	path := "/v1/doctor"
	if name != "" {
		path = ProjectPath(name, "/doctor")
	}
	var reply struct {
		Findings []doctor.Finding
		Notes    []string
	}
	err := c.Call(ctx, http.MethodGet, fmt.Sprintf("%s?show_literals=%t", path, options.ShowLiterals), nil, &reply)
	return doctor.Report{Findings: reply.Findings, Notes: reply.Notes}, err
}

// Tune needs the admin key, and returns once the backfills are done.
func (c *Client) Tune(ctx context.Context, options tune.Options) (report tune.Report, err error) {
	err = c.Call(ctx, http.MethodPost, "/v1/doctor/apply", options, &report)
	return report, err
}
