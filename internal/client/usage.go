package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/griddlehq/griddle/internal/attach"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/usage"
)

// UsageMetrics lists a project's metrics.
func (c *Client) UsageMetrics(ctx context.Context, project string) ([]usage.MetricInfo, error) {
	var reply struct{ Data []usage.MetricInfo }
	err := c.Call(ctx, http.MethodGet, ProjectPath(project, "/usage/metrics"), nil, &reply)
	return reply.Data, err
}

// PurgeUsage removes records for good.
func (c *Client) PurgeUsage(ctx context.Context, project string, request usage.PurgeRequest) (purged usage.Purged, err error) {
	err = c.Call(ctx, http.MethodPost, ProjectPath(project, "/usage/purge"), request, &purged)
	return purged, err
}

// CopyUsageReport writes a report, as csv or json, to w. It returns the cut-off that gives the same one again.
func (c *Client) CopyUsageReport(ctx context.Context, w io.Writer, project, format string, request usage.ReportRequest) (receivedBefore string, err error) {
	query := url.Values{
		"format": {format}, "month": {request.Month}, "timezone": {request.Timezone},
		"tenant": {request.Tenant}, "received_before": {request.ReceivedBefore},
	}
	response, err := c.Send(ctx, http.MethodGet, ProjectPath(project, "/usage/report?"+query.Encode()), "", nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(w, response.Body); err != nil {
		return "", fmt.Errorf("the report is not whole; the server's log may say why: %w", err)
	}
	return response.Header.Get(usage.ReceivedBeforeHeader), nil
}

const rollupsPath = "/v1/rollups"

// RollupSource names a table. Project is for a source that belongs to one.
type RollupSource struct{ Source, Project string }

func (s RollupSource) query() url.Values {
	return url.Values{"source": {s.Source}, "project": {s.Project}}
}

// Rollups lists a source's rollups.
func (c *Client) Rollups(ctx context.Context, source RollupSource) (listing rollup.Listing, err error) {
	err = c.Call(ctx, http.MethodGet, rollupsPath+"?"+source.query().Encode(), nil, &listing)
	return listing, err
}

// AddRollup returns once the backfill has begun. An attached table is altered only with apply.
func (c *Client) AddRollup(ctx context.Context, source RollupSource, field string, force, apply bool) (measured attach.Proposal, err error) {
	request := map[string]any{"source": source.Source, "project": source.Project, "field": field, "force": force, "apply": apply}
	err = c.Call(ctx, http.MethodPost, rollupsPath, request, &measured)
	return measured, err
}

// DropRollup removes a rollup.
func (c *Client) DropRollup(ctx context.Context, source RollupSource, field string) error {
	query := source.query()
	query.Set("field", field)
	return c.Call(ctx, http.MethodDelete, rollupsPath+"?"+query.Encode(), nil, nil)
}
