package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/metering"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/store/usage"
)

const usageMonth = `"from":"2025-03-01","to":"2025-04-01"`

// usageLine is a record at noon on 2 March.
func usageLine(id, tenant, metric, rest string) string {
	return fmt.Sprintf(`{"id":%q,"tenant":%q,"metric":%q,"time":"2025-03-02T12:00:00Z",%s}`, id, tenant, metric, rest)
}

func sendUsage(p *apptest.Project, lines ...string) (receipt ingest.Receipt) {
	p.Call(http.MethodPost, "/usage", strings.Join(lines, "\n"), "Content-Type", "application/x-ndjson").Decode(&receipt)
	return receipt
}

func askUsage(p *apptest.Project, fields string) apptest.Reply {
	return p.Call(http.MethodPost, "/usage/query", "{"+usageMonth+","+fields+"}")
}

func TestUsageIsRejectedByLine(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	var dimensions []string
	for n := range usage.MaxDimensions + 1 {
		dimensions = append(dimensions, fmt.Sprintf(`"d%d":"x"`, n))
	}
	calls := func(id, rest string) string { return usageLine(id, "acme", "calls", rest) }
	cases := [][2]string{
		{calls("a", `"value":9007199254740993`), ""},
		{calls("b", `"value":"-3","dimensions":{"status":200,"beta":true,"team":null}`), ""},
		{calls("b", `"dimensions":{"beta":"true","status":"200"},"value":-3,"type":"event"`), ""},
		{calls("c", `"value":0,"dimensions":{`+strings.Join(dimensions[1:], ",")+`}`), ""},
		{usageLine("a", "zeta", "calls", `"value":10`), ""},
		{calls("a", `"value":1`), "conflict"},
		{calls("x", `"value":1.5`), "must be an integer"},
		{calls("x", `"value":1e3`), "must be an integer"},
		{calls("x", `"value":null`), "must be an integer"},
		{calls("x", `"value":9223372036854775808`), "outside the range"},
		{calls("x", `"value":"-9223372036854775809"`), "outside the range"},
		{calls("x", `"value":1,"value":2`), "given twice"},
		{calls("x", `"type":"event"`), "value is required"},
		{calls("x", `"value":1,"type":"gauge"`), "is of type event"},
		{calls("x", `"value":1,"type":"rate"`), "event or gauge"},
		{calls("x", `"value":1,"ended":true`), "gauges alone"},
		{calls("x", `"value":1,"dimensions":{`+strings.Join(dimensions, ",")+`}`), "more than 32 dimensions"},
		{calls("x", `"value":1,"dimensions":{"tenant":"zeta"}`), "cannot be a dimension"},
		{calls("x", `"value":1,"dimensions":{"a":["b"]}`), "nests nothing"},
		{calls("x", `"value":1,"unit":"ms"`), "unknown field"},
		{calls("", `"value":1`), "id is required"},
		{calls(strings.Repeat("x", usage.MaxTextBytes+1), `"value":1`), "id is longer"},
		{strings.Replace(calls("x", `"value":1`), "2025", "2250", 1), "hours ahead"},
		{strings.Replace(calls("x", `"value":1`), "2025", "1989", 1), "before 1990"},
		{strings.Replace(calls("a", `"value":9007199254740993`), "02T12", "03T12", 1), "conflict"},
		{`{"id":`, "not valid JSON"},
	}
	var lines []string
	for _, c := range cases {
		lines = append(lines, c[0])
	}
	// The second time, what was pending in the batch is held in the table.
	for _, accepted := range []int{4, 0} {
		receipt := sendUsage(p, lines...)
		if receipt.Accepted != accepted || receipt.Duplicates != 5-accepted || len(receipt.Rejected) != len(cases)-5 {
			t.Fatalf("got %+v", receipt)
		}
		for _, rejection := range receipt.Rejected {
			if want := cases[rejection.Line-1][1]; want == "" || !strings.Contains(rejection.Reason, want) {
				t.Errorf("line %d: got %q, want %q", rejection.Line, rejection.Reason, want)
			}
		}
	}
	askUsage(p, `"metric":"calls","group_by":["status"]`).Want(http.StatusOK, `"total":9007199254741000,`, `{"group":{"status":"200"},"value":-3}`)
}

