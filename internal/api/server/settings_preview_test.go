package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestAPreviewCountsWhatARetentionThenDeletes(t *testing.T) {
	s := apptest.New(t, func(config *app.Config) { config.Manual = true })
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	for _, p := range []*apptest.Project{shop, blog} {
		for _, days := range []int{1, 10, 20} {
			at := time.Now().AddDate(0, 0, -days).Format(time.RFC3339)
			p.Call("POST", "/events", fmt.Sprintf(`{"event":"signup","distinct_id":"u","timestamp":%q}`, at)).Want(http.StatusOK)
			p.Call("POST", "/usage", fmt.Sprintf(`[{"id":%[1]q,"tenant":"acme","metric":"calls","value":1,"time":%[1]q},
				{"id":%[1]q,"tenant":"acme","metric":"seats","type":"gauge","value":1,"time":%[1]q}]`, at)).Want(http.StatusOK, `"accepted":2`)
		}
	}
	const change = `{"event_retention_days":3,"usage_retention_days":3}`
	// The gauge keeps the sample that holds at the cut-off.
	shop.Call("POST", "/settings/preview", change).Want(http.StatusOK, `"deleted":2,"total":3},"usage_records"`, `"deleted":3,"total":6}}`)
	shop.Call("GET", "/settings", nil).Want(http.StatusOK, defaultSettings)
	shop.Call("POST", "/settings/preview", `{"event_retention_days":0}`).Want(http.StatusOK, `{}`)
	shop.Call("POST", "/settings/preview", `{"event_retention_days":-1}`).Want(http.StatusUnprocessableEntity, "event_retention_days")

	shop.Call("PATCH", "/settings", change).Want(http.StatusOK)
	if err := s.ExpireEvents(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	if err := s.Usage.Expire(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
	shop.Call("POST", "/settings/preview", change).Want(http.StatusOK, `"deleted":0,"total":1},"usage_records"`, `"deleted":0,"total":3}}`)
}

func TestAPreviewAppliesPathRulesToTheViewedPaths(t *testing.T) {
	shop := apptest.New(t).NewProject("shop")
	const rules = `{"path_rules":[{"pattern":"^/(\\w+)/\\d+","replacement":"/\\1/:id"},{"pattern":"^/posts","replacement":"/blog"}]}`
	shop.Call("POST", "/settings/preview", rules).Want(http.StatusOK, `{"path_rules":{"paths":0,"rewritten":0,"pages":[]}}`)

	for _, path := range []string{"/", "/orders/4", "/orders/3", "/orders/2", "/orders/1", "/orders/1", "/posts/7"} {
		shop.Call("POST", "/events", `{"event":"$pageview","distinct_id":"u","properties":{"$pathname":"`+path+`"}}`).Want(http.StatusOK)
	}
	shop.Call("PATCH", "/settings", `{"path_rules":[{"pattern":"orders","replacement":"stored"}]}`).Want(http.StatusOK)
	shop.Call("POST", "/settings/preview", rules).Want(http.StatusOK, `{"paths":6,"rewritten":5,"pages":[`+
		`{"page":"/orders/:id","paths":4,"views":5,"examples":["/orders/1","/orders/2","/orders/3"]},`+
		`{"page":"/blog/:id","paths":1,"views":1,"examples":["/posts/7"]}]}`)
	shop.Call("POST", "/settings/preview", `{"path_rules":[]}`).Want(http.StatusOK, `{"paths":6,"rewritten":0,`)
	shop.Call("POST", "/settings/preview", `{"path_rules":[{"pattern":"(?=a)","replacement":""}]}`).Want(http.StatusUnprocessableEntity, "path_rules[0].pattern")
}
