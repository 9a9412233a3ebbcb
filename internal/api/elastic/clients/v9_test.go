package clients

import (
	"strconv"
	"strings"
	"testing"

	"github.com/elastic/go-elasticsearch/v9"
	"github.com/elastic/go-elasticsearch/v9/esutil"
	"github.com/elastic/go-elasticsearch/v9/typedapi/core/search"
	"github.com/elastic/go-elasticsearch/v9/typedapi/types"
)

func TestElasticsearchV9(t *testing.T) {
	address, key := newProject(t)
	ctx, options := t.Context(), []elasticsearch.Option{elasticsearch.WithAddresses(address), elasticsearch.WithAPIKey(key)}

	plain := must(elasticsearch.New(options...))(t)
	created := must(plain.Indices.Create("logs", plain.Indices.Create.WithBody(strings.NewReader(logsMapping))))(t)
	want(t, created.String(), created.StatusCode, 200)
	indexer := must(esutil.NewBulkIndexer(esutil.BulkIndexerConfig{Client: plain, Index: "logs", FlushBytes: 2000}))(t)
	for number := range lines {
		check(t, indexer.Add(ctx, esutil.BulkIndexerItem{Action: "index", DocumentID: strconv.Itoa(number), Body: line(number)}))
	}
	check(t, indexer.Close(ctx))
	want(t, "indexed", indexer.Stats().NumIndexed, lines)
	searched := must(plain.Search(plain.Search.WithIndex("logs"), plain.Search.WithBody(strings.NewReader(topServices))))(t).String()
	want(t, searched, strings.Contains(searched, `"key":"api","doc_count":60`), true)

	typed := must(elasticsearch.NewTyped(options...))(t)
	want(t, "version", must(typed.Info().Do(ctx))(t).Version.Int, "8.19.0")
	want(t, "health", must(typed.Cluster.Health().Do(ctx))(t).Status.String(), "green")
	want(t, "exists", must(typed.Indices.Exists("none").Do(ctx))(t), false)
	want(t, "result", must(typed.Index("logs").Id("2").Raw(line(0)).Do(ctx))(t).Result.String(), "updated")
	holds(t, `"service":"api","n":0`)(typed.Get("logs", "2").Do(ctx))
	want(t, "result", must(typed.Delete("logs", "5").Do(ctx))(t).Result.String(), "deleted")
	want(t, "count", *must(typed.Cat.Indices().Index("logs").Do(ctx))(t)[0].DocsCount, "89")
	want(t, "type", must(typed.FieldCaps().Index("logs").Fields("service").Do(ctx))(t).Fields["service"]["keyword"].Aggregatable, true)

	found := must(typed.Search().Index("logs").Request(&search.Request{
		Query:        &types.Query{Match: map[string]types.MatchQuery{"message": {Query: "timeout"}}},
		Aggregations: map[string]types.Aggregations{"services": {Terms: &types.TermsAggregation{Field: new("service")}}},
	}).Do(ctx))(t)
	top := found.Aggregations["services"].(*types.StringTermsAggregate).Buckets.([]types.StringTermsBucket)[0]
	want(t, "top service", top.DocCount, 61)
	want(t, "hits", len(found.Hits.Hits), 10)
	wantTyped(t, must(typed.Search().Index("logs").Raw(everyAggregation()).Do(ctx))(t).Aggregations)

	body := strings.NewReader
	holds(t, `"count":89`)(typed.Count().Index("logs").Do(ctx))
	holds(t, `"doc_count":61`)(typed.Msearch().Index("logs").Raw(body("{}\n" + topServices + "\n")).Do(ctx))
	holds(t, `"found":false`)(typed.Mget().Index("logs").Raw(body(`{"ids":["1","5"]}`)).Do(ctx))
	holds(t, `"result":"noop"`)(typed.Update("logs", "1").Raw(body(`{"doc":{"n":1}}`)).Do(ctx))
	holds(t, `"status":409`)(typed.Bulk().Index("logs").Raw(body(`{"create":{"_id":"1"}}` + "\n{}\n")).Do(ctx))
	holds(t, `"failed":0`)(typed.Indices.Refresh().Index("logs").Do(ctx))
	holds(t, `"ignore_above":256`)(typed.Indices.GetMapping().Index("logs").Do(ctx))
	holds(t, `"acknowledged":true`)(typed.Indices.PutAlias("logs", "recent").Do(ctx))
	holds(t, `"recent":{}`)(typed.Indices.Get("logs").Do(ctx))
	holds(t, `"acknowledged":true`)(typed.Indices.PutIndexTemplate("streams").Raw(body(template)).Do(ctx))
	holds(t, `"stream*"`)(typed.Indices.GetIndexTemplate().Name("streams").Do(ctx))
	holds(t, `"acknowledged":true`)(typed.Indices.CreateDataStream("stream").Do(ctx))
	holds(t, `"30d"`)(typed.Indices.GetDataStream().Name("stream").Do(ctx))
	holds(t, `"name":"recent"`)(typed.Indices.ResolveIndex("*").Do(ctx))

	_, err := typed.Indices.Create("logs").Do(ctx)
	want(t, "error", err.(*types.ElasticsearchError).ErrorCause.Type, "resource_already_exists_exception")
	want(t, "deleted", must(typed.Indices.Delete("logs").Do(ctx))(t).Acknowledged, true)
}
