package server_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/api/admission"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestRefusedHostnamesAreListed(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	shop.Call("PATCH", "/settings", `{"allowed_hostnames":["shop.example"]}`).Want(http.StatusOK)
	refused := func() (counts []string) {
		var reply struct{ Data []admission.RefusedHostname }
		s.Call(shop.Keys.Read, "GET", shop.Path+"/refused_hostnames", nil).Want(http.StatusOK, `"last_time":"20`).Decode(&reply)
		for _, one := range reply.Data {
			counts = append(counts, fmt.Sprint(one.Hostname, " ", one.Count))
		}
		return counts
	}
	view := func(origin, page string, status int) {
		body := `{"api_key":"` + shop.Keys.Capture + `","event":"$pageview","distinct_id":"u","properties":{"$current_url":"` + page + `"}}`
		s.Call("", "POST", "/e/", body, "Origin", origin).Want(status)
	}
	view("https://shop.example", "https://shop.example/", http.StatusOK)
	view("https://WWW.shop.example", "https://www.shop.example/", http.StatusForbidden)
	view("null", "http://localhost:3000/", http.StatusForbidden)
	s.Call(shop.Keys.Capture, "POST", shop.Path+"/events", oneView, "Origin", "https://www.shop.example").Want(http.StatusForbidden)
	s.Call("", "POST", "/api/event", `{"n":"pageview","d":"shop","u":"https://staging.example/"}`).Want(http.StatusForbidden)
	if got, want := fmt.Sprint(refused()), "[staging.example 1 www.shop.example 2 localhost 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	blog.Call("GET", "/refused_hostnames", nil).Want(http.StatusOK, `{"data":[]}`)

	shop.Call("PATCH", "/settings", `{"allowed_hostnames":["*.example"]}`).Want(http.StatusOK)
	if got, want := fmt.Sprint(refused()), "[localhost 1]"; got != want {
		t.Errorf("once the others are allowed, got %s, want %s", got, want)
	}
	for n := range 50 {
		view(fmt.Sprintf("https://copy%d.test", n), "", http.StatusForbidden)
	}
	if got := refused(); len(got) != 20 || got[0] != "copy49.test 1" {
		t.Errorf("after many, got %v", got)
	}
}
