package clients

import (
	"strings"
	"testing"

	"github.com/opensearch-project/opensearch-go/v4"
	"github.com/opensearch-project/opensearch-go/v4/opensearchapi"
	"github.com/opensearch-project/opensearch-go/v4/opensearchutil"
)

func TestOpenSearch(t *testing.T) {
	address, key := newProject(t)
	ctx := t.Context()
	client := must(opensearchapi.NewClient(opensearchapi.Config{Client: opensearch.Config{Addresses: []string{address}, Username: "any", Password: key}}))(t)
	want(t, "created", must(client.Indices.Create(ctx, opensearchapi.IndicesCreateReq{Index: "logs", Body: strings.NewReader(logsMapping)}))(t).Acknowledged, true)
	indexer := must(opensearchutil.NewBulkIndexer(opensearchutil.BulkIndexerConfig{Client: client, Index: "logs", FlushBytes: 2000}))(t)
	for number := range lines {
		check(t, indexer.Add(ctx, opensearchutil.BulkIndexerItem{Action: "index", Body: line(number)}))
	}
	check(t, indexer.Close(ctx))
	want(t, "indexed", indexer.Stats().NumIndexed, lines)

	found := must(client.Search(ctx, &opensearchapi.SearchReq{Indices: []string{"logs"}, Body: strings.NewReader(topServices)}))(t)
	want(t, "total", found.Hits.Total.Value, lines)
	want(t, string(found.Aggregations), strings.Contains(string(found.Aggregations), `"key":"api","doc_count":60`), true)
	want(t, "found", must(client.Document.Get(ctx, opensearchapi.DocumentGetReq{Index: "logs", DocumentID: found.Hits.Hits[0].ID}))(t).Found, true)
}
