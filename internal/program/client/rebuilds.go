package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/griddlehq/griddle/internal/db/rebuild"
)

const rebuildPoll = 200 * time.Millisecond

// Rebuilder has a server rebuild its own tables, as a rebuild.Rebuilder does anyone's. It needs the admin key.
type Rebuilder struct {
	Client *Client
	// Progress is told of the status while Run waits. It may be nil.
	Progress func(rebuild.Status)
}

func rebuildPath(table string) string { return "/v1/rebuilds/" + url.PathEscape(table) }

// Plan changes nothing.
func (r Rebuilder) Plan(ctx context.Context, request rebuild.Request) (plan *rebuild.Plan, err error) {
	err = r.Client.Call(ctx, http.MethodPost, "/v1/rebuild-plans", request, &plan)
	return plan, err
}

// Run starts a rebuild and waits for its end. The rebuild goes on if ctx ends first.
func (r Rebuilder) Run(ctx context.Context, request rebuild.Request) (status rebuild.Status, err error) {
	err = r.Client.Call(ctx, http.MethodPost, "/v1/rebuilds", request, &status)
	for err == nil && status.Phase != rebuild.Done {
		if status.Failure != "" {
			return status, errors.New(status.Failure)
		}
		if r.Progress != nil {
			r.Progress(status)
		}
		time.Sleep(rebuildPoll)
		status, err = r.Status(ctx, request.Table)
	}
	return status, err
}

// Status is a rebuild's progress.
func (r Rebuilder) Status(ctx context.Context, table string) (status rebuild.Status, err error) {
	err = r.Client.Call(ctx, http.MethodGet, rebuildPath(table), nil, &status)
	return status, err
}

// Cancel undoes a rebuild that has not yet exchanged the tables.
func (r Rebuilder) Cancel(ctx context.Context, table string) error {
	return r.Client.Call(ctx, http.MethodDelete, rebuildPath(table), nil, nil)
}

// DropOld drops the table that a finished rebuild kept.
func (r Rebuilder) DropOld(ctx context.Context, table string) error {
	return r.Client.Call(ctx, http.MethodDelete, rebuildPath(table)+"/old", nil, nil)
}
