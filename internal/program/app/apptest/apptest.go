// Package apptest runs a whole Griddle on the real engine for end-to-end tests.
package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/client"
)

// Server is a running Griddle with a database of its own. It stops when the test ends.
type Server struct {
	// App gives the services behind the routes, such as DB and Projects.
	*app.App
	URL      string
	AdminKey string

	t testing.TB
}

// New starts a server on a free loopback port. Each option may edit its configuration.
func New(t testing.TB, options ...func(*app.Config)) *Server {
	t.Helper()
	return On(t, schematest.New(t), options...)
}

// On is New on a database of the test's own choosing.
func On(t testing.TB, db clickhouse.DB, options ...func(*app.Config)) *Server {
	t.Helper()
	config := app.Config{Version: "test", NoWarmers: true, Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
	for _, option := range options {
		option(&config)
	}
	started, err := app.New(t.Context(), db, config)
	if err != nil {
		t.Fatalf("start the app: %v", err)
	}
	listening := httptest.NewServer(started)
	t.Cleanup(func() {
		listening.Close()
		if err := started.Close(); err != nil {
			t.Errorf("close the app: %v", err)
		}
	})
	return &Server{App: started, URL: listening.URL, AdminKey: started.MadeAdminKey + config.AdminKey, t: t}
}

// For is the same server, with its failures reported to a subtest.
func (s *Server) For(t testing.TB) *Server {
	shared := *s
	shared.t = t
	return &shared
}

// Client is the typed client, with that key.
func (s *Server) Client(key string) *client.Client {
	s.t.Helper()
	c, err := client.New(s.URL, key)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

// Call sends one request to a path, with no key if key is empty. A string or a
// []byte is sent as it is, any other body but nil as JSON. Headers are pairs of
// name and value.
func (s *Server) Call(key, method, path string, body any, headers ...string) Reply {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, bytes.NewReader(s.encode(body)))
	if err != nil {
		s.t.Fatal(err)
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatalf("%s %s: %v", method, path, err)
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(content), request: method + " " + path, t: s.t}
}

func (s *Server) encode(body any) []byte {
	s.t.Helper()
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return []byte(body)
	case []byte:
		return body
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		s.t.Fatal(err)
	}
	return encoded
}

// Project is a project on a Server.
type Project struct {
	ID   uint64
	Name string
	// Path is "/v1/projects/" and the name.
	Path string
	Keys client.Keys

	server *Server
}

// NewProject creates a project in UTC.
func (s *Server) NewProject(name string) *Project {
	s.t.Helper()
	created, err := s.Client(s.AdminKey).CreateProject(s.t.Context(), name, "UTC")
	if err != nil {
		s.t.Fatalf("create project %s: %v", name, err)
	}
	stored, _ := s.Projects.Get(name)
	return &Project{ID: stored.ID, Name: name, Path: client.ProjectPath(name, ""), Keys: created.Keys, server: s}
}

// Call is Server.Call for one of the project's routes, such as "/events", with its secret key.
func (p *Project) Call(method, route string, body any, headers ...string) Reply {
	p.server.t.Helper()
	return p.server.Call(p.Keys.Secret, method, p.Path+route, body, headers...)
}

// ShareLink creates a share link and returns its key.
func (p *Project) ShareLink() string {
	p.server.t.Helper()
	var link struct{ Key string }
	p.Call(http.MethodPost, "/shares", `{"name":"test"}`).Decode(&link)
	return link.Key
}

// Token mints a token that is pinned to the tenant.
func (p *Project) Token(tenant string) string {
	p.server.t.Helper()
	var minted struct{ Token string }
	p.Call(http.MethodPost, "/tokens", map[string]string{"tenant": tenant}).Decode(&minted)
	return minted.Token
}