func TestUsageQueries(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	const most = `"value":9223372036854775807`
	sendUsage(p, usageLine("1", "acme", "huge", most), usageLine("2", "zeta", "huge", most), usageLine("1", "acme", "calls", `"value":4`),
		usageLine("1", "acme", "disk", `"value":7,"type":"gauge"`),
		usageLine("1", "acme", "vast", most+`,"type":"gauge"`), usageLine("1", "zeta", "vast", most+`,"type":"gauge"`))

	for _, overflowing := range []string{`"metric":"huge","tier":"raw"`, `"metric":"huge","tier":"rollup"`, `"metric":"vast"`, `"metric":"vast","aggregate":"max"`} {
		askUsage(p, overflowing).Want(http.StatusUnprocessableEntity, "64-bit")
	}
	askUsage(p, `"metric":"huge","tenant":"acme"`).Want(http.StatusOK, most)
	askUsage(p, `"metric":"vast","aggregate":"integral"`).Want(http.StatusOK, `"total":47017061295070905153763200,`)
	askUsage(p, `"metrics":["calls","none","disk"]`).Want(http.StatusOK,
		`[{"group":{"metric":"disk"},"value":7},{"group":{"metric":"calls"},"value":4},{"group":{"metric":"none"},"value":0}],"total":11,"truncated":false`)
	askUsage(p, `"metrics":["calls","disk"],"aggregate":"max","limit":1`).Want(http.StatusOK, `"value":7}],"total":7,"truncated":true`)
	askUsage(p, `"metric":"none","aggregate":"integral","interval":"month"`).Want(http.StatusOK,
		`[{"group":{},"value":0,"points":[{"time":"2025-03-01T00:00:00Z","value":0}]}]`)
	askUsage(p, `"metric":"none","group_by":["sdk"]`).Want(http.StatusOK, `"data":[],"total":0`)
	for _, window := range []string{`"from":"1900-01-01","to":"2298-01-01"`, `"from":"2200-01-01","to":"2298-01-01"`} {
		p.Call(http.MethodPost, "/usage/query", `{"metric":"disk","aggregate":"max",`+window+`}`).Want(http.StatusOK, `"total":7,`)
	}
	p.Call(http.MethodPost, "/usage/query", `{"metrics":["disk","calls"],"from":"1900-01-01","to":"1950-01-01"}`).Want(http.StatusOK, `"total":0,`)

	for fields, reason := range map[string]string{
		`"metric":"disk"`: "gauge", `"metric":"calls","interval":"30m"`: "interval_under_hour", `"metric":"calls","group_by":["team"]`: "field_not_covered",
		`"metric":"calls","interval":"hour","timezone":"Asia/Kolkata"`: "no_whole_hour", `"metric":"calls","received_after":"2025-01-01"`: "filter_not_covered",
	} {
		askUsage(p, fields+`,"tier":"rollup"`).Want(http.StatusConflict, reason)
	}
	for fields, blamed := range map[string]string{
		`"tenant":"acme"`: "metric:", `"metric":"a","metrics":["b"]`: "metrics:", `"metric":"calls","aggregate":"last"`: "aggregate:",
		`"metric":"calls","interval":"1m"`: "interval:", `"metric":"calls","limit":0`: "limit:", `"metric":"calls","group_by":[""]`: "group_by[0]:",
		`"metric":"calls","group_by":["sdk"],"interval":"5m","limit":1000`: "limit:", `"metric":"calls","received_before":"soon"`: "received_before:",
	} {
		askUsage(p, fields).Want(http.StatusUnprocessableEntity, blamed)
	}
}

