package profile_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// secret is in all that belongs to the person who is erased, and in nothing else.
const secret = "lovelace"

func view(id, path string, day int) sent {
	return sent{Event: "$pageview", DistinctID: id, Timestamp: noon.AddDate(0, 0, day), Properties: object{"$pathname": path}}
}

func (r *rig) populate() {
	r.post("/events", []sent{
		view("anon-"+secret, "/"+secret, -40), view("ada-"+secret, "/"+secret, 1), view("ada-"+secret, "/", 2), view("bob", "/", 1), view("cy", "/docs", 2),
		{Event: "$identify", DistinctID: "ada-" + secret, Timestamp: noon, Properties: object{"$anon_distinct_id": "anon-" + secret, "$set": object{"name": secret}}},
	})
	r.post("/profiles", `[{"id":"ada-`+secret+`","unset":["name"]},{"id":"bob"}]`)
	r.tend()
}

func pages(more string) string {
	return `{"from":"2026-01-01","to":"2026-04-01","by":"page"` + more + `}`
}

// tablesHolding lists the tables in which some row meets a condition, and has "bucket_rows" for all of that kind.
func (r *rig) tablesHolding(condition string, value clickhouse.Param) (holding []string) {
	r.t.Helper()
	if err := r.Requests.Flush(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	for _, table := range r.column(`SELECT table FROM system.columns WHERE database = currentDatabase() AND name = 'project_id' ORDER BY table`, nil) {
		if len(r.column(`SELECT '' FROM {table:Identifier} WHERE `+condition, clickhouse.Params{"table": clickhouse.Identifier(table), "value": value})) > 0 {
			holding = append(holding, table[:min(len(table), len("bucket_rows"))])
		}
	}
	return slices.Compact(holding)
}

func (r *rig) tablesHoldingSecret() []string {
	return r.tablesHolding(`position(formatRow('RowBinary', *), {value:String}) > 0`, clickhouse.String(secret))
}

func TestNothingShowsAnErasedPersonOrProject(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.populate()
	r.post("/web/breakdown", pages(`,"warm":true,"filters":[{"field":"page","op":"is_not","values":["/not-`+secret+`"]}]`))
	r.post("/web/breakdown", pages(`,"warm":true`), `"tier":"precompute"`)
	r.post("/web/breakdown", pages(`,"warm":true,"tier":"compact"`), secret)
	stale := `,"max_staleness":86400`
	answers := func() []apptest.Reply {
		replies := []apptest.Reply{
			r.post("/events/query", `{"range":"all"}`), r.post("/sessions/query", `{"range":"all"}`), r.get("/profiles"), r.get("/export"), r.get("/performance"),
			r.Call(r.project.Keys.Secret, http.MethodPost, "/es/events/_search", `{"aggs":{"ids":{"terms":{"field":"distinct_id"}}}}`).Want(http.StatusOK),
		}
		for _, more := range []string{stale, stale + `,"cache":false`, `,"tier":"no_join"`, `,"tier":"full_join"`} {
			replies = append(replies, r.post("/web/breakdown", pages(more)))
		}
		return replies
	}
	for i, reply := range answers() {
		if !strings.Contains(reply.Body, secret) {
			t.Errorf("answer %d does not show the person to begin with: %s", i, reply.Body)
		}
	}
	r.same("before", []string{"bucket_rows", "events", "profiles", "requests", "sightings"}, r.tablesHoldingSecret())

	r.call(http.MethodDelete, pathOf("anon-"+secret), nil).Want(http.StatusNoContent)
	for i, reply := range answers() {
		if strings.Contains(reply.Body, secret) {
			t.Errorf("answer %d shows the person: %s", i, reply.Body)
		}
	}
	r.Ladder.Queue.Drain(t.Context())
	r.post("/web/breakdown", pages(stale+`,"tier":"precompute"`), `"total":{"views":2}`)
	r.post("/web/breakdown", pages(`,"warm":true,"tier":"compact"`), `"total":{"views":2}`)
	r.same("after", []string{}, r.tablesHoldingSecret())
	r.same("mutations that name the person", []string{}, r.column(
		`SELECT command FROM system.mutations WHERE database = currentDatabase() AND position(command, '`+secret+`') > 0`, nil))
	r.call(http.MethodDelete, pathOf("ada-"+secret), nil).Want(http.StatusNotFound)
	r.get(pathOf("bob"), `"version":1,"first_seen":"2026-03-02T12:00:00Z"`)

	r.failOnce("mvcc.events/delete/events")
	r.call(http.MethodDelete, pathOf("cy"), nil).Want(http.StatusInternalServerError)
	owned := func() []string { return r.tablesHolding("project_id = {value:UInt64}", clickhouse.Uint(r.project.ID)) }
	r.same("the project's tables", []string{"bucket_rows", "buckets", "erasures", "events", "profiles", "removals", "requests", "sighting_ma", "sightings"}, owned())
	r.call(http.MethodDelete, "", nil).Want(http.StatusNoContent)
	r.same("the deleted project's tables", []string{}, owned())
}

func TestAnErasureRacesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.populate()
	var running sync.WaitGroup
	erase := func(id string) {
		running.Go(func() { r.call(http.MethodDelete, pathOf(id), nil).Want(http.StatusNoContent) })
	}
	await := func(suffix string, count int) {
		for deadline := time.Now().Add(time.Minute); r.spy.Ran(suffix) < count && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
	}

	t.Run("a batch that is half stored goes too", func(t *testing.T) {
		r.t, r.Server = t, r.For(t)
		r.spy.Once("event.write/insert", func(context.Context, *clickhouse.Statement) error {
			erase("dee")
			time.Sleep(50 * time.Millisecond)
			return nil
		})
		r.post("/events", []sent{{Event: "click", DistinctID: "dee", Timestamp: noon, Properties: object{"$set": object{"a": 1}}}})
		running.Wait()
		r.call(http.MethodGet, pathOf("dee"), nil).Want(http.StatusNotFound)
	})

	t.Run("writes go on, and those who wait share a rewrite", func(t *testing.T) {
		r.t, r.Server = t, r.For(t)
		r.post("/events", []sent{view("x", "/", 0), view("y", "/", 0), view("z", "/", 0)})
		rewrites, recorded := r.spy.Ran("mvcc.events/delete/events"), r.spy.Ran("profile.erase/record")
		r.spy.Once("mvcc.events/delete/events", func(context.Context, *clickhouse.Statement) error {
			erase("y")
			erase("z")
			await("profile.erase/record", recorded+3)
			for strings.Contains(r.post("/events/query", object{"range": "all"}).Body, `"distinct_id":"z"`) {
				time.Sleep(time.Millisecond) // They are hidden while this rewrite still holds theirs up.
			}
			r.post("/events", []sent{view("x", "/again", 3), view("y", "/again", 3)})
			return nil
		})
		erase("x")
		running.Wait()
		r.same("rewrites", 2, r.spy.Ran("mvcc.events/delete/events")-rewrites)
		r.tend()
		for _, id := range []string{"x", "y"} {
			r.get(pathOf(id), `"first_seen":"2026-03-04T12:00:00Z"`)
		}
		r.call(http.MethodGet, pathOf("z"), nil).Want(http.StatusNotFound)
	})

	t.Run("a read whose buckets are deleted under it runs again", func(t *testing.T) {
		r.t, r.Server = t, r.For(t)
		r.post("/web/breakdown", pages(`,"warm":true`), `"total":{"views":7}`)
		r.spy.Once("web.breakdown/precompute", func(context.Context, *clickhouse.Statement) error {
			erase("cy")
			running.Wait()
			return nil
		})
		r.post("/web/breakdown", pages(`,"cache":false`), `"total":{"views":6}`)
	})
}
