// Package capturetest checks what a capture route stored, through the API.
package capturetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
)

// Project is a project that events are sent to.
type Project struct {
	*apptest.Project
	t testing.TB
}

// NewProject makes a project in a zone where it is about noon, so that no salt rotates during a test.
func NewProject(t testing.TB, server *apptest.Server, name string, allowedHostnames ...string) Project {
	t.Helper()
	p := server.NewProject(name)
	p.Call(http.MethodPatch, "/settings", map[string]any{
		"timezone":          fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12),
		"allowed_hostnames": append([]string{}, allowedHostnames...),
	}).Want(http.StatusOK)
	return Project{p, t}
}

// Names lists the names of the project's events, in time order.
func (p Project) Names() (names []string) {
	for _, in := range p.Events() {
		names = append(names, in.Event)
	}
	return names
}

// Await gives the events of that name, once there are at least count.
func (p Project) Await(count int, name string) []Event {
	p.t.Helper()
	for deadline := time.Now().Add(45 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		if found := p.named(name); len(found) >= count {
			return found
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %d of %s among %v", count, name, p.Names())
		}
	}
}

// Only is the one event of that name.
func (p Project) Only(name string) Event {
	p.t.Helper()
	found := p.named(name)
	if len(found) != 1 {
		p.t.Fatalf("%d events are named %s among %v", len(found), name, p.Names())
	}
	return found[0]
}

func (p Project) named(name string) (found []Event) {
	for _, in := range p.Events() {
		if in.Event == name {
			found = append(found, Event{in, p.t})
		}
	}
	return found
}

// Overview is what the dashboard counts.
type Overview struct{ Visitors, Views, Sessions int }

// WantOverview checks the hours around now.
func (p Project) WantOverview(want Overview) {
	p.t.Helper()
	var got struct{ Data Overview }
	window := map[string]time.Time{"from": time.Now().Add(-time.Hour), "to": time.Now().Add(time.Hour)}
	p.Call(http.MethodPost, "/web/overview", window).Decode(&got)
	if got.Data != want {
		p.t.Errorf("the overview is %+v, want %+v", got.Data, want)
	}
}

// Event is a stored event.
type Event struct {
	event.Input
	t testing.TB
}

// Want checks pairs of a property's name and text. An empty text stands for an absent property.
func (e Event) Want(pairs ...string) Event {
	e.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := e.Properties.Get(pairs[i]).Text(); got != pairs[i+1] {
			e.t.Errorf("%s has %s = %q, want %q", e.Event, pairs[i], got, pairs[i+1])
		}
	}
	return e
}

// From checks the event's distinct id.
func (e Event) From(distinctID string) Event {
	e.t.Helper()
	if e.DistinctID != distinctID {
		e.t.Errorf("%s is from %q, want %q", e.Event, e.DistinctID, distinctID)
	}
	return e
}

// NewSite serves one page at every path of shop.test, and gives its address. A
// strict referrer policy makes it the hard case, whose beacons name no origin.
func NewSite(t testing.TB, html string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Referrer-Policy", "same-origin")
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8>", html)
	}))
	t.Cleanup(site.Close)
	return strings.Replace(site.URL, "127.0.0.1", "shop.test", 1)
}
