package search_test

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// TestGrafana sends requests of the shapes that Grafana's Elasticsearch data source builds.
func TestGrafana(t *testing.T) {
	shop := newShop(t)
	const (
		bounds    = `"gte":1761350400000,"lte":1761523199999,"format":"epoch_millis"` // 25 and 26 October
		histogram = `"date_histogram":{"field":"@timestamp","fixed_interval":"86400000ms","min_doc_count":0,"format":"epoch_millis",` +
			`"extended_bounds":{"min":1761350400000,"max":1761523199999}}`
		documents = `"docvalue_fields":["@timestamp"],"script_fields":{},"fields":[{"field":"@timestamp","format":"strict_date_optional_time_nanos"}]`
	)
	ask := func(lucene, rest string) apptest.Reply {
		return shop.post("/_msearch?max_concurrent_shard_requests=5", fmt.Sprintf(
			`{"ignore_unavailable":true,"index":"shop","search_type":"query_then_fetch"}`+"\n"+
				`{"query":{"bool":{"filter":[{"range":{"@timestamp":{%s}}},{"query_string":{"analyze_wildcard":true,"query":%q}}]}},%s}`+"\n", bounds, lucene, rest))
	}
	sorted := func(order string) string {
		return fmt.Sprintf(`"sort":{"@timestamp":{"order":%q,"unmapped_type":"boolean"},"_doc":{"order":%[1]q}},`, order) + documents
	}

	metrics := ask("*", `"size":0,"aggs":{"3":{"terms":{"field":"item","size":1,"order":{"4[95.0]":"asc"},"min_doc_count":1},"aggs":{`+
		`"4":{"percentiles":{"field":"n","percents":["95"]}},"2":{`+histogram+`,"aggs":{"1":{"avg":{"field":"price","script":"_value * 100"}},`+
		`"5":{"derivative":{"buckets_path":"1"}},"6":{"top_metrics":{"metrics":[{"field":"price"}],"size":1,"sort":[{"@timestamp":"desc"}]}}}}}}}`)
	const series = "responses.0.aggregations.3.buckets.0.2.buckets.#."
	wantAt(t, metrics, series+"1.value", "[150,250]", series+"5.value", "[100]", series+"6.top.0.metrics.price", "[1.5,2.5]")

	logs := ask("fox", `"size":500,`+sorted("desc")+`,"aggs":{"1":{`+histogram+`}},`+
		`"highlight":{"fields":{"*":{}},"fragment_size":2147483647,"pre_tags":["@HIGHLIGHT@"],"post_tags":["@/HIGHLIGHT@"]}`)
	wantAt(t, logs, "responses.0.hits.hits.#._id", `["d2","d1"]`, "responses.0.aggregations.1.buckets.#.doc_count", "[1,1]",
		"responses.0.hits.hits.0.highlight", `{"note":["The @HIGHLIGHT@fox@/HIGHLIGHT@ is quick"]}`,
		"responses.0.hits.hits.0.fields", `{"@timestamp":["2025-10-26T00:30:00.000Z"]}`)

	line := `,"search_after":` + gjson.Get(logs.Body, "responses.0.hits.hits.0.sort").Raw
	wantAt(t, ask("*", `"size":10,`+sorted("asc")+line), "responses.0.hits.hits.#._id", `["d3","d4"]`)
	wantAt(t, ask("*", `"size":10,`+sorted("desc")+line), "responses.0.hits.hits.#._id", `["d1"]`)

	wantAt(t, ask("item:bread", `"size":500,`+sorted("desc")), "responses.0.hits.hits.#._source.price", `[-3]`)
	wantAt(t, ask("paid:true", `"size":0,"aggs":{"1":{"terms":{"field":"tags","size":500,"order":{"_key":"asc"}}}}`),
		"responses.0.aggregations.1.buckets.#.key", `["fruit","red"]`)

	annotations := shop.post("/_msearch", `{"index":["shop"],"ignore_unavailable":true,"search_type":"query_then_fetch"}`+"\n"+
		`{"size":10000,"query":{"bool":{"filter":[{"bool":{"minimum_should_match":1,"should":[`+
		`{"range":{"@timestamp":{"from":1764547200000,"to":1767225600000,"format":"epoch_millis"}}},`+
		`{"range":{"shipped":{"from":1764547200000,"to":1767225600000,"format":"epoch_millis"}}}]}},{"query_string":{"query":"*"}}]}}}`+"\n")
	wantAt(t, annotations, "responses.0.hits.hits.#._id", `["d3","d7"]`)
}