func TestATokenSeesOnlyItsTenantsUsage(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	p := s.NewProject("shop")
	sendUsage(p, usageLine("1", "acme", "calls", `"value":4,"dimensions":{"sdk":"go"}`), usageLine("1", "acme", "disk", `"value":5,"type":"gauge"`),
		usageLine("1", "zeta", "calls", `"value":60,"dimensions":{"zeta":"x"}`), usageLine("1", "zeta", "disk", `"value":70,"type":"gauge"`),
		usageLine("1", "zeta", "zetas", `"value":1`))
	sendUsage(s.NewProject("other"), usageLine("2", "acme", "calls", `"value":800,"resource":"zeta"`))
	both := `{"metrics":["calls","disk"],"group_by":["tenant"],` + usageMonth + `}`
	p.Call(http.MethodPost, "/usage/query", both).Want(http.StatusOK, `"total":139,`)

	token := p.Token("acme")
	for _, c := range []struct{ method, route, body, want string }{
		{http.MethodPost, "/usage/query", both, `"total":9,`},
		{http.MethodPost, "/usage/query", `{"metric":"calls","filters":[{"field":"tenant","op":"is_not","values":["acme"]}],` + usageMonth + `}`, `"total":0,`},
		{http.MethodPost, "/batch", `[{"route":"/usage/query","query":` + both + `}]`, `"total":9,`},
		{http.MethodPost, "/usage/records", "{" + usageMonth + "}", `"dimensions":{"sdk":"go"}`},
		{http.MethodGet, "/usage/metrics", "", `"type":"event","dimensions":["sdk"]`},
		{http.MethodGet, "/usage/tenants", "", `"name":"acme","records":2`},
		{http.MethodGet, "/usage/report?month=2025-03&format=csv", "", "2025-03,acme,calls,event,4,1,,\n"},
	} {
		if reply := s.Call(token, c.method, p.Path+c.route, c.body).Want(http.StatusOK, c.want); strings.Contains(reply.Body, "zeta") {
			t.Errorf("%s shows another tenant: %s", c.route, reply.Body)
		}
	}
	for route, body := range map[string]string{"/usage/query": `{"metric":"calls","tenant":"zeta"}`, "/usage/purge": `{"tenant":"acme"}`, "/usage": "[]"} {
		s.Call(token, http.MethodPost, p.Path+route, body).Want(http.StatusForbidden)
	}
	s.Call(p.Keys.Write, http.MethodPost, p.Path+"/usage/purge", `{"tenant":"acme"}`).Want(http.StatusForbidden)
	s.Call(p.Keys.Capture, http.MethodPost, p.Path+"/usage", "[]").Want(http.StatusForbidden)
	s.Call(p.Keys.Secret, http.MethodGet, "/v1/rollups", nil).Want(http.StatusForbidden)
	s.Call(s.AdminKey, http.MethodDelete, "/v1/rollups?source=none&field=zone", nil).Want(http.StatusUnprocessableEntity, `"location":"query.source"`)
	p.Call(http.MethodGet, "/usage/tenants?search=ET&metric=calls", nil).Want(http.StatusOK, `{"data":[{"name":"zeta","records":1,`)
	var first struct {
		NextCursor string `json:"next_cursor"`
	}
	p.Call(http.MethodGet, "/usage/tenants?limit=1", nil).Want(http.StatusOK, `{"data":[{"name":"acme",`).Decode(&first)
	p.Call(http.MethodGet, "/usage/tenants?limit=1&cursor="+first.NextCursor, nil).Want(http.StatusOK, `{"data":[{"name":"zeta",`, `"next_cursor":null`)
	p.Call(http.MethodGet, "/usage/tenants?cursor=!", nil).Want(http.StatusUnprocessableEntity, "next_cursor")
}

func TestUsageAuditReportAndRemoval(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	p := s.NewProject("shop")
	sendUsage(p, usageLine("1", "=cmd()", "calls", `"value":-4`), usageLine("2", "acme", "calls", `"value":1`), usageLine("3", "acme", "calls", `"value":2`),
		strings.Replace(usageLine("4", "acme", "disk", `"value":5,"type":"gauge"`), "02T12:00:00", "31T23:59:58.9", 1),
		strings.Replace(usageLine("0", "acme", "calls", `"value":0`), "02T12", "01T00", 1))
	const route = "/usage/report?month=2025-03&format=csv"
	report := p.Call(http.MethodGet, route, nil)
	if want := "month,tenant,metric,type,value,count,max,integral\n2025-03,'=cmd(),calls,event,-4,1,,\n" +
		"2025-03,acme,calls,event,3,3,,\n2025-03,acme,disk,gauge,5,,5,5.5\n"; report.Body != want {
		t.Errorf("the report is\n%s", report.Body)
	}

	var ids string
	for cursor := new(""); cursor != nil; {
		var page usage.Page
		p.Call(http.MethodPost, "/usage/records", fmt.Sprintf(`{"limit":2,"cursor":%q,%s}`, *cursor, usageMonth)).Decode(&page)
		for _, record := range page.Data {
			ids += record.ID
		}
		cursor = page.NextCursor
		sendUsage(p, usageLine("late"+ids, "acme", "calls", `"value":100`), usageLine("late"+ids, "new", "disk", `"value":1,"type":"gauge"`))
	}
	if ids != "01234" {
		t.Errorf("the pages held %s", ids)
	}
	p.Call(http.MethodPost, "/usage/records", `{"cursor":"abc"}`).Want(http.StatusUnprocessableEntity, "cursor:")
	if again := p.Call(http.MethodGet, route+"&received_before="+url.QueryEscape(report.Header.Get(metering.ReceivedBeforeHeader)), nil); again.Body != report.Body {
		t.Errorf("the same cut-off gave\n%s", again.Body)
	}
	var later struct{ Data []json.RawMessage }
	if p.Call(http.MethodGet, "/usage/report?month=2025-03", nil).Want(http.StatusOK, `"value":303,"count":6}`).Decode(&later); len(later.Data) != 4 {
		t.Errorf("the later report has %d lines", len(later.Data))
	}

	askUsage(p, `"metric":"calls"`).Want(http.StatusOK, `"total":299,`)
	p.Call(http.MethodPost, "/usage/purge", `{}`).Want(http.StatusUnprocessableEntity, "all_tenants")
	p.Call(http.MethodPost, "/usage/purge", `{"tenant":"acme","from":"2025-03-02","to":"2025-03-03"}`).Want(http.StatusOK, `"purged":5`)
	for _, steering := range []string{`"max_staleness":600`, `"tier":"rollup"`, `"tier":"raw"`} {
		askUsage(p, `"metric":"calls",`+steering).Want(http.StatusOK, `"total":-4,`)
	}
	if purged, _ := s.Projects.ByID(p.ID); purged.Epoch != 1 {
		t.Errorf("the epoch is %d after a purge", purged.Epoch)
	}

	sendUsage(s.NewProject("other"), usageLine("1", "acme", "calls", `"value":1`))
	if err := s.Client(s.AdminKey).DeleteProject(t.Context(), p.Name); err != nil {
		t.Fatal(err)
	}
	var left uint64
	if _, err := s.DB.Query(t.Context(), clickhouse.Statement{SQL: "SELECT count() FROM usage"}, func(row clickhouse.Row) error { return row.Scan(&left) }); err != nil || left != 1 {
		t.Errorf("%d rows are left after one of two projects was deleted: %v", left, err)
	}
}

