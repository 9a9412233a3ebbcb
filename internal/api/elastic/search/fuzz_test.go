package search_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// fuzzRoute holds that no body is the server's fault, be it a panic or SQL that the engine refuses.
func fuzzRoute(f *testing.F, path string, seeds ...string) {
	server := apptest.New(f)
	key := server.NewProject("search").Keys.Secret
	cluster{server, key}.load("shop", read(f, "shop.mapping.json"), read(f, "shop.ndjson"))
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if reply := (cluster{server.For(t), key}).post(path, body); reply.Status >= http.StatusInternalServerError {
			t.Errorf("%q got %d %s", body, reply.Status, reply.Body)
		}
	})
}

func FuzzSearch(f *testing.F) {
	fuzzRoute(f, "/shop/_search",
		`{"query":{"bool":{"should":[{"range":{"n":{"gte":"1e99"}}},{"query_string":{"query":"n:[1 TO *] OR -(a b*)"}}],"minimum_should_match":"-50%"}},"sort":[{"n":"desc"}],"search_after":[3]}`,
		`{"size":0,"aggs":{"a":{"histogram":{"field":"n","interval":0.5},"aggs":{"s":{"sum":{"script":"if (doc['n'].value > 1) { return 2 } else { return 1 / 0 }"}},"d":{"derivative":{"buckets_path":"s"}}}}}}`,
		`{"size":0,"aggs":{"t":{"terms":{"field":"n","order":{"p.50":"asc"}},"aggs":{"p":{"percentiles":{"field":"n","percents":[50]}},"b":{"bucket_script":{"buckets_path":{"c":"_count"},"script":"params.c % 2"}}}}}}`)
}

func FuzzBulk(f *testing.F) {
	fuzzRoute(f, "/shop/_bulk",
		"{\"index\":{\"_id\":\"\\u0000\"}}\n{\"n\":\"1\",\"a.b\":[{\"c\":[1,null,2.5]}],\"t\":\"2026-03-01\"}\n",
		"{\"update\":{\"_id\":\"1\"}}\r\n{\"doc\":{\"n\":1e400}}\r\n{\"delete\":{\"_id\":\"1\"}}",
		"{\"create\":{}}\n{\"\":{\"..\":1}}\n")
}
