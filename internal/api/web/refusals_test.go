package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("site")
	store(p, view(0, "a", "/"))
	f := func(tile, request, want string) {
		t.Helper()
		p.Call(http.MethodPost, "/web/"+tile, request).Want(http.StatusUnprocessableEntity, want)
		p.Call(http.MethodPost, "/batch", `[{"route":"/web/`+tile+`","query":`+request+`}]`).Want(http.StatusOK, `"status":422`, want)
	}
	filter := func(text, want string) {
		t.Helper()
		f("overview", `{"range":"all","filters":[`+text+`]}`, want)
	}
	f("overview", `{"colour":"red"}`, "colour")
	f("overview", `{"timezone":"Mars/Olympus"}`, `timezone: \"Mars/Olympus\"`)
	f("overview", `{"timezone":"Local"}`, "timezone:")
	f("overview", `{"range":"fortnight"}`, `range: \"fortnight\"`)
	f("overview", `{"range":"7d","from":"2026-01-01"}`, "range:")
	f("overview", `{"from":"01/02/2026","to":"2026-03-01"}`, `from: \"01/02/2026\"`)
	f("overview", `{"from":"2026-03-02","to":"2026-03-01"}`, "to: 2026-03-01 must be after")
	f("overview", `{"from":"0001-01-01"}`, "from:")
	f("overview", `{"to":"2026-03-01"}`, "from:")
	f("overview", `{"tier":"fastest"}`, "tier:")
	f("overview", `{"uniques":"rough"}`, "uniques:")
	f("overview", `{"max_staleness":-1}`, "max_staleness:")
	f("overview", `{"compare":"decade"}`, "compare:")
	f("overview", `{"compare":{"from":"2026-01-01"}}`, "compare.to:")
	f("overview", `{"goal":"none such"}`, "goal:")
	f("timeseries", `{"interval":"fortnight"}`, "interval:")
	f("timeseries", `{"range":"12mo","interval":"minute"}`, "more than 20000 buckets")
	f("breakdown", `{}`, "by")
	f("breakdown", `{"by":"shoe_size"}`, `by: \"shoe_size\"`)
	f("breakdown", `{"by":"page","limit":0}`, "limit:")
	f("breakdown", `{"by":"page","limit":10001}`, "limit:")
	f("breakdown", `{"by":"country","metrics":["bounce_rate"]}`, "metrics[0]:")
	f("breakdown", `{"by":"page","order_by":[{"field":"sessions"}]}`, "order_by[0].field:")
	f("breakdown", `{"by":"page","order_by":[{"field":"views","direction":"up"}]}`, "order_by[0].direction:")
	f("vitals", `{"percentile":50}`, "percentile:")
	f("realtime", `{"range":"7d"}`, "realtime")
	filter(`{"field":"shoe_size","op":"is","values":["9"]}`, "filters[0].field:")
	filter(`{"field":"property:","op":"is_set"}`, "filters[0].field:")
	filter(`{"field":"page","op":"like","values":["/"]}`, "filters[0].op:")
	filter(`{"field":"page","op":"is","values":[]}`, "filters[0].values:")
	filter(`{"field":"page","op":"is","values":[null]}`, "value")
	filter(`{"field":"page","op":"gt","values":[1,2]}`, "filters[0].values:")
	filter(`{"any":[{"field":"page","op":"not_matches","values":["ok","(?<=a)b"]}]}`, "filters[0].any[0].values[1]:")
	filter(`{"any":[]}`, "filters[0].any:")
	filter(strings.Repeat(`{"any":[`, 20)+`{"field":"page","op":"is_set"}`+strings.Repeat(`,{"field":"page","op":"is_set"}`, 80)+strings.Repeat(`]}`, 20), "at most 100 filters")

	p.Call(http.MethodPost, "/batch", `[{"route":"/events","query":{}}]`).Want(http.StatusOK, `route: \"/events\"`)
}

func TestAForcedTierSaysWhyItCannotServe(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("site")
	store(p, view(0, "a", "/"), view(60e9, "a", "/"))
	f := func(tile string, request object, reason string) {
		t.Helper()
		p.Call(http.MethodPost, "/web/"+tile, with(firstWeek, request)).Want(http.StatusConflict, reason)
	}
	onEntry, onCountry := []any{spec("entry_page", "is", "/")}, []any{spec("country", "is", "DE")}
	f("overview", object{"tier": "precompute", "uniques": "sketch"}, "not_built")
	f("overview", object{"tier": "precompute", "precompute": false}, "opted_out")
	f("overview", object{"tier": "precompute", "warm": true, "to": "2026-03-27T00:30:00Z"}, "no_whole_bucket")
	f("overview", object{"tier": "rollup"}, "not_applicable")
	f("overview", object{"tier": "session_set"}, "unfiltered")
	f("breakdown", object{"tier": "session_set", "by": "page", "filters": onCountry}, "no_sessions_needed")
	f("overview", object{"tier": "session_set", "filters": []any{spec("exit_click", "is_set")}}, "filter_cannot_narrow")
	f("overview", object{"tier": "no_join", "filters": onEntry}, "session_filter")
}

func TestOnlyTheRightKeysSteerTheLadder(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	p := server.NewProject("site")
	for key, requests := range map[string][]string{p.Keys.Read: {`{"warm":true}`}, p.ShareLink(): {`{"explain":true}`, `{"tier":"full_join"}`}} {
		for _, request := range requests {
			server.Call(key, http.MethodPost, p.Path+"/web/overview", request).Want(http.StatusForbidden)
			server.Call(key, http.MethodPost, p.Path+"/batch", `[{"route":"/web/overview","query":`+request+`}]`).Want(http.StatusOK, `"status":403`)
		}
	}
	// Events have no tenant, so a pinned token reads none, in a batch either.
	server.Call(p.Token("acme"), http.MethodPost, p.Path+"/batch", `[{"route":"/web/overview","query":{}}]`).Want(http.StatusOK, `"status":403`)
}
