package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestProjectLifeCycle(t *testing.T) {
	s := apptest.New(t)
	s.Call(s.AdminKey, "GET", "/v1/projects", nil).Want(http.StatusOK, `{"data":[]}`)
	s.Call(s.AdminKey, "POST", "/v1/projects", `{"name":"blog"}`).Want(http.StatusCreated, `"timezone":"UTC"`, `"secret":"gr_secret_`)
	shop := s.NewProject("shop")
	s.Call(s.AdminKey, "POST", "/v1/projects", `{"name":"shop"}`).Want(http.StatusConflict, `shop`)
	s.Call(s.AdminKey, "GET", "/v1/projects", nil).Want(http.StatusOK, `"blog"`, `"shop"`)
	shop.Call("GET", "", nil).Want(http.StatusOK, shop.Keys.Capture)

	shop.Call("DELETE", "", nil).Want(http.StatusNoContent)
	shop.Call("GET", "", nil).Want(http.StatusUnauthorized)
	s.Call(s.AdminKey, "GET", shop.Path, nil).Want(http.StatusNotFound)
	if again := s.NewProject("shop"); again.ID == shop.ID {
		t.Errorf("the id %d was reused", shop.ID)
	}
}

func TestCreateProjectNamesTheBadField(t *testing.T) {
	s := apptest.New(t)
	refused := func(body, detail string) {
		t.Helper()
		reply := s.Call(s.AdminKey, "POST", "/v1/projects", body).Want(http.StatusUnprocessableEntity, `"detail":"`+detail)
		if got := reply.Header.Get("Content-Type"); got != "application/problem+json" {
			t.Errorf("Content-Type is %q", got)
		}
	}
	refused(`{}`, "body: expected required property name")
	refused(`{"name":""}`, "name: ")
	refused(`{"name":7}`, "name: expected string")
	refused(`{"name":"My Shop"}`, "name: ")
	refused(`{"name":".."}`, "name: ")
	refused(`{"name":"shop\n"}`, "name: ")
	refused(`{"name":"`+strings.Repeat("a", 65)+`"}`, "name: ")
	refused(`{"name":"shop","timezone":"Mars/Olympus"}`, "timezone: ")
	refused(`{"name":"shop","timezone":"Local"}`, "timezone: ")
	refused(`{"name":"shop","zone":"UTC"}`, "zone: unexpected property")
}

func TestMeTellsAKeyWhatItReaches(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	s.NewProject("blog")
	check := func(key, want string) {
		t.Helper()
		var me struct {
			Kind, Tenant string
			Projects     []struct {
				Name       string
				CaptureKey string `json:"capture_key"`
			}
		}
		s.Call(key, "GET", "/v1/me", nil).Decode(&me)
		got := me.Kind + "/" + me.Tenant
		for _, p := range me.Projects {
			got += " " + p.Name
			if p.CaptureKey != "" {
				got += "+key"
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(s.AdminKey, "admin/ blog+key shop+key")
	check(shop.Keys.Secret, "secret/ shop+key")
	check(shop.Keys.Read, "read/ shop")
	check(shop.Keys.Capture, "capture/ shop")
	check(shop.ShareLink(), "share/ shop")
	check(shop.Token("acme"), "token/acme shop")
}
