package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

const defaultSettings = `{"timezone":"UTC","allowed_hostnames":[],"path_rules":[],"disabled_tiers":[],"event_retention_days":0,"usage_retention_days":0}`

func TestSettingsChangeOnlyWhatIsSent(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	shop.Call("GET", "/settings", nil).Want(http.StatusOK, defaultSettings)

	const rules = `"path_rules":[{"pattern":"^/(\\w+)/\\d+","replacement":"/\\1/:id"}]`
	shop.Call("PATCH", "/settings", `{"timezone":"Asia/Kolkata","disabled_tiers":["cache"],`+rules+`}`).Want(http.StatusOK)
	shop.Call("PATCH", "/settings", `{"disabled_tiers":[],"usage_retention_days":400}`).Want(http.StatusOK)
	shop.Call("GET", "/settings", nil).Want(http.StatusOK,
		`{"timezone":"Asia/Kolkata","allowed_hostnames":[],`+rules+`,"disabled_tiers":[],"event_retention_days":0,"usage_retention_days":400}`)

	shop.Call("PATCH", "/settings", defaultSettings).Want(http.StatusOK, defaultSettings)
}

func TestBadSettingsAreNamedAndChangeNothing(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	refused := func(body, field string) {
		t.Helper()
		shop.Call("PATCH", "/settings", body).Want(http.StatusUnprocessableEntity, `"location":"body.`+field+`"`)
		shop.Call("GET", "/settings", nil).Want(http.StatusOK, defaultSettings)
	}
	refused(`{"timezone":""}`, "timezone")
	refused(`{"timezone":"Europe/Berlin","usage_retention_days":-1}`, "usage_retention_days")
	refused(`{"allowed_hostnames":["example.com","https://example.com"]}`, "allowed_hostnames[1]")
	refused(`{"allowed_hostnames":["example.com:8080"]}`, "allowed_hostnames[0]")
	refused(`{"allowed_hostnames":["*example.com"]}`, "allowed_hostnames[0]")
	refused(`{"path_rules":[{"pattern":"(","replacement":""}]}`, "path_rules[0].pattern")
	refused(`{"path_rules":[{"pattern":"","replacement":"x"}]}`, "path_rules[0].pattern")
	refused(`{"path_rules":[{"pattern":"(a)","replacement":"\\2"}]}`, "path_rules[0].replacement")
	refused(`{"path_rules":[{"pattern":"a","replacement":"b\\"}]}`, "path_rules[0].replacement")
	refused(`{"disabled_tiers":["full_join"]}`, "disabled_tiers[0]")
	refused(`{"salt":"x"}`, "salt")
}

func TestEventRetention(t *testing.T) {
	s := apptest.New(t, func(config *app.Config) { config.Manual = true })
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	for _, p := range []*apptest.Project{shop, blog} {
		for _, at := range []string{"2026-03-01T10:00:00Z", "2026-03-02T23:59:59.999Z", "2026-03-03T00:00:00Z"} {
			p.Call("POST", "/events", `{"event":"$pageview","distinct_id":"u","timestamp":"`+at+`"}`).Want(http.StatusOK)
		}
	}
	const march = `{"from":"2026-03-01T00:00:00Z","to":"2026-04-01T00:00:00Z"`
	shop.Call("POST", "/web/overview", march+`,"warm":true}`).Want(http.StatusOK, `"views":3,`)
	shop.Call("PATCH", "/settings", `{"event_retention_days":-1}`).Want(http.StatusUnprocessableEntity, "event_retention_days")
	shop.Call("PATCH", "/settings", `{"event_retention_days":7}`).Want(http.StatusOK)
	if err := s.ExpireEvents(t.Context(), time.Date(2026, 3, 10, 15, 0, 0, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	for _, way := range []string{`}`, `,"warm":true,"tier":"precompute"}`, `,"tier":"full_join"}`} {
		shop.Call("POST", "/web/overview", march+way).Want(http.StatusOK, `"views":1,`)
	}
	blog.Call("POST", "/web/overview", march+`}`).Want(http.StatusOK, `"views":3,`)
}

func TestAConditionalChangeKeepsWhatAnotherMadeMeanwhile(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	shop.Call("PATCH", "/settings", `{"allowed_hostnames":["a.example"],"expected":{"allowed_hostnames":[]}}`).Want(http.StatusOK)
	shop.Call("PATCH", "/settings", `{"timezone":"Asia/Tokyo","allowed_hostnames":["b.example"],"expected":{"allowed_hostnames":[]}}`).
		Want(http.StatusConflict, `"location":"body.expected.allowed_hostnames"`)
	shop.Call("GET", "/settings", nil).Want(http.StatusOK, `"timezone":"UTC","allowed_hostnames":["a.example"]`)

	shop.Call("PATCH", "/settings", `{"event_retention_days":30,"expected":{"event_retention_days":0,"timezone":"UTC"}}`).Want(http.StatusOK)
	shop.Call("PATCH", "/settings", `{"event_retention_days":9,"expected":{"event_retention_days":0}}`).Want(http.StatusConflict)
}
