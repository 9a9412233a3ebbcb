package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

const (
	signup   = `{"id":"e1","event":"signup","distinct_id":"u1","timestamp":"2020-03-01T10:00:00Z"}`
	purchase = `{"id":"e2","event":"purchase","distinct_id":"u1","timestamp":"2020-03-01T10:05:00Z"}`
)

func wantStored(t *testing.T, s *apptest.Server, p *apptest.Project, want uint64) {
	t.Helper()
	var got uint64
	_, err := s.DB.Query(t.Context(), clickhouse.Statement{
		SQL:    "SELECT count() FROM events WHERE project_id = {id:UInt64}",
		Params: clickhouse.Params{"id": clickhouse.Uint(p.ID)},
	}, func(row clickhouse.Row) error { return row.Scan(&got) })
	if err != nil || got != want {
		t.Errorf("%s holds %d events, want %d (error %v)", p.Name, got, want, err)
	}
}

func TestABadEventDoesNotSinkTheOthers(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	shop.Call("POST", "/events", signup+"\r\n\r\n{broken\r\n"+purchase, "Content-Type", "application/x-ndjson").
		Want(http.StatusOK, `{"accepted":2,"duplicates":0,"rejected":[{"line":3,"reason":"not valid JSON"}]}`)
	shop.Call("POST", "/events", `[`+signup+`,{"event":"signup"},{"event":"signup","distinct_id":"u2"}]`).
		Want(http.StatusOK, `{"accepted":1,"duplicates":1,"rejected":[{"line":2,"reason":"distinct_id is required"}]}`)
	shop.Call("POST", "/events", `[]`).Want(http.StatusOK, `{"accepted":0,"duplicates":0,"rejected":[]}`)

	shop.Call("POST", "/events", `[{"event":"signup","distinct_id":"u3"},`).Want(http.StatusBadRequest, "not valid JSON")
	shop.Call("POST", "/events", strings.Repeat("{}\n", ingest.MaxItems+1)).Want(http.StatusRequestEntityTooLarge, "items")
	wantStored(t, s, shop, 3)
}

func TestDeletingAProjectErasesOnlyItsOwnEvents(t *testing.T) {
	s := apptest.New(t)
	shop, blog := s.NewProject("shop"), s.NewProject("blog")
	for _, p := range []*apptest.Project{shop, blog} {
		receipt, err := s.Client(p.Keys.Write).WriteEvents(t.Context(), p.Name, []byte(signup+"\n"+purchase))
		if err != nil || receipt.Accepted != 2 {
			t.Fatalf("receipt %+v, error %v", receipt, err)
		}
	}
	shop.Call("DELETE", "", nil).Want(http.StatusNoContent)
	wantStored(t, s, shop, 0)
	wantStored(t, s, blog, 2)
	s.NewProject("shop").Call("POST", "/events", signup).Want(http.StatusOK, `"accepted":1`)
}

func TestTheCaptureKeyWorksOnlyFromAllowedHostnames(t *testing.T) {
	s := apptest.New(t)
	shop := s.NewProject("shop")
	shop.Call("PATCH", "/settings", `{"allowed_hostnames":["*.shop.example"]}`).Want(http.StatusOK)
	from := func(key, origin string) apptest.Reply {
		return s.Call(key, "POST", shop.Path+"/events", viewNow, "Origin", origin)
	}
	from(shop.Keys.Capture, "https://copy.example").Want(http.StatusForbidden, "allowed_hostnames")
	from(shop.Keys.Capture, "null").Want(http.StatusForbidden)
	wantStored(t, s, shop, 0)
	from(shop.Keys.Capture, "https://www.shop.example:8443").Want(http.StatusOK, `"accepted":1`)
	from(shop.Keys.Write, "https://copy.example").Want(http.StatusOK)
}
