package elastic_test

import (
	"flag"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

var full = flag.Bool("full", false, "search a whole year of daily indexes")

func wantCost(t *testing.T, reply apptest.Reply, tier string, maxRows int) {
	t.Helper()
	rows, err := strconv.Atoi(reply.Header.Get("X-Griddle-Rows-Read"))
	if err != nil || rows > maxRows || reply.Header.Get("X-Griddle-Tier") != tier || reply.Header.Get("X-Griddle-Statements") != "1" {
		t.Errorf("want one statement on the %s tier that reads at most %d rows: %v", tier, maxRows, reply.Header)
	}
}

var march = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func TestAPatternOverDailyIndexesIsOneStatement(t *testing.T) {
	c := newCluster(t)
	// More than the 100 partitions that the engine takes in one insert by default.
	days := 101
	if *full {
		days = 365
	}
	var body strings.Builder
	for day := range days {
		at := march.AddDate(0, 0, day).Format(time.DateOnly)
		fmt.Fprintf(&body, "{\"index\":{\"_index\":\"logs-%s\"}}\n{\"@timestamp\":%q,\"n\":2}\n", at, at)
	}
	c.do("POST /_bulk", body.String()).Want(200, `"errors":false`)
	const sum = `{"size":0,"aggs":{"n":{"sum":{"field":"n"}}}}`
	wantCost(t, c.do("POST /logs-*/_search", sum).Want(200, fmt.Sprintf(`"n":{"value":%d.0`, 2*days)), "raw", days)
	c.do("DELETE /logs-2026-03-01", "").Want(200)
	c.do("POST /logs-*,-logs-2026-04-*/_search", sum).Want(200, fmt.Sprintf(`"n":{"value":%d.0`, 2*(days-31)))
}

func TestARollupServesADateHistogramWithTerms(t *testing.T) {
	c := newCluster(t)
	const lines = 6000
	var body strings.Builder
	for line := range lines {
		fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n{\"@timestamp\":%q,\"n\":1,\"service\":%s}\n",
			line, march.Add(time.Duration(line)*20*time.Second).Format(time.RFC3339), []string{`"a"`, `"b"`, "null"}[line%3])
	}
	c.do("POST /logs/_bulk", body.String()).Want(200, `"errors":false`)
	const chart = `{"size":0,"aggs":{"days":{"date_histogram":{"field":"@timestamp","calendar_interval":"1d"},
		"aggs":{"services":{"terms":{"field":"service.keyword"},"aggs":{"n":{"sum":{"field":"n"}}}}}}}}`
	const search = "POST /logs/_search?request_cache=false&filter_path=aggregations"
	raw := c.do(search, chart).Want(200, `"key":"a","doc_count":1440`)

	c.Call(c.AdminKey, http.MethodPost, "/v1/rollups", `{"project":"shop","source":"logs","field":"service.keyword"}`).Want(202)
	for !strings.Contains(c.Call(c.AdminKey, http.MethodGet, "/v1/rollups?project=shop&source=logs", nil).Want(200).Body, `"ready":true`) {
		time.Sleep(10 * time.Millisecond)
	}
	wantCost(t, c.do(search, chart).Want(200, raw.Body), "rollup", lines/20)

	c.do("PUT /logs/_doc/0", `{"@timestamp":"2026-03-01","n":5,"service":"b"}`).Want(200)
	c.do(search, chart).Want(200, `"key":"a","doc_count":1439`, `"key":"b","doc_count":1441,"n":{"value":1445`)
}

func TestBothDoorsGiveOnePercentile(t *testing.T) {
	c := newCluster(t)
	var body strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&body, "{\"index\":{}}\n{\"time\":\"2026-03-01\",\"n\":%d}\n", n)
	}
	c.do("POST /logs/_bulk", body.String()).Want(200, `"errors":false`)
	c.do("POST /logs/_search", `{"aggs":{"p":{"percentiles":{"field":"n","percents":[0.7]}}}}`).Want(200, `{"0.7":7.0}`)
	c.project.Call(http.MethodPost, "/query", `{"source":"logs","range":"all","measures":[{"op":"percentile","field":"n","percentile":0.7}]}`).Want(200, `{"p0.7_n":7}`)
}

func TestAProjectsOwnDataAppearsAsIndexes(t *testing.T) {
	c := newCluster(t)
	c.project.Call(http.MethodPost, "/events", `[
		{"id":"e1","event":"$pageview","distinct_id":"u","timestamp":"2026-03-01T10:00:00Z","properties":{"$current_url":"https://shop.example/a"}},
		{"id":"e2","event":"signup","distinct_id":"u","timestamp":"2026-03-01T10:00:30Z","properties":{"plan":"pro"}}]`).Want(200, `"accepted":2`)
	c.project.Call(http.MethodPost, "/usage", `[{"id":"r","tenant":"acme","metric":"calls","value":3,"time":"2026-03-01T10:00:00Z"}]`).Want(200, `"accepted":1`)

	c.do("POST /events/_search", `{"query":{"term":{"properties.plan":"pro"}}}`).Want(200, `"total":{"value":1,`, `"_id":"e2"`, `"event":"signup"`)
	c.do("POST /sessions/_search", `{"query":{"range":{"duration_ms":{"gte":30000}}},"aggs":{"p":{"terms":{"field":"entry_page"}}}}`).
		Want(200, `"key":"/a","doc_count":1`, `"@timestamp":"2026-03-01T10:00:00.000Z"`, `"bounced":false`)
	c.do("POST /usage/_search", `{"aggs":{"v":{"sum":{"field":"value"}}}}`).Want(200, `"v":{"value":3`, `"tenant":"acme"`)
	c.do("POST /events/_search", `{"query":{"term":{"event":"none"}},"aggs":{"i":{"terms":{"field":"_index"}}}}`).Want(200, `"buckets":[]`)
	c.do("POST /events/_search", `{"aggs":{"d":{"cardinality":{"field":"properties.plan"}},"n":{"value_count":{"field":"properties.plan"}}}}`).
		Want(200, `"d":{"value":1}`, `"n":{"value":1}`)
	c.do("POST /usage/_count", `{"query":{"exists":{"field":"dimensions.user"}}}`).Want(200, `"count":0`)
	c.project.Call(http.MethodPatch, "/settings", `{"path_rules":[{"pattern":"^/a$","replacement":"/b"}]}`).Want(200)
	c.do("POST /events/_count", `{"query":{"term":{"page":"/b"}}}`).Want(200, `"count":1`)
	c.do("GET /_count", "").Want(200, `"count":0`)
	c.as(c.NewProject("other").Keys.Read, "GET /events/_count", "").Want(200, `"count":0`)
}

func TestAPhraseThatRepeatsAWordNeedsItTwice(t *testing.T) {
	c := newCluster(t)
	for _, text := range []string{"very good", "very very good", "very much very good", "very good but not that very"} {
		c.do("POST /notes/_doc", `{"text":"`+text+`"}`).Want(201)
	}
	for slop, count := range []int{1, 2} {
		c.do("POST /notes/_count", fmt.Sprintf(`{"query":{"match_phrase":{"text":{"query":"very very good","slop":%d}}}}`, slop)).
			Want(200, fmt.Sprintf(`"count":%d`, count))
	}
}
