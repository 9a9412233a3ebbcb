package search_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/testenv"
)

type object = map[string]any

// document has a list of values for each field. Keywords are digits, so that they sort as the numbers here do.
type document map[string][]float64

// tree is an aggregation: its request, and a plain way to answer it.
type tree struct {
	request object
	answer  func([]document) object
	// ranks is the rest of the path by which it can order its parent, if it can.
	ranks []string
}

// TestRandomTrees holds random trees of aggregations against loops over the documents.
func TestRandomTrees(t *testing.T) { randomTrees(t, newCluster(t), testenv.Size(15, 40)) }

// Shards plan their own half of a statement, which has to fit the other.
func TestRandomTreesOnTwoShards(t *testing.T) {
	server := apptest.On(t, chtest.NewShards(t).NewDatabase(t))
	randomTrees(t, cluster{server, server.NewProject("search").Keys.Secret}, testenv.Size(4, 12))
}

func randomTrees(t *testing.T, c cluster, count int) {
	g := generator{testenv.Random(t, 2026)}
	documents, bulk := g.documents(300)
	c.load("random", `{"mappings":{"properties":{"@timestamp":{"type":"date"},"word":{"type":"keyword"},"words":{"type":"keyword"},`+
		`"int":{"type":"long"},"ints":{"type":"long"},"real":{"type":"double"}}}}`, bulk)

	for range count {
		query, keep := g.filter()
		aggs, answer, _ := g.level(3)
		request, _ := json.Marshal(object{"size": 0, "query": query, "aggs": aggs})
		reply := c.post("/random/_search", string(request)).Want(http.StatusOK)
		got := gjson.Get(reply.Body, "aggregations").Value().(object)
		got["doc_count"] = gjson.Get(reply.Body, "hits.total.value").Value()
		if found := difference(got, answer(where(documents, keep))); found != "" {
			t.Fatalf("%s\nin the answer to %s", found, request)
		}
	}
}

// difference says where two decoded JSON values first differ, or gives "".
func difference(got, want any) string {
	switch want := want.(type) {
	case object:
		if got, ok := got.(object); ok && slices.Equal(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
			for key := range want {
				if found := difference(got[key], want[key]); found != "" {
					return "." + key + found
				}
			}
			return ""
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if found := difference(got[i], want[i]); found != "" {
					return fmt.Sprintf("[%d]%s", i, found)
				}
			}
			return ""
		}
	case float64:
		if got, ok := got.(float64); ok && math.Abs(got-want) <= 1e-13*math.Abs(want) {
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf(" is %.500s, want %.500s", fmt.Sprint(got), fmt.Sprint(want))
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// The days on which Europe and then America set their clocks back.
var firstDay = time.Date(2025, 10, 24, 0, 0, 0, 0, time.UTC)

func (g generator) instant() float64 { return float64(firstDay.UnixMilli() + g.Int64N(12*96)*900_000) }

func jsonOf(field string, value float64) any {
	if strings.HasPrefix(field, "word") {
		return fmt.Sprint(value)
	}
	return value
}

func (g generator) documents(count int) (documents []document, bulk string) {
	for range count {
		values, source := document{"@timestamp": {g.instant()}}, object{}
		source["@timestamp"] = int64(values["@timestamp"][0])
		for _, field := range []string{"word", "words", "int", "ints", "real"} {
			length := min(g.IntN(5), 1)
			if strings.HasSuffix(field, "s") {
				length = g.IntN(4)
			}
			var list []any
			for range length {
				value := float64(g.IntN(7))
				if field == "real" {
					value = float64(g.IntN(80)-20) / 4
				}
				values[field], list = append(values[field], value), append(list, jsonOf(field, value))
			}
			if source[field] = list; length == 1 {
				source[field] = list[0]
			}
		}
		line, _ := json.Marshal(source)
		documents, bulk = append(documents, values), bulk+"{\"index\":{}}\n"+string(line)+"\n"
	}
	return documents, bulk
}

func where(documents []document, keep func(document) bool) []document {
	return slices.DeleteFunc(slices.Clone(documents), func(d document) bool { return !keep(d) })
}

func within(field string, low, high float64) func(document) bool {
	return func(d document) bool {
		return slices.ContainsFunc(d[field], func(value float64) bool { return low <= value && value < high })
	}
}

func (g generator) filter() (object, func(document) bool) {
	switch g.IntN(5) {
	case 0:
		field, value := pick(g, "word", "words", "ints"), float64(g.IntN(8))
		return object{"term": object{field: jsonOf(field, value)}}, within(field, value, value+1)
	case 1:
		field, low := pick(g, "int", "ints", "real"), float64(g.IntN(4))
		return object{"range": object{field: object{"gte": low, "lt": low + 3.5}}}, within(field, low, low+3.5)
	case 2:
		from := g.instant()
		return object{"range": object{"@timestamp": object{"gte": int64(from)}}}, within("@timestamp", from, math.Inf(1))
	case 3:
		inner, keep := g.filter()
		return object{"bool": object{"must_not": inner}}, func(d document) bool { return !keep(d) }
	default:
		return object{"match_all": object{}}, func(document) bool { return true }
	}
}
