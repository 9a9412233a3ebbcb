package tune_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestFindingsAreAProjectsOwnAndRanked(t *testing.T) {
	t.Parallel()
	r := newRig(t, schematest.New(t))
	shop, rival := r.NewProject("shop"), r.NewProject("rival")
	writeViews(shop, mixed)
	r.finds(r.AdminKey)

	dense := ask("/web/overview", fields{"filters": is("page", "/3")})
	r.often(shop, dense.with("precompute", false))
	r.often(shop, ask("/web/overview", fields{"precompute": false}))
	finding := r.finds(shop.Keys.Read, "dense-filter project shop")[0]
	if !strings.HasSuffix(finding.Query, "filtered by page") || strings.Contains(fmt.Sprint(finding), "/3") || !strings.Contains(finding.Fix, `"precompute": false`) {
		t.Errorf("the finding is %+v", finding)
	}
	shop.Call(http.MethodGet, "/doctor?show_literals=true", nil).Want(http.StatusOK, "where page is /3")
	r.pass(time.Second)
	r.answer(shop, dense.with("warm", true))
	r.finds(shop.Keys.Read)

	// Entries of known cost stand in for reads, whose times would vary.
	for field, elapsed := range map[string]time.Duration{"property:plan": time.Second, "property:order": time.Minute, "property:filler": time.Hour} {
		entry := requestlog.Entry{Project: shop.ID, Kind: requestlog.Read, Tier: source.NoJoin, Elapsed: elapsed, Stats: clickhouse.Stats{RowsRead: rows, BytesRead: 500 * rows}}
		entry.AddUses([]source.Use{{Kind: source.Extracted, Table: "events", Field: field}})
		for range 3 {
			r.Requests.Record(entry)
		}
	}
	ranked := r.finds(shop.Keys.Read, "hot-json-path events", "hot-json-path events", "hot-json-path events")
	for i, name := range []string{"filler", "order", "plan"} {
		if !strings.Contains(ranked[i].Evidence, `3 reads took "property:`+name) {
			t.Errorf("finding %d is not about %s: %s", i, name, ranked[i].Evidence)
		}
	}

	// Asking for another's property shows nothing of its rows.
	write(rival, "/events", func(_ int, at time.Time) fields {
		return fields{"event": "$pageview", "distinct_id": "u", "timestamp": at}
	})
	r.often(rival, ask("/web/breakdown", fields{"by": "property:plan"}))
	r.finds(rival.Keys.Secret)
	r.Call(shop.Keys.Secret, http.MethodPost, "/v1/doctor/apply", "{}").Want(http.StatusForbidden)

	// A server with autotune acts on the same log unasked.
	apptest.On(t, r.DB, func(config *app.Config) { config.Autotune.Every = 50 * time.Millisecond })
	for deadline := time.Now().Add(time.Minute); len(r.made()) < 3 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	r.equal("the columns", r.made(), "hot_filler", "hot_order", "hot_plan")
}

func TestAnAttachedTableGetsOnlyAdvice(t *testing.T) {
	t.Parallel()
	server := chtest.NewServer(t)
	db, _ := server.NewDatabase(t)
	_, theirs := server.NewDatabase(t)
	r, table := newRig(t, db), theirs+".hits"
	r.exec(`CREATE TABLE ` + table + ` ENGINE = MergeTree ORDER BY at AS
		SELECT toDateTime('2026-03-02', 'UTC') + number * 10 AS at, toString(number % 3) AS region,
			CAST(map(if(number % 2, 'it''s', 'other'), toString(number % 5)), 'Map(String, LowCardinality(String))') AS labels
		FROM numbers(12000)`)
	p := r.NewProject("shop")
	r.Call(r.AdminKey, http.MethodPost, p.Path+"/attached", fields{"table": table, "time": "at", "name": "hits"}).Want(http.StatusCreated)
	by := func(field string) question {
		return ask("/query", fields{"source": "hits", "precompute": false, "group_by": []fields{{"field": field}}})
	}
	r.often(p, by("region"))
	want, _ := r.often(p, by("labels.it's"))

	definition := r.texts("SHOW CREATE TABLE " + table)
	r.applies(tune.Options{})
	r.equal("the table", r.texts("SHOW CREATE TABLE "+table), definition...)

	for _, finding := range r.finds(p.Keys.Read, "hot-json-path "+table, "missing-rollup "+table) {
		if finding.Rule == "missing-rollup" {
			if !strings.HasSuffix(finding.Fix, "\ngriddle rollup add --source hits --project shop region") {
				t.Errorf("the fix is %q", finding.Fix)
			}
			continue
		}
		for _, statement := range strings.Split(finding.Fix, ";\n")[:2] {
			r.exec(statement)
		}
	}
	if got, _ := r.answer(p, by("labels_it's")); got != want {
		t.Errorf("the advised column gives %s, not %s", got, want)
	}
	r.finds(p.Keys.Read, "missing-rollup "+table)
}