func TestUsageTakesAnOrder(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	sendUsage(p, usageLine("1", "a", "calls", `"value":5`), usageLine("1", "b", "calls", `"value":1`), usageLine("1", "c", "calls", `"value":3`),
		usageLine("1", "a", "disk", `"value":2,"type":"gauge"`), usageLine("1", "b", "disk", `"value":9,"type":"gauge"`))

	const least, byTenant = `"order_by":[{"field":"value","direction":"asc"}]`, `"group_by":["tenant"],"limit":2,`
	for _, tier := range []string{"rollup", "raw"} {
		calls := `"metric":"calls","tier":"` + tier + `",` + byTenant
		askUsage(p, calls+least).Want(http.StatusOK, `[{"group":{"tenant":"b"},"value":1},{"group":{"tenant":"c"},"value":3}],"total":9`)
		askUsage(p, calls+`"order_by":[{"field":"tenant","direction":"desc"}]`).Want(http.StatusOK,
			`[{"group":{"tenant":"c"},"value":3},{"group":{"tenant":"b"},"value":1}]`)
	}
	askUsage(p, `"metric":"disk","aggregate":"integral","group_by":["tenant"],"limit":1,`+least).Want(http.StatusOK, `[{"group":{"tenant":"a"},"value":5097600}]`)
	askUsage(p, `"metrics":["calls","disk"],`+byTenant+`"order_by":[{"field":"tenant"}]`).Want(http.StatusOK,
		`[{"group":{"metric":"calls","tenant":"a"},"value":5},{"group":{"metric":"disk","tenant":"a"},"value":2}]`)
	askUsage(p, `"metric":"calls","order_by":[{"field":"tenant"}]`).Want(http.StatusUnprocessableEntity, "order_by[0].field:")
	askUsage(p, `"metric":"calls","order_by":[{"field":"value","direction":"up"}]`).Want(http.StatusUnprocessableEntity, "order_by[0].direction:")
}

func TestAnAnswerWithACutOffIsAsOfIt(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	sendUsage(p, usageLine("1", "acme", "calls", `"value":5`))
	askUsage(p, `"metric":"calls","received_before":"2025-04-01"`).Want(http.StatusOK, `"total":0,`, `"as_of":"2025-04-01T00:00:00Z"`)
}

func TestABatchHoldsOnlySoMuch(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("shop")
	const chart = `{"route":"/usage/query","query":{"metric":"calls","from":"2025-03-01","to":"2025-03-14","interval":"1m"}}`
	p.Call(http.MethodPost, "/batch", "["+chart+"]").Want(http.StatusOK, `"time":"2025-03-13T23:59:00Z"`)
	p.Call(http.MethodPost, "/batch", "["+strings.Repeat(chart+",", 49)+chart+"]").Want(http.StatusUnprocessableEntity, "16 MiB")
}
