package tune_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

const day = 24 * time.Hour

var start = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

type fields = map[string]any

// rig is a server that does nothing in the background, and whose clock can be put ahead.
type rig struct {
	*apptest.Server
	t     *testing.T
	ahead atomic.Int64
}

func newRig(t *testing.T, db clickhouse.DB) *rig {
	r := &rig{t: t}
	r.Server = apptest.On(t, db, func(config *app.Config) {
		config.Manual, config.AdminKey = true, "the-admin-key-of-the-tests"
		config.Buckets.Now = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	})
	return r
}

func (r *rig) pass(span time.Duration) { r.ahead.Add(int64(span)) }

func (r *rig) exec(sql string) {
	r.t.Helper()
	if err := r.DB.Exec(r.t.Context(), clickhouse.Statement{SQL: sql}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) texts(sql string) (texts []string) {
	r.t.Helper()
	_, err := r.DB.Query(r.t.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return texts
}

// made lists the columns that the engine computes.
func (r *rig) made() []string {
	return r.texts("SELECT name FROM system.columns WHERE database = currentDatabase() AND default_kind = 'MATERIALIZED' AND table IN ('events', 'usage') ORDER BY name")
}

func (r *rig) equal(what string, got []string, want ...string) {
	r.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		r.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// applies runs the tuner, and wants those changes, each as "added column events property:plan".
func (r *rig) applies(options tune.Options, want ...string) tune.Report {
	r.t.Helper()
	report, err := r.Client(r.AdminKey).Tune(r.t.Context(), options)
	if err != nil {
		r.t.Fatal(err)
	}
	r.equal(fmt.Sprintf("the changes of %+v", report), changesOf(report), want...)
	return report
}

func changesOf(report tune.Report) (changes []string) {
	for _, c := range report.Changes {
		changes = append(changes, fmt.Sprint(c.Action, " ", c.Kind, " ", c.Table, " ", c.Field))
	}
	return changes
}

// finds wants those findings for a key, each as "hot-json-path events".
func (r *rig) finds(key string, want ...string) []doctor.Finding {
	r.t.Helper()
	report, err := r.Client(key).Diagnose(r.t.Context(), "", doctor.Options{})
	if err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for _, finding := range report.Findings {
		got = append(got, finding.Rule+" "+finding.Table)
	}
	r.equal(fmt.Sprintf("the findings of %+v", report), got, want...)
	return report.Findings
}

// question is a read over the first days of March that passes the cache by.
type question struct {
	route string
	body  fields
}

func (q question) with(name string, value any) question {
	body := fields{name: value}
	for name, value := range q.body {
		if _, replaced := body[name]; !replaced {
			body[name] = value
		}
	}
	return question{q.route, body}
}

func ask(route string, body fields) question {
	return question{route, body}.with("from", "2026-03-01").with("to", "2026-03-08").with("cache", false)
}

func is(field string, values ...string) []fields {
	return []fields{{"field": field, "op": "is", "values": values}}
}

// answer gives the reply without its meta, and the meta.
func (r *rig) answer(p *apptest.Project, q question) (string, ladder.Meta) {
	r.t.Helper()
	var reply map[string]json.RawMessage
	r.Call(r.AdminKey, http.MethodPost, p.Path+q.route, q.body).Want(http.StatusOK).Decode(&reply)
	var meta ladder.Meta
	if err := json.Unmarshal(reply["meta"], &meta); err != nil {
		r.t.Fatal(err)
	}
	delete(reply, "meta")
	return fmt.Sprintf("%s", reply), meta
}

// often asks enough for a field to be hot.
func (r *rig) often(p *apptest.Project, q question) (answer string, meta ladder.Meta) {
	r.t.Helper()
	for range 3 {
		answer, meta = r.answer(p, q)
	}
	return answer, meta
}

// rows is how many a test loads: enough for three scans to make a field hot.
const rows = 4000

// write sends rows items, one every 30 seconds from start.
func write(p *apptest.Project, route string, item func(i int, at time.Time) fields) {
	items := make([]fields, rows)
	for i := range items {
		items[i] = item(i, start.Add(time.Duration(i)*30*time.Second))
	}
	p.Call(http.MethodPost, route, items).Want(http.StatusOK, fmt.Sprintf(`"accepted":%d`, rows))
}

func writeViews(p *apptest.Project, properties func(i int) fields) {
	write(p, "/events", func(i int, at time.Time) fields {
		all := properties(i)
		all["$current_url"], all["filler"] = fmt.Sprint("https://shop.example/", i%7), strings.Repeat("x", 300)
		return fields{"event": "$pageview", "distinct_id": fmt.Sprint("u", i/5), "timestamp": at, "properties": all}
	})
}

// writeUsage has a region of 3 values, and a request id that no rollup could fold.
func writeUsage(p *apptest.Project) {
	write(p, "/usage", func(i int, at time.Time) fields {
		return fields{"id": fmt.Sprint(i), "tenant": "acme", "metric": "calls", "value": i, "time": at, "dimensions": fields{
			"region": fmt.Sprint("r", i%3), "zone": fmt.Sprint("z", i%2), "tier": fmt.Sprint("t", i%4), "request": fmt.Sprint(i), "filler": strings.Repeat("x", 100),
		}}
	})
}

func usageBy(dimension string) question {
	return ask("/usage/query", fields{"metric": "calls", "group_by": []string{dimension}})
}
