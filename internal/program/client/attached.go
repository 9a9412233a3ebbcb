package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/griddlehq/griddle/internal/store/attach"
)

// AttachTable needs the admin key, as do AttachedTables and DetachTable.
func (c *Client) AttachTable(ctx context.Context, project string, request attach.Request) (status attach.Status, err error) {
	err = c.Call(ctx, http.MethodPost, ProjectPath(project, "/attached"), request, &status)
	return status, err
}

// AttachedTables lists a project's attached tables.
func (c *Client) AttachedTables(ctx context.Context, project string) ([]attach.Status, error) {
	return list[attach.Status](ctx, c, ProjectPath(project, "/attached"))
}

// DetachTable takes a source's name.
func (c *Client) DetachTable(ctx context.Context, project, name string) error {
	return c.Call(ctx, http.MethodDelete, ProjectPath(project, "/attached/"+url.PathEscape(name)), nil, nil)
}
