package profile_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/profile"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type object = map[string]any

// rig is a project on a server that does no background work, and whose statements are open to faults.
type rig struct {
	*apptest.Server
	t       *testing.T
	spy     *laddertest.Spy
	project *apptest.Project
}

func newRig(t *testing.T) *rig { return newRigOn(t, unshared{schematest.New(t)}) }

// unshared has sightings gathered at once on a server too. The model's test covers the wait.
type unshared struct{ clickhouse.DB }

func (unshared) Exclusive() bool { return true }

func newRigOn(t *testing.T, db clickhouse.DB) *rig {
	r := &rig{t: t, spy: laddertest.NewSpy(db)}
	r.restart()
	r.project = r.NewProject("shop")
	return r
}

// restart starts a server that has nothing in memory. As after a crash, the last one gets no chance to tidy up.
func (r *rig) restart() {
	r.Server = apptest.On(r.t, r.spy, func(config *app.Config) {
		config.Manual, config.AdminKey, config.Log = true, "the-admin-key-of-this-test", nil
	})
}

func (r *rig) call(method, route string, body any) apptest.Reply {
	r.t.Helper()
	return r.Call(r.project.Keys.Secret, method, r.project.Path+route, body)
}

func (r *rig) post(route string, body any, fragments ...string) apptest.Reply {
	r.t.Helper()
	return r.call(http.MethodPost, route, body).Want(http.StatusOK, fragments...)
}

func (r *rig) get(route string, fragments ...string) apptest.Reply {
	r.t.Helper()
	return r.call(http.MethodGet, route, nil).Want(http.StatusOK, fragments...)
}

func pathOf(id string) string { return "/profiles/" + url.PathEscape(id) }

func (r *rig) tend() {
	r.t.Helper()
	if err := r.Profiles.Tend(r.t.Context(), r.project.ID); err != nil {
		r.t.Fatal(err)
	}
}

// failOnce fails the next statement whose tag ends in suffix.
func (r *rig) failOnce(suffix string) {
	r.spy.Once(suffix, func(context.Context, *clickhouse.Statement) error { return errors.New("the power went") })
}

// listed follows a list of profiles to its end, and calls between after each page.
func (r *rig) listed(criteria url.Values, between func()) (all []profile.Profile) {
	r.t.Helper()
	for {
		var page profile.Page
		r.get("/profiles?" + criteria.Encode()).Decode(&page)
		if all = append(all, page.Data...); page.NextCursor == nil {
			return all
		}
		criteria.Set("cursor", *page.NextCursor)
		between()
	}
}

// paged is listed for the look-ups that are posted.
func paged[Row any](r *rig, route string, request object, between func()) (all []Row) {
	r.t.Helper()
	for {
		var page struct {
			Data       []Row
			NextCursor *string `json:"next_cursor"`
		}
		r.post(route, request).Decode(&page)
		if all = append(all, page.Data...); page.NextCursor == nil {
			return all
		}
		request["cursor"] = *page.NextCursor
		between()
	}
}

func nothing() {}

// column runs a query of one String column.
func (r *rig) column(sql string, params clickhouse.Params) (values []string) {
	r.t.Helper()
	_, err := r.DB.Query(r.t.Context(), clickhouse.Statement{SQL: sql, Params: params}, func(row clickhouse.Row) error {
		values = append(values, "")
		return row.Scan(&values[len(values)-1])
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return values
}

// sent is an event as it is sent, and as it comes back.
type sent struct {
	ID         string    `json:"id"`
	Event      string    `json:"event"`
	Timestamp  time.Time `json:"timestamp"`
	DistinctID string    `json:"distinct_id"`
	SessionID  string    `json:"session_id,omitempty"`
	Properties object    `json:"properties,omitempty"`
}

func each[T, V any](items []T, value func(T) V) (values []V) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

func idsOf(events []sent) []string { return each(events, func(e sent) string { return e.ID }) }

func pick[T any](random interface{ IntN(int) int }, choices ...T) T {
	return choices[random.IntN(len(choices))]
}
