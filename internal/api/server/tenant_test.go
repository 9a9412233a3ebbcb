package server_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

var clockReadings = regexp.MustCompile(`"(as_of|elapsed_ms|received_before)":[^,}]+`)

func TestATokensAnswersAreTheSameWhateverOtherTenantsHave(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	p := s.NewProject("shop")
	sendUsage(p, usageLine("1", "acme", "calls", `"value":-4`), usageLine("1", "acme", "seats", `"value":2,"type":"gauge"`))

	questions := []struct{ method, route, body string }{
		{"GET", "/usage/metrics", ""}, {"GET", "/usage/tenants", ""}, {"GET", "/sources", ""}, {"GET", "/usage/report?month=2025-03", ""},
		{"POST", "/usage/records", `{"range":"all"}`},
		{"POST", "/usage/query", `{"metric":"calls",` + usageMonth + `}`},
		{"POST", "/usage/query", `{"metric":"calls","max_staleness":3600,` + usageMonth + `}`},
		{"POST", "/usage/query", `{"metric":"calls","range":"all","interval":"month"}`},
		{"POST", "/usage/query", `{"metric":"calls","range":"all","interval":"1m"}`},
		{"POST", "/usage/query", `{"metric":"their_gauge","aggregate":"sum"}`},
		{"POST", "/usage/query", `{"metric":"their_event","aggregate":"last"}`},
		{"POST", "/usage/query", `{"metrics":["absent","their_gauge"],"aggregate":"median"}`},
		{"POST", "/usage/query", `{"metrics":["calls","their_gauge"],"aggregate":"max",` + usageMonth + `}`},
		{"POST", "/query", `{"source":"usage","range":"all","measures":[{"op":"distinct","field":"resource"}]}`},
		{"POST", "/query", `{"source":"logs-zeta"}`},
		{"POST", "/batch", `[{"route":"/usage/query","query":{"metric":"calls","range":"all"}},{"route":"/query","query":{"source":"usage","range":"all"}}]`},
	}
	tokens := []string{p.Token("acme"), p.Token("newcomer")}
	askAll := func() (answers []string) {
		for _, token := range tokens {
			for _, q := range questions {
				answers = append(answers, clockReadings.ReplaceAllString(s.Call(token, q.method, p.Path+q.route, q.body).Body, ""))
			}
		}
		return answers
	}
	alone := askAll()
	sendUsage(p, usageLine("1", "zeta", "calls", `"value":60`), usageLine("1", "zeta", "their_gauge", `"value":7,"type":"gauge"`),
		strings.Replace(usageLine("1", "zeta", "their_event", `"value":1`), "2025", "2019", 1))
	s.Call(p.Keys.Secret, "POST", "/es/logs-zeta/_doc", `{"@timestamp":"2025-03-02T12:00:00Z"}`).Want(http.StatusCreated)
	for i, answer := range askAll() {
		if answer != alone[i] {
			t.Errorf("%v\nwas    %.600s\nbecame %.600s", questions[i%len(questions)], alone[i], answer)
		}
	}

	s.Call(tokens[0], "POST", p.Path+"/usage/query", `{"metric":"calls","range":"all"}`).Want(http.StatusOK, `"total":-4`, `"from":"2025-03-02T00:00:00Z"`, `"rows_read":0`)
	s.Call(tokens[0], "POST", p.Path+"/query", `{"source":"usage","range":"all","measures":[{"op":"distinct","field":"metric"}]}`).Want(http.StatusOK, `:2}`)
	s.Call(tokens[0], "POST", p.Path+"/usage/query", `{"metric":"seats","aggregate":"sum"}`).Want(http.StatusUnprocessableEntity, "of type gauge")
	p.Call("POST", "/usage/query", `{"metric":"calls","range":"all"}`).Want(http.StatusOK, `"from":"2019-03-02T00:00:00Z"`)
	if me := s.Call(tokens[0], "GET", "/v1/me", nil).Want(http.StatusOK, `"timezone":"UTC"`).Body; strings.Contains(me, "created_at") {
		t.Errorf("a token learns when the project began: %s", me)
	}
}
