package search_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func wantCost(t *testing.T, reply apptest.Reply, tier string, statements, rows int) {
	t.Helper()
	header := reply.Want(http.StatusOK).Header
	got := fmt.Sprint(header.Get("X-Griddle-Tier"), " ", header.Get("X-Griddle-Statements"), " ", header.Get("X-Griddle-Rows-Read"))
	if want := fmt.Sprint(tier, " ", statements, " ", rows); got != want {
		t.Errorf("tier, statements and rows read are %s, want %s", got, want)
	}
}

func TestOneScan(t *testing.T) {
	const lines = 67_000
	var documents strings.Builder
	for i := range lines {
		fmt.Fprintf(&documents, `{"index":{}}`+"\n"+`{"@timestamp":%d,"service":"s%d","module":"m%d","category":"c%d","requests":%d,"ms":%d}`+"\n",
			1_760_000_000_000+i*5000, i%23, i%7, i%5, i%11, i)
	}
	logs := newCluster(t)
	logs.load("logs", `{"mappings":{"properties":{"@timestamp":{"type":"date"},"service":{"type":"keyword"},"module":{"type":"keyword"},"category":{"type":"keyword"}}}}`, documents.String())

	const (
		requests = `"requests":{"sum":{"field":"requests"}}`
		red      = requests + `,"p99":{"percentiles":{"field":"ms","percents":[99]}},"modules":{"cardinality":{"field":"module"}}`
	)
	services := func(size int, below string) string {
		return `"services":{"terms":{"field":"service","size":` + strconv.Itoa(size) + `,"order":{"requests":"desc"}},"aggs":{` + below + `}}`
	}
	for name, aggs := range map[string]string{
		"a top ten and the rest":        services(10, requests) + `,` + requests + `,"listed":{"sum_bucket":{"buckets_path":"services>requests"}}`,
		"by day with p99 at each level": services(10, red+`,"days":{"date_histogram":{"field":"@timestamp","calendar_interval":"1d"},"aggs":{`+red+`}}`) + `,` + red,
		"three ranked levels": services(200, requests+`,"modules":{"terms":{"field":"module","size":5,"order":{"requests":"desc"}},"aggs":{`+
			requests+`,"categories":{"terms":{"field":"category","size":3}}}}`),
		"filters beside terms": services(10, requests) + `,"slow":{"filter":{"range":{"ms":{"gte":9}}},"aggs":{` + red + `}},` +
			`"bands":{"range":{"field":"ms","ranges":[{"to":5},{"from":5}]},"aggs":{` + requests + `}}`,
	} {
		t.Run(name, func(t *testing.T) {
			body := `{"size":0,"track_total_hits":true,"aggs":{` + aggs + `}}`
			scanned := logs.post("/logs/_search", body)
			wantCost(t, scanned, "raw", 1, lines)
			wantAt(t, scanned, "hits.total.value", strconv.Itoa(lines))
			cached := logs.post("/logs/_search", body)
			wantCost(t, cached, "cache", 0, 0)
			wantAt(t, cached, "aggregations", gjson.Get(scanned.Body, "aggregations").Raw)
		})
	}

	t.Run("a range on the time is the window", func(t *testing.T) {
		reply := logs.post("/logs/_search", `{"size":0,"profile":true,"query":{"range":{"@timestamp":{"gt":1760000000000,"lte":1760000010000}}}}`)
		wantAt(t, reply, "hits.total.value", "2", "profile.griddle.sql.#", "1", "profile.griddle.segments.0.from", `"2025-10-09T08:53:20.001Z"`)
		if read := gjson.Get(reply.Body, "profile.griddle.rows_read").Int(); read > lines/2 {
			t.Errorf("read %d of %d rows", read, lines)
		}
	})

	t.Run("too many buckets in the data", func(t *testing.T) {
		for _, aggs := range []string{
			`"a":{"histogram":{"field":"ms","interval":1,"min_doc_count":1}}`,
			`"a":{"terms":{"field":"ms","size":100000}}`,
			services(23, requests+`,"a":{"date_histogram":{"field":"@timestamp","fixed_interval":"1s","min_doc_count":1}}`),
		} {
			logs.post("/logs/_search", `{"size":0,"aggs":{`+aggs+`}}`).Want(http.StatusBadRequest, "too_many_buckets_exception")
		}
	})

	t.Run("partitions hold each term once", func(t *testing.T) {
		seen := map[string]int{}
		for part := range 3 {
			reply := logs.post("/logs/_search", fmt.Sprintf(`{"size":0,"aggs":{"a":{"terms":{"field":"service","size":30,"include":{"partition":%d,"num_partitions":3}}}}}`, part))
			for _, key := range gjson.Get(reply.Body, "aggregations.a.buckets.#.key").Array() {
				seen[key.Str]++
			}
		}
		if len(seen) != 23 || slices.Max(slices.Collect(maps.Values(seen))) > 1 {
			t.Errorf("the partitions hold %v", seen)
		}
	})
}
