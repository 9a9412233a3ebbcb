package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/griddlehq/griddle/internal/store/project"
)

// Project describes a project.
type Project struct {
	Name      string    `json:"name"`
	Timezone  string    `json:"timezone"`
	CreatedAt time.Time `json:"created_at"`
	// Keys is set only by CreateProject.
	Keys Keys `json:"keys,omitzero"`
}

// Keys are those that a project starts with.
type Keys struct {
	Capture string `json:"capture"`
	Write   string `json:"write"`
	Read    string `json:"read"`
	Secret  string `json:"secret"`
}

// CreateProject needs the admin key.
func (c *Client) CreateProject(ctx context.Context, name, timezone string) (Project, error) {
	var created Project
	err := c.Call(ctx, http.MethodPost, "/v1/projects", map[string]string{"name": name, "timezone": timezone}, &created)
	return created, err
}

// Projects lists the projects that the client's key reaches.
func (c *Client) Projects(ctx context.Context) ([]Project, error) {
	var me struct {
		Projects []Project `json:"projects"`
	}
	err := c.Call(ctx, http.MethodGet, "/v1/me", nil, &me)
	return me.Projects, err
}

// DeleteProject deletes a project and all of its data.
func (c *Client) DeleteProject(ctx context.Context, name string) error {
	return c.Call(ctx, http.MethodDelete, ProjectPath(name, ""), nil, nil)
}

// CreateKey adds a named key to a project.
func (c *Client) CreateKey(ctx context.Context, projectName, kind, name string) (project.Key, error) {
	var key project.Key
	err := c.Call(ctx, http.MethodPost, ProjectPath(projectName, "/keys"), map[string]string{"kind": kind, "name": name}, &key)
	return key, err
}

// ListKeys lists a project's keys, without their secrets.
func (c *Client) ListKeys(ctx context.Context, projectName string) ([]project.Key, error) {
	return list[project.Key](ctx, c, ProjectPath(projectName, "/keys"))
}

// RotateKey replaces a key, which goes on working for the overlap.
func (c *Client) RotateKey(ctx context.Context, projectName, id string, overlap time.Duration) (key project.Key, err error) {
	path := ProjectPath(projectName, "/keys/"+url.PathEscape(id)+"/rotate")
	err = c.Call(ctx, http.MethodPost, path, map[string]int64{"overlap": int64(overlap.Seconds())}, &key)
	return key, err
}

// RevokeKey ends the key with that id.
func (c *Client) RevokeKey(ctx context.Context, projectName, id string) error {
	return c.Call(ctx, http.MethodDelete, ProjectPath(projectName, "/keys/"+url.PathEscape(id)), nil, nil)
}
