package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/dashboard"
)

func TestOnlyThePageIsAskedForAgain(t *testing.T) {
	mux := http.NewServeMux()
	dashboard.Mount(mux.Handle)
	get := func(path, etag string, status int) *httptest.ResponseRecorder {
		t.Helper()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		request.Header.Set("If-None-Match", etag)
		reply := httptest.NewRecorder()
		if mux.ServeHTTP(reply, request); reply.Code != status {
			t.Fatalf("%s: status %d, want %d", path, reply.Code, status)
		}
		return reply
	}

	page := get("/?project=shop", "", http.StatusOK)
	if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	if caching := page.Header().Get("Cache-Control"); caching != "no-cache" {
		t.Errorf("the page is cached as %q, so an upgrade would not show", caching)
	}
	get("/", page.Header().Get("ETag"), http.StatusNotModified)

	assets := regexp.MustCompile(`assets/[^"]+`).FindAllString(page.Body.String(), -1)
	if len(assets) == 0 {
		t.Fatal("the page names no asset")
	}
	for _, asset := range assets {
		header := get("/"+asset, "", http.StatusOK).Header()
		if !strings.Contains(header.Get("Cache-Control"), "immutable") || header.Get("Content-Type") == "" {
			t.Errorf("%s: %v", asset, header)
		}
	}
	get("/assets/000000000000/app.js", "", http.StatusNotFound)
	get("/elsewhere", "", http.StatusNotFound)
}
