package posthog_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

const v1Path = "/i/v1/analytics/events"

// sender posts by hand what no SDK can be made to.
type sender struct {
	capturetest.Project
	server *apptest.Server
}

func newSender(t *testing.T, server *apptest.Server, allowedHostnames ...string) sender {
	_, name, _ := strings.Cut(t.Name(), "/")
	return sender{capturetest.NewProject(t, server, name, allowedHostnames...), server}
}

// post sends a body in which KEY stands for the capture key.
func (s sender) post(path, body string, headers ...string) apptest.Reply {
	return s.server.Call("", http.MethodPost, path, strings.ReplaceAll(body, "KEY", s.Keys.Capture), headers...)
}

func one(name, properties string) string {
	return fmt.Sprintf(`{"api_key":"KEY","event":%q,"distinct_id":"u","properties":{%s}}`, name, properties)
}

func (s sender) wantNames(t *testing.T, want ...string) {
	t.Helper()
	if got := s.Names(); !slices.Equal(got, want) {
		t.Errorf("stored %v, want %v", got, want)
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)

	t.Run("refused-hostnames", func(t *testing.T) {
		s := newSender(t, server, "shop.example")
		batch := func(refused string) string {
			return `{"api_key":"KEY","batch":[` + one("kept", `"$current_url":"https://shop.example/"`) + "," + one("refused", `"$current_url":"https://`+refused+`/"`) + "]}"
		}
		s.post("/e/", batch("partly.example"), "Origin", "https://shop.example").Want(http.StatusOK)
		s.post(v1Path, batch("v1.example"), "Origin", "https://shop.example", "Authorization", "Bearer "+s.Keys.Capture).Want(http.StatusOK)
		s.wantNames(t, "kept", "kept")
		s.Call(http.MethodGet, "/refused_hostnames", nil).Want(http.StatusOK, `"hostname":"partly.example","count":1`, `"hostname":"v1.example","count":1`)
	})

	t.Run("paths", func(t *testing.T) {
		s := newSender(t, server)
		var paths []string
		for _, path := range []string{"/e", "/i/v0/e", "/batch", "/capture", "/track"} {
			paths = append(paths, path, path+"/")
		}
		for _, path := range paths {
			s.post(path, one(path, "")).Want(http.StatusOK, `{"status":"Ok"}`)
		}
		s.wantNames(t, paths...)
	})

	t.Run("tokens", func(t *testing.T) {
		s := newSender(t, server)
		other := server.NewProject("other")
		s.post("/batch", `{"token":"KEY","batch":[{"event":"a","distinct_id":"u"}]}`).Want(http.StatusOK)
		s.post("/e", `[{"event":"b","distinct_id":"u","$token":"KEY"},{"event":"x","distinct_id":"u","token":"`+other.Keys.Capture+`"}]`).
			Want(http.StatusOK, `"line":2`, "another token")
		s.post("/e", `{"event":"c","properties":{"distinct_id":"u","token":"`+s.Keys.Secret+`"}}`).Want(http.StatusOK)
		for _, token := range []string{"", "phc_unknown", s.Keys.Read, s.ShareLink(), server.AdminKey} {
			s.post("/e", strings.Replace(one("x", ""), "KEY", token, 1)).Want(http.StatusUnauthorized)
			server.Call(token, http.MethodPost, v1Path, `{"batch":[]}`).Want(http.StatusUnauthorized)
		}
		server.Call("", http.MethodGet, "/array/phc_unknown/config.js", nil).Want(http.StatusUnauthorized)
		s.wantNames(t, "a", "b", "c")
		s.Only("c").Want("token", "")
	})

	t.Run("bad-events", func(t *testing.T) {
		s := newSender(t, server)
		const batch = `"batch":[{"uuid":"1","event":"a"},7,{"uuid":"3","event":"good","distinct_id":"u"},{"uuid":"4","event":"b","distinct_id":"u","timestamp":"soon"}]`
		s.post("/batch", `{"api_key":"KEY",`+batch+`}`).Want(http.StatusOK,
			`{"line":1,"reason":"distinct_id is required"},{"line":2,"reason":"an event must be a JSON object"},{"line":4,"reason":"timestamp must be`)
		server.Call(s.Keys.Capture, http.MethodPost, v1Path, "{"+batch+"}").Want(http.StatusOK, `"1":{"result":"drop","details":"distinct_id is required"},"3":{"result":"ok"},"4":{"result":"drop"`)
		s.post("/capture", one("", "")).Want(http.StatusBadRequest, "event is required")
		s.post("/batch", `{"api_key":"KEY","batch":[]}`).Want(http.StatusOK)
		s.wantNames(t, "good")
	})

	t.Run("limits", func(t *testing.T) {
		s := newSender(t, server)
		var bomb bytes.Buffer
		writer := gzip.NewWriter(&bomb)
		_, err := writer.Write(make([]byte, 20<<20+1))
		must(t, err)
		must(t, writer.Close())
		s.post("/batch", bomb.String(), "Content-Encoding", "gzip").Want(http.StatusRequestEntityTooLarge, "20 MiB")
		s.post("/batch", one("x", ""), "Content-Encoding", "gzip").Want(http.StatusBadRequest, "cannot be read")
		s.post("/batch", one("x", ""), "Content-Encoding", "lz4").Want(http.StatusUnsupportedMediaType)
	})

	t.Run("retries", func(t *testing.T) {
		s := newSender(t, server)
		// The sender's clock is years behind. Its time of sending moves on, and with it the corrected time.
		const batch = `"batch":[{"uuid":"1","event":"a","distinct_id":"u","timestamp":"2020-01-01T10:00:00Z"}]`
		s.post("/e", `{"api_key":"KEY","sent_at":"2020-01-01T10:10:00Z",`+batch+`}`).Want(http.StatusOK)
		s.post("/e?_=1577876400000", `{"api_key":"KEY",`+batch+`}`).Want(http.StatusOK)
		server.Call(s.Keys.Capture, http.MethodPost, v1Path, "{"+batch+"}", "PostHog-Request-Timestamp", "2020-01-01T12:00:00Z").Want(http.StatusOK, `{"results":{"1":{"result":"ok"}}}`)
		if age := time.Since(s.Only("a").Timestamp); age < 10*time.Minute || age > 15*time.Minute {
			t.Errorf("the event is %v old, want 10 minutes", age)
		}
		migration := `{"api_key":"KEY","historical_migration":true,"sent_at":"2020-01-01T10:10:00Z",` + strings.Replace(batch, `"a"`, `"old"`, 1) + `}`
		s.post("/batch", migration).Want(http.StatusBadRequest, "90 days", "write key")
		server.Call(s.Keys.Capture, http.MethodPost, v1Path, "{"+batch+"}").Want(http.StatusOK, `"drop"`, "90 days")
		// The age that counts is the corrected one.
		s.post("/e", `{"api_key":"KEY","sent_at":"2020-06-01T00:00:00Z",`+batch+`}`).Want(http.StatusBadRequest, "90 days")
		s.post("/e", `{"api_key":"KEY","event":"x","distinct_id":"u","offset":8000000000}`).Want(http.StatusBadRequest, "90 days")
		s.post("/batch", strings.Replace(migration, "KEY", s.Keys.Write, 1)).Want(http.StatusOK)
		if at := s.Only("old").Timestamp; !at.Equal(time.Date(2020, 1, 1, 10, 0, 0, 0, time.UTC)) {
			t.Errorf("a migrated event is stored at %v", at)
		}
	})

	t.Run("hostnames", func(t *testing.T) {
		s := newSender(t, server, "shop.test")
		const ours, theirs = `"$current_url":"https://shop.test/"`, `"$current_url":"https://copy.test/"`
		s.post("/e", one("a", ours), "Origin", "null").Want(http.StatusOK)
		s.post("/batch", one("b", theirs)).Want(http.StatusOK)
		s.post("/e", strings.Replace(one("c", theirs), "KEY", s.Keys.Write, 1)).Want(http.StatusOK)
		s.post("/e", one("x", theirs)).Want(http.StatusForbidden, "copy.test", "allowed_hostnames")
		s.post("/batch", one("x", ours), "Origin", "https://copy.test").Want(http.StatusForbidden)
		server.Call(s.Keys.Capture, http.MethodPost, v1Path, `{"batch":[{"uuid":"1","event":"x","distinct_id":"u"}]}`, "Origin", "https://copy.test").Want(http.StatusOK, `"drop"`)
		s.wantNames(t, "a", "b", "c")
	})

	t.Run("preflight", func(t *testing.T) {
		for _, path := range []string{"/e/", "/flags/", v1Path} {
			header := server.Call("", http.MethodOptions, path, nil, "Origin", "https://shop.test",
				"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type,x-custom").Want(http.StatusNoContent).Header
			if header.Get("Access-Control-Allow-Origin") != "https://shop.test" || header.Get("Access-Control-Allow-Credentials") != "true" ||
				header.Get("Access-Control-Allow-Headers") != "content-type,x-custom" {
				t.Errorf("%s answers %v", path, header)
			}
		}
	})

	// This comes last, as it stops the writer.
	t.Run("unavailable", func(t *testing.T) {
		s := newSender(t, server)
		server.Events.Close()
		header := s.post("/e", one("x", ""), "Origin", "https://shop.test").Want(http.StatusServiceUnavailable, "send the same request again").Header
		if header.Get("Retry-After") == "" || header.Get("Access-Control-Allow-Origin") == "" {
			t.Errorf("a page cannot tell that it should retry: %v", header)
		}
	})
}
