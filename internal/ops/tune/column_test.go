package tune_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// awkward is a property's name that has to stay text in DDL.
const awkward = "it's `a` \"b\"\\ {p1:String}\n\t\x00--; é"

// mixed gives each kind of value that JSON has, and none.
func mixed(i int) fields {
	values := []any{"pro", "free", "", 7, 1.50, true, nil, []int{1}, fields{"a": "b"}, "é\"\\\n"}
	properties := fields{"order": fmt.Sprint(i)}
	if i%11 < len(values) {
		properties["plan"], properties[awkward] = values[i%11], values[i%7]
	}
	return properties
}

func TestHotPropertiesKeepEveryAnswer(t *testing.T) {
	t.Parallel()
	db := schematest.New(t)
	r := newRig(t, db)
	p := r.NewProject("shop")
	writeViews(p, mixed)
	p.Call(http.MethodPost, "/goals", fields{"name": "Pro", "event": "$pageview", "filters": is("property:plan", "pro")}).Want(http.StatusCreated)

	filtered := ask("/web/overview", fields{"filters": is("property:plan", "pro", "7")})
	byAwkward := ask("/web/breakdown", fields{"by": "property:" + awkward})
	sums := ask("/query", fields{"source": "events", "group_by": []fields{{"field": "property:plan"}}, "measures": []fields{
		{"op": "sum", "field": "property:order"}, {"op": "mean", "field": "property:plan"}, {"op": "distinct", "field": "property:" + awkward},
	}})
	r.answer(p, byAwkward.with("warm", true))
	questions := []question{
		filtered.with("tier", "session_set"), filtered.with("tier", "no_join"), filtered.with("tier", "full_join"),
		byAwkward.with("tier", "precompute"), byAwkward.with("tier", "no_join"), byAwkward.with("tier", "full_join"),
		ask("/web/goals", nil), ask("/web/breakdown", fields{"by": "property:order"}), sums, sums.with("warm", true),
	}
	observe := func(r *rig) (all []string) {
		for _, q := range questions {
			answer, _ := r.answer(p, q)
			all = append(all, fmt.Sprint(q, answer))
		}
		return append(all, r.Call(r.AdminKey, http.MethodGet, p.Path+"/export", nil).Want(http.StatusOK).Body)
	}
	want := observe(r)
	_, before := r.answer(p, filtered.with("cache", true))

	// With merges stopped the columns exist, and no old part has them.
	r.exec("SYSTEM STOP MERGES events")
	r.interruptAtFirstBackfill()
	// These are as a crash would leave them, before their backfills began.
	for _, name := range []string{"plan", "order", awkward} {
		if err := r.Columns.Add(t.Context(), visit.Properties, "property:"+name, name != "order"); err != nil {
			t.Fatal(err)
		}
	}
	r.equal("during the backfill", observe(r), want...)
	r.exec("SYSTEM START MERGES events")
	if _, err := r.Tuner.Apply(t.Context(), tune.Options{}); err != nil {
		t.Fatal(err)
	}
	r.equal("the columns of old parts", r.texts(`SELECT DISTINCT column FROM system.parts_columns
		WHERE database = currentDatabase() AND active AND startsWith(column, 'hot')`), "hot_plan", "hot_order", fmt.Sprintf("hothex_%x", awkward))
	if _, meta := r.answer(p, filtered.with("cache", true)); meta.Tier != source.Cache {
		t.Errorf("the cached answer was lost: %+v", meta)
	}
	if _, after := r.answer(p, filtered); after.BytesRead*5 > before.BytesRead {
		t.Errorf("the filter read %d bytes before and %d after", before.BytesRead, after.BytesRead)
	}

	// The engine reads the table's definition from disk again, and so does a new server.
	r.exec("DETACH TABLE events SYNC")
	r.exec("ATTACH TABLE events")
	restarted := newRig(t, db)
	r.equal("after a restart", observe(restarted), want...)

	// New rows fill the columns, and new buckets are built from them.
	twin := restarted.NewProject("twin")
	writeViews(twin, mixed)
	old, _ := restarted.answer(p, byAwkward)
	if fresh, meta := restarted.answer(twin, byAwkward.with("warm", true)); fresh != old || meta.Tier != source.Precompute {
		t.Errorf("rows that came after the columns give %s from %s, not %s", fresh, meta.Tier, old)
	}
}

