package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/store/attach"
)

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
