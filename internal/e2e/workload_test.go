package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	shop     = "/v1/projects/shop"
	// window holds the whole workload, and has edges that are not on the hour.
	window = `"from":"2026-01-01T00:15:00Z","to":"2026-04-01T00:15:00Z"`

	eventsInBatch, recordsInBatch, linesInBatch = 20, 10, 5
	people, rewrittenLines                      = 7, 3
)

// site is a server's URL. Its one project, shop, is reached with the admin key.
type site string

type reply struct {
	status int
	header http.Header
	body   string
}

var httpClient = &http.Client{}

func (s site) try(method, path, body string) (reply, error) {
	return s.tryAs(adminKey, method, path, body)
}

func (s site) tryAs(key, method, path, body string) (reply, error) {
	request, err := http.NewRequest(method, string(s)+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(path, "/es") {
		request.SetBasicAuth("shop", key)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}, err
}

func (s site) call(t *testing.T, method, path, body string) gjson.Result {
	t.Helper()
	got, err := s.try(method, path, body)
	if err != nil || got.status >= 300 {
		t.Fatalf("%s %s %.200s: %d %s %v", method, path, body, got.status, got.body, err)
	}
	return gjson.Parse(got.body)
}

func (s site) createShop(t *testing.T) (keys gjson.Result) {
	t.Helper()
	return s.call(t, "POST", "/v1/projects", `{"name":"shop"}`).Get("keys")
}

// instant spreads a batch over three months, and so over three partitions.
func instant(batch, item int) string {
	return time.Date(2026, time.Month(1+item%3), 2+batch%20, item%4, batch%60, item, 0, time.UTC).Format(time.RFC3339)
}

// feed is one kind of write. Its batches are numbered, and each may be sent any number of times.
type feed struct {
	path string
	body func(w io.Writer, batch int)
}

var feeds = []feed{
	{shop + "/events", func(w io.Writer, batch int) {
		for i := range eventsInBatch {
			session, set := "", ""
			if i%2 == 0 {
				session = fmt.Sprint("s", batch, "-", i%6)
			}
			if i == 0 {
				set = fmt.Sprintf(`,"$set":{"seen%d":true}`, batch/people%500)
			}
			fmt.Fprintf(w, `{"id":"e%d-%d","event":"$pageview","distinct_id":"person%d","session_id":%q,"timestamp":%q,`+
				`"properties":{"$current_url":"https://shop.example/%d","plan":"p%d"%s}}`+"\n",
				batch, i, (batch+i)%people, session, instant(batch, i), i%5, i%2, set)
		}
	}},
	{shop + "/usage", func(w io.Writer, batch int) {
		for i := range recordsInBatch {
			fmt.Fprintf(w, `{"id":"r%d-%d","tenant":"tenant%d","metric":"bytes","value":%d,"time":%q,"dimensions":{"country":"C%d","zone":"z%d"}}`+"\n",
				batch, i, i%5, batch*recordsInBatch+i, instant(batch, i), i%3, i%2)
		}
	}},
	{shop + "/profiles", func(w io.Writer, batch int) {
		fmt.Fprintf(w, `[{"id":"member%d","set":{"key%d":%d}}]`, batch%people, batch, batch)
	}},
	{"/es/logs/_bulk", func(w io.Writer, batch int) {
		for i := range linesInBatch {
			fmt.Fprintf(w, `{"index":{"_id":"l%d-%d"}}`+"\n"+`{"@timestamp":%q,"service":"s%d","message":"Line %d timed out","n":1,"field%d":1}`+"\n",
				batch, i, instant(batch, i), i%3, i, batch%10)
		}
		fmt.Fprintf(w, `{"index":{"_id":"latest%d"}}`+"\n"+`{"@timestamp":%q,"batch":%d}`+"\n", batch%rewrittenLines, instant(batch, 0), batch)
	}},
}

// send reports whether the whole batch was acknowledged.
func (f feed) send(s site, batch int) (reply, bool) {
	var body bytes.Buffer
	f.body(&body, batch)
	got, err := s.try("POST", f.path, body.String())
	return got, err == nil && got.status == http.StatusOK && !gjson.Get(got.body, "errors").Bool() && gjson.Get(got.body, "rejected.#").Int() == 0
}

func (s site) fill(t *testing.T, from, to int) {
	t.Helper()
	for batch := from; batch < to; batch++ {
		for _, f := range feeds {
			if got, stored := f.send(s, batch); !stored {
				t.Fatalf("batch %d to %s: %d %s", batch, f.path, got.status, got.body)
			}
		}
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// holdsOnce checks that the first batches of each feed are there, and nothing else.
func (s site) holdsOnce(t *testing.T, events, usage, profiles, lines int) {
	t.Helper()
	ids := map[string]bool{}
	export, err := s.try("GET", shop+"/export", "")
	for line := range strings.Lines(export.body) {
		ids[gjson.Get(line, "id").Str] = true
	}
	if want := events*eventsInBatch + 1; err != nil || len(ids) != want || strings.Count(export.body, "\n") != want {
		t.Errorf("the export has %d lines with %d ids, want %d of each; %v", strings.Count(export.body, "\n"), len(ids), want, err)
	}

	records := int64(usage * recordsInBatch)
	for aggregate, want := range map[string]int64{"count": records, "sum": records * (records - 1) / 2} {
		same(t, "usage "+aggregate, s.call(t, "POST", shop+"/usage/query", `{`+window+`,"metric":"bytes","aggregate":"`+aggregate+`"}`).Get("total").Int(), want)
	}

	for prefix, batches := range map[string]int{"member": profiles, "person": min(events, 500*people)} {
		keys := 0
		for person := range min(people, batches) {
			keys += len(s.call(t, "GET", fmt.Sprint(shop, "/profiles/", prefix, person), "").Get("properties").Map())
		}
		same(t, "the properties of each "+prefix, keys, batches)
	}

	found := s.call(t, "POST", "/es/logs/_search", `{"size":0,"track_total_hits":true,"aggs":{"n":{"sum":{"field":"n"}},"latest":{"value_count":{"field":"batch"}}}}`)
	same(t, "documents", found.Get("[hits.total.value,aggregations.n.value,aggregations.latest.value]").Value(),
		any([]any{float64(lines*linesInBatch + min(lines, rewrittenLines)), float64(lines * linesInBatch), float64(min(lines, rewrittenLines))}))
}

// questions are asked of each of their tiers, the reference first.
var questions = []struct{ route, fields, tiers string }{
	{"/web/overview", ``, "full_join no_join compact precompute auto auto"},
	{"/web/timeseries", `,"interval":"week","timezone":"Asia/Kolkata"`, "full_join compact precompute"},
	{"/web/breakdown", `,"by":"entry_page","filters":[{"field":"property:plan","op":"is","values":["p0"]}]`, "full_join session_set compact precompute"},
	{"/usage/query", `,"metric":"bytes","group_by":["country"],"interval":"month"`, "raw rollup auto auto"},
}

// answers checks that every tier agrees, and gives what they and the other reads say.
func (s site) answers(t *testing.T) map[string]any {
	t.Helper()
	all := map[string]any{}
	for _, q := range questions {
		for tier := range strings.FieldsSeq(q.tiers) {
			got := s.call(t, "POST", shop+q.route, fmt.Sprintf(`{%s%s,"tier":%q,"warm":%t}`, window, q.fields, tier, tier == "precompute" || tier == "compact")).Get("data").Value()
			if reference, asked := all[q.route]; asked {
				same(t, q.route+" from "+tier, got, reference)
			} else {
				all[q.route] = got
			}
		}
	}
	all["profiles"] = s.call(t, "GET", shop+"/profiles", "").Get("data.#.{id,properties,aliases,first_seen,last_seen}").Value()
	const search = `{"query":{"match":{"message":"timed"}},"sort":"@timestamp","size":3,
		"aggs":{"s":{"terms":{"field":"service.keyword"},"aggs":{"m":{"date_histogram":{"field":"@timestamp","calendar_interval":"month"}}}}}}`
	all["search"] = s.call(t, "POST", "/es/logs/_search", search).Get("{aggregations,hits}").Value()
	return all
}

// eventually waits for something that no answer announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
