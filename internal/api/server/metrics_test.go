package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestMetricsCountReadsAndNameNoProject(t *testing.T) {
	s := apptest.New(t, func(config *app.Config) { config.Manual = true })
	shop := newShop(s)
	for range 2 {
		shop.Call("POST", "/web/overview", `{"from":"2026-03-01T00:00:00Z","to":"2026-03-02T00:00:00Z"}`).Want(http.StatusOK)
	}
	page := s.Call(s.AdminKey, "GET", "/metrics", nil).Want(http.StatusOK,
		`griddle_reads_total{tier="no_join",outcome="ok"} 1`,
		`griddle_reads_total{tier="cache",outcome="ok"} 1`,
		`griddle_declines_total{tier="precompute",reason=`,
		`griddle_queue_depth{queue="builds"} 1`,
		`griddle_ingest_lag_seconds{kind="events"} 0`,
		`griddle_shadow_reads_total{outcome="differed"} 0`,
		`griddle_http_requests_total{route="POST /v1/projects/{project}/web/overview",status="200"} 2`,
	).Body
	if strings.Contains(page, shop.Name) {
		t.Errorf("a project is named in %s", page)
	}
}

func TestMetricsTakeAKey(t *testing.T) {
	s := apptest.New(t)
	s.Call("", "GET", "/metrics", nil).Want(http.StatusUnauthorized)
	proxied := []string{"X-Forwarded-For", "192.0.2.1"}
	s.Call("", "GET", "/metrics", nil, proxied...).Want(http.StatusUnauthorized)
	s.Call(s.NewProject("shop").Keys.Secret, "GET", "/metrics", nil, proxied...).Want(http.StatusForbidden)
	s.Call(s.AdminKey, "GET", "/metrics", nil, proxied...).Want(http.StatusOK)

	s = apptest.New(t, func(config *app.Config) { config.MetricsKey = "scraper" })
	s.Call("", "GET", "/metrics", nil).Want(http.StatusUnauthorized)
	s.Call("scraper", "GET", "/metrics", nil, proxied...).Want(http.StatusOK)
	s.Call("scraper", "GET", "/v1/projects", nil).Want(http.StatusUnauthorized)
}