// interruptAtFirstBackfill hangs up on a run while it waits.
func (r *rig) interruptAtFirstBackfill() {
	const pending = "SELECT command FROM system.mutations WHERE database = currentDatabase() AND NOT is_done"
	ctx, hangUp := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := r.Tuner.Apply(ctx, tune.Options{})
		done <- err
	}()
	for len(r.texts(pending)) == 0 {
		select {
		case err := <-done:
			r.t.Fatalf("the run ended with no backfill: %v", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
	r.Call(r.AdminKey, http.MethodPost, "/v1/doctor/apply", "{}").Want(http.StatusConflict, "already")
	hangUp()
	<-done
}

// This one runs on a ClickHouse server.
func TestAColumnComesWithinTheBudgetAndGoesOutOfUse(t *testing.T) {
	t.Parallel()
	db, _ := chtest.NewServer(t).NewDatabase(t)
	r := newRig(t, db)
	p := r.NewProject("shop")
	writeViews(p, mixed)
	const column = " column events property:" + awkward
	hot, other := ask("/web/breakdown", fields{"by": "property:" + awkward}), ask("/web/breakdown", fields{"by": "page"})
	r.often(p, hot.with("by", "property:never_sent"))
	r.answer(p, hot)
	r.applies(tune.Options{})

	want, _ := r.often(p, hot)
	r.applies(tune.Options{Budget: new(uint64)}, "skipped"+column)
	rebuilding := r.Tuner.Rebuilding
	r.Tuner.Rebuilding = func(context.Context, string) bool { return true }
	r.applies(tune.Options{}, "skipped"+column)
	r.Tuner.Rebuilding = rebuilding
	r.applies(tune.Options{DryRun: true}, "added"+column)
	r.equal("the columns", r.made())
	report := r.applies(tune.Options{}, "added"+column)
	if c := report.Changes[0]; c.ReadAfter == 0 || c.ReadBefore < 20*c.ReadAfter || report.Before.Tuned != 0 || report.After.Tuned != c.Bytes || c.Bytes == 0 {
		t.Errorf("the report is %+v", report)
	}
	inFlight := r.plan("property:" + awkward)

	// It stays while it is young, and while the log cannot tell.
	r.pass(3 * day)
	r.answer(p, other)
	r.pass(3 * day)
	r.applies(tune.Options{})
	r.pass(30 * day)
	r.answer(p, other)
	r.applies(tune.Options{})
	r.pass(6 * day)
	r.finds(p.Keys.Read)
	r.finds(r.AdminKey, "unused-column events")
	r.applies(tune.Options{}, "retired"+column)

	sweep := func() {
		if err := r.Tuner.Sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	sweep()
	if err := inFlight(); err != nil {
		t.Errorf("a read that was planned before the retirement failed: %v", err)
	}
	plannedSince := r.plan("property:" + awkward)
	r.pass(11 * time.Minute)
	sweep()
	r.equal("the columns", r.made())
	if inFlight() == nil || plannedSince() != nil {
		t.Errorf("want only the earlier plan to name the column; they give %v and %v", inFlight(), plannedSince())
	}

	// It comes back with its use, and goes again when the budget is cut.
	if got, _ := r.often(p, hot); got != want {
		t.Errorf("without the column: %s, not %s", got, want)
	}
	r.applies(tune.Options{}, "added"+column)
	r.applies(tune.Options{Budget: new(uint64(10))}, "retired"+column)
	r.pass(11 * time.Minute)
	r.applies(tune.Options{Budget: new(uint64(10))}, "dropped"+column, "skipped"+column)
}

// plan makes the statement for a filter on a field now, and returns what runs it.
func (r *rig) plan(name string) func() error {
	r.t.Helper()
	shop, _ := r.Projects.Get("shop")
	events, err := r.Visits.Open(r.t.Context(), shop)
	if err != nil {
		r.t.Fatal(err)
	}
	q := &query.Query{Window: events.Extent(), Filter: query.Is(query.Field{Name: name}, "pro")}
	q.Metrics = []query.Metric{{Measure: query.Count{}, Grain: visit.Views}}
	plan, err := events.Plan(r.t.Context(), source.Request{Tier: source.NoJoin, Query: q, Windows: []calendar.Window{q.Window}})
	if err != nil {
		r.t.Fatal(err)
	}
	statement := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Fold("count")}, From: plan.Scans[0].From, Where: plan.Scans[0].Where})
	return func() error {
		_, err := r.DB.Query(r.t.Context(), statement, func(clickhouse.Row) error { return nil })
		return err
	}
}
