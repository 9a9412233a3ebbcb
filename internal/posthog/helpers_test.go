package posthog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/app/apptest"
	"github.com/griddlehq/griddle/internal/event"
)

// await returns the project's events once it has at least count of that name.
func await(t *testing.T, p *apptest.Project, count int, name string) []event.Input {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		events := p.Events()
		if len(named(events, name)) >= count {
			return events
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %d of %s among %v", count, name, names(events))
		}
	}
}

func named(events []event.Input, name string) (found []event.Input) {
	for _, in := range events {
		if in.Event == name {
			found = append(found, in)
		}
	}
	return found
}

// only is the one event of that name.
func only(t *testing.T, events []event.Input, name string) event.Input {
	t.Helper()
	found := named(events, name)
	if len(found) != 1 {
		t.Fatalf("%d events are named %s among %v", len(found), name, names(events))
	}
	return found[0]
}

func names(events []event.Input) (all []string) {
	for _, in := range events {
		all = append(all, in.Event)
	}
	return all
}

// wantProperties checks pairs of name and text. An empty text stands for an absent property.
func wantProperties(t *testing.T, in event.Input, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := in.Properties.Get(pairs[i]).Text(); got != pairs[i+1] {
			t.Errorf("%s has %s = %q, want %q", in.Event, pairs[i], got, pairs[i+1])
		}
	}
}

type overview struct{ Visitors, Views, Sessions int }

func wantOverview(t *testing.T, p *apptest.Project, want overview) {
	t.Helper()
	var got struct{ Data overview }
	window := map[string]time.Time{"from": time.Now().Add(-time.Hour), "to": time.Now().Add(time.Hour)}
	p.Call(http.MethodPost, "/web/overview", window).Decode(&got)
	if got.Data != want {
		t.Errorf("the overview is %+v, want %+v", got.Data, want)
	}
}

// newSite serves one page at every path of shop.test, and gives its address.
func newSite(t *testing.T, html string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8>", html)
	}))
	t.Cleanup(site.Close)
	return onHost(site.URL, "shop.test")
}

func onHost(url, host string) string { return strings.Replace(url, "127.0.0.1", host, 1) }

// newProject makes a project in a zone where it is about noon, so that no salt rotates during a test.
func newProject(server *apptest.Server, name string, allowedHostnames ...string) *apptest.Project {
	p := server.NewProject(name)
	p.Call(http.MethodPatch, "/settings", map[string]any{
		"timezone":          fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12),
		"allowed_hostnames": append([]string{}, allowedHostnames...),
	}).Want(http.StatusOK)
	return p
}
