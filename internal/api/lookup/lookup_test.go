package lookup_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/lookup"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/paging"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/visit"
)

type shop struct {
	*lookup.Finder
	project *apptest.Project
}

// write takes events as "id name session minute", on 1 March from 10:00.
func (s shop) write(events ...string) {
	batch := make([]map[string]any, len(events))
	for i, event := range events {
		words := strings.Fields(event)
		batch[i] = map[string]any{
			"id": words[0], "event": words[1], "session_id": words[2], "distinct_id": "in-" + words[2],
			"timestamp": "2026-03-01T10:" + words[3] + ":00Z", "properties": map[string]string{"$current_url": "https://shop.test/" + words[0]},
		}
	}
	s.project.Call(http.MethodPost, "/events", batch).Want(http.StatusOK, `"rejected":[]`)
}

func during(from, to string, filters ...query.FilterSpec) lookup.Request {
	return lookup.Request{Request: ladder.Request{From: "2026-03-01T10:" + from + ":00Z", To: "2026-03-01T10:" + to + ":00Z", Filters: filters}}
}

func is(field string, value query.Scalar) query.FilterSpec {
	return query.FilterSpec{Field: field, Op: "is", Values: []query.Scalar{value}}
}

func TestLookups(t *testing.T) {
	t.Parallel()
	server := apptest.New(t, func(config *app.Config) { config.Manual = true })
	for name, test := range map[string]func(*testing.T, shop){
		"pages": testPages, "sessions": testSessions, "neighbors": testNeighbors, "refusals": testRefusals,
	} {
		t.Run(name, func(t *testing.T) {
			s := shop{project: server.For(t).NewProject(name)}
			owner, _ := server.Projects.Get(name)
			s.Finder = &lookup.Finder{Project: owner, Ladder: server.Ladder, Profiles: server.Profiles, Source: func() (*visit.Source, error) {
				return server.Visits.Open(t.Context(), owner)
			}}
			s.write("a $pageview one 00", "b buy one 01", "c $pageview one 01", "d buy one 02", "e $pageview two 01", "f search two 03", "g buy two 04")
			test(t, s)
		})
	}
}

func testPages(t *testing.T, s shop) {
	f := func(request lookup.ListRequest, between func(), want string) {
		t.Helper()
		var got string
		for range 10 {
			page, err := s.Events(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			for _, event := range page.Data {
				got += event.ID
			}
			if page.NextCursor == nil {
				break
			}
			request.Cursor, got = *page.NextCursor, got+" "
			between()
		}
		if got != want {
			t.Errorf("%+v gives %q, want %q", request, got, want)
		}
	}
	nothing := func() {}
	// Events of one instant are in the order that they arrived, even across pages.
	f(lookup.ListRequest{Request: during("00", "59"), Limit: 2, Order: "asc"}, nothing, "ab ce df g")
	f(lookup.ListRequest{Request: during("01", "04"), Limit: 3}, nothing, "fde cb")
	f(lookup.ListRequest{Request: during("00", "59", is("event", "buy")), Limit: 3}, nothing, "gdb")
	f(lookup.ListRequest{Request: during("00", "59", is("entry_page", "/e"))}, nothing, "gfe")
	f(lookup.ListRequest{Request: during("00", "59"), Limit: 4}, func() { s.write("h late one 00") }, "gfde cba")
	f(lookup.ListRequest{Request: during("00", "01")}, nothing, "ha")
}

func testSessions(t *testing.T, s shop) {
	f := func(request lookup.Request, want string) {
		t.Helper()
		page, err := s.Sessions(t.Context(), lookup.ListRequest{Request: request})
		var got []string
		for _, one := range page.Data {
			got = append(got, fmt.Sprintf("%s %s-%s %vs %d/%d", one.ID, one.EntryPage, one.ExitPage, one.Duration, one.Views, one.EventCount))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	const one, two = "one /a-/c 120s 2/4", "two /e-/e 180s 1/3"
	f(during("00", "59"), two+", "+one)
	// A session belongs to the window that it starts in, and is given whole.
	f(during("00", "01"), one)
	f(during("01", "59"), two)
	f(during("00", "59", is("exit_page", "/c")), one)
}

func testNeighbors(t *testing.T, s shop) {
	f := func(request lookup.NeighborsRequest, want string) {
		t.Helper()
		request.Event = "buy"
		if reply, err := s.Neighbors(t.Context(), request); err != nil || fmt.Sprint(reply.Data) != want {
			t.Errorf("got %v, %v; want %s", reply.Data, err, want)
		}
	}
	// The total, and for each side the top, the others and those with none.
	all := during("00", "59")
	f(lookup.NeighborsRequest{Request: all}, "{3 {[{$pageview 2} {search 1}] 0 0} {[{$pageview 1}] 0 2}}")
	f(lookup.NeighborsRequest{Request: all, Limit: 1}, "{3 {[{$pageview 2}] 1 0} {[{$pageview 1}] 0 2}}")
	f(lookup.NeighborsRequest{Request: all, By: "page", Among: []query.FilterSpec{is("event", "$pageview")}}, "{3 {[{/a 1} {/c 1} {/e 1}] 0 0} {[{/c 1}] 0 2}}")
	f(lookup.NeighborsRequest{Request: during("04", "05")}, "{1 {[{search 1}] 0 0} {[] 0 1}}")
	f(lookup.NeighborsRequest{Request: during("30", "59")}, "{0 {[] 0 0} {[] 0 0}}")
}

func testRefusals(t *testing.T, s shop) {
	all := during("00", "59")
	if _, err := s.Events(t.Context(), lookup.ListRequest{Request: all, Cursor: "made up"}); !errors.Is(err, paging.ErrCursor) {
		t.Errorf("a made-up cursor: got %v", err)
	}
	if _, err := s.Session(t.Context(), lookup.SessionRequest{ID: "three", Range: "all"}); !errors.Is(err, lookup.ErrNoSession) {
		t.Errorf("an unknown session: got %v", err)
	}
	forced := all
	forced.Tier = source.Precompute
	if _, err := s.Sessions(t.Context(), lookup.ListRequest{Request: forced}); !errors.As(err, new(*source.Declined)) {
		t.Errorf("a tier that holds no rows: got %v", err)
	}
	for member, request := range map[string]lookup.NeighborsRequest{
		"by":         {Request: all, By: "entry_page"},
		"among[0]":   {Request: all, Among: []query.FilterSpec{is("colour", "red")}},
		"filters[0]": {Request: during("00", "59", is("exit_page", "/"))},
	} {
		if _, err := s.Neighbors(t.Context(), request); err == nil || !strings.HasPrefix(err.Error(), member) {
			t.Errorf("got %v, want a refusal that names %s", err, member)
		}
	}
}
