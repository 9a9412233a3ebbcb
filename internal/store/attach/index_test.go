package attach_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestSearch(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, kind String, n UInt64, id UInt64, tags Array(String), m Map(String, String), `_source` UInt8) ENGINE = MergeTree ORDER BY ts",
		"INSERT INTO t VALUES (START, 'a', 1, 18446744073709551615, ['x', 'y'], {'k': 'v'}, 0), (START + 86400, 'b', 2, 5, [], {}, 0)")
	r.attach("t")
	es := func(method, path, body string) apptest.Reply {
		t.Helper()
		return r.Call(r.project.Keys.Secret, method, "/es/t"+path, r.expand(body))
	}
	es(http.MethodGet, "/_mapping", "").Want(http.StatusOK, `"kind":{"type":"keyword"}`, `"ts":{"type":"date"}`)
	es(http.MethodPost, "/_search", `{"query":{"term":{"m.k":"v"}}}`).Want(http.StatusOK, `"id":18446744073709551615`, `"tags":["x","y"]`, `"value":1,`)
	es(http.MethodPost, "/_search", `{"size":0,"aggs":{"ids":{"terms":{"field":"id.keyword"}}}}`).Want(http.StatusOK, `"key":"18446744073709551615"`)
	es(http.MethodPost, "/_search", `{"size":0,"aggs":{"ids":{"terms":{"field":"id"}}}}`).Want(http.StatusBadRequest, "id.keyword")
	es(http.MethodPost, "/_search", `{"size":0,"query":{"range":{"ts":{"gte":"DAY1"}}},"aggs":{"id":{"max":{"field":"id"}}}}`).Want(http.StatusOK, `"id":{"value":5`)
	es(http.MethodPost, "/_doc", `{"kind":"c"}`).Want(http.StatusForbidden, "read-only")

	const totals = `{"size":0,"query":{"range":{"ts":{"gte":"DAY0","lt":"DAY6"}}},"aggs":{"n":{"sum":{"field":"n"}},"kinds":{"terms":{"field":"kind"}}}}`
	es(http.MethodPost, "/_search", totals).Want(http.StatusOK, `"n":{"value":3`)
	r.Ladder.Queue.Drain(t.Context())
	r.exec("INSERT INTO t (ts, n) VALUES (START, 10)")
	merged := r.spy.Ran("/precompute")
	if es(http.MethodPost, "/_search", totals).Want(http.StatusOK, `"n":{"value":13`); r.spy.Ran("/precompute") == merged {
		t.Error("the search used no bucket")
	}

	r.Call(r.AdminKey, http.MethodDelete, r.project.Path+"/attached/t", nil).Want(http.StatusNoContent)
	es(http.MethodPost, "/_search", totals).Want(http.StatusNotFound)
}
