package tune_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/tune"
)

func TestRollupsComeAndGoButNotAPersons(t *testing.T) {
	t.Parallel()
	r := newRig(t, schematest.New(t))
	p := r.NewProject("shop")
	writeUsage(p)
	r.Call(r.AdminKey, http.MethodPost, "/v1/rollups", fields{"field": "zone"}).Want(http.StatusAccepted)
	r.Call(r.AdminKey, http.MethodPost, "/v1/rollups", fields{"field": "tier"}).Want(http.StatusAccepted)
	r.Call(r.AdminKey, http.MethodDelete, "/v1/rollups?field=tier", nil).Want(http.StatusNoContent)

	byRegion, _ := r.often(p, usageBy("region"))
	byRequest, _ := r.often(p, usageBy("request"))
	r.often(p, usageBy("tier"))
	r.finds(p.Keys.Read, "missing-rollup usage", "hot-json-path usage", "hot-json-path usage")
	// A request id has too many values for a rollup, and a person has dropped the one on tier.
	r.applies(tune.Options{}, "added rollup usage region", "added column usage request", "added column usage tier")
	r.applies(tune.Options{})
	r.finds(p.Keys.Read)
	if got, meta := r.answer(p, usageBy("region")); got != byRegion || meta.Tier != source.Rollup || meta.RowsRead > rows/10 {
		t.Errorf("by region: %s from %+v, not %s", got, meta, byRegion)
	}
	// The engine does not count the rest of a map as read, so only the SQL shows the difference.
	if got, meta := r.answer(p, usageBy("request").with("explain", true)); got != byRequest || !strings.Contains(meta.SQL[0].Text, "hot_request") {
		t.Errorf("by request: %s from %s, not %s", got, meta.SQL[0].Text, byRequest)
	}

	r.pass(8 * day)
	r.answer(p, usageBy("request"))
	r.pass(6 * day)
	r.applies(tune.Options{}, "retired rollup usage region", "retired column usage tier")
	r.equal("the columns", r.made(), "hot_request", "hot_tier", "key_of_rollup_region", "key_of_rollup_zone")
	r.pass(11 * time.Minute)
	r.applies(tune.Options{Budget: new(uint64)}, "dropped rollup usage region", "dropped column usage tier", "retired column usage request")
	r.equal("the columns", r.made(), "hot_request", "key_of_rollup_zone")
	if got, _ := r.answer(p, usageBy("region")); got != byRegion {
		t.Errorf("by region: %s, not %s", got, byRegion)
	}
	r.Call(r.AdminKey, http.MethodGet, "/v1/rollups", nil).Want(http.StatusOK, `"zone"`, `"country"`, `"sdk"`)
}

func TestAnIndexGetsARollup(t *testing.T) {
	t.Parallel()
	r := newRig(t, schematest.New(t))
	p := r.NewProject("shop")
	var bulk strings.Builder
	for i := range 3 * rows {
		fmt.Fprintf(&bulk, "{\"index\":{\"_index\":\"logs-%d\"}}\n{\"@timestamp\":%q,\"level\":\"l%d\",\"host\":\"h%d\"}\n",
			i%2, start.Add(time.Duration(i)*10*time.Second).Format(time.RFC3339), i%3, i%2)
	}
	r.Call(p.Keys.Secret, http.MethodPost, "/es/_bulk", bulk.String(), "Content-Type", "application/x-ndjson").Want(http.StatusOK, `"errors":false`)
	r.Call(r.AdminKey, http.MethodPost, "/v1/rollups", fields{"project": "shop", "source": "logs-*", "field": "host.keyword"}).Want(http.StatusAccepted)
	search := func() {
		r.Call(p.Keys.Read, http.MethodPost, "/es/logs-*/_search", `{"size":0,"aggs":{"levels":{"terms":{"field":"level.keyword"}}}}`).
			Want(http.StatusOK, `{"key":"l0","doc_count":4000}`)
	}
	for range 3 {
		search()
	}
	r.finds(p.Keys.Read, "missing-rollup shop/logs-1")
	r.applies(tune.Options{}, "added rollup shop/logs-1 level.keyword")
	if _, meta := r.answer(p, ask("/query", fields{"source": "logs-0", "group_by": []fields{{"field": "level.keyword"}}})); meta.Tier != source.Rollup {
		t.Errorf("the rollup does not serve: %+v", meta)
	}

	r.pass(8 * day)
	search()
	r.pass(6 * day)
	r.applies(tune.Options{})
	if fix := r.finds(p.Keys.Read, "unused-rollup shop/logs-1")[0].Fix; !strings.HasSuffix(fix, "\ngriddle rollup drop --source logs-1 --project shop host.keyword") {
		t.Errorf("the fix is %q", fix)
	}
	r.Call(r.AdminKey, http.MethodDelete, p.Path, nil).Want(http.StatusNoContent)
	r.equal("what is remembered of the project", r.texts("SELECT field FROM tuning"))
}
