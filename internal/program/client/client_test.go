package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/client"
)

// write sends one batch to a server that answers with each reply in turn, and
// returns the bodies that the server got.
func write(t *testing.T, replies ...http.HandlerFunc) (bodies []string, err error) {
	t.Helper()
	received := make(chan string, len(replies))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- string(body)
		replies[len(received)-1](w, r)
	}))
	defer server.Close()
	c, err := client.New(server.URL+"/", "key")
	if err != nil {
		t.Fatal(err)
	}
	_, err = c.WriteEvents(t.Context(), "shop", []byte("batch"))
	for len(received) > 0 {
		bodies = append(bodies, <-received)
	}
	return bodies, err
}

func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var (
	busy     = reply(503, `{"detail":"busy"}`, "Retry-After", "0")
	accepted = reply(200, `{"accepted":1}`)
)

func TestABusyServerGetsTheSameBodyAgain(t *testing.T) {
	if bodies, err := write(t, busy, busy, accepted); err != nil || !slices.Equal(bodies, []string{"batch", "batch", "batch"}) {
		t.Errorf("sent %q, error %v", bodies, err)
	}
	_, err := write(t, slices.Repeat([]http.HandlerFunc{busy}, 100)...)
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Detail != "busy" {
		t.Errorf("a server that stays busy gives %v", err)
	}
}

func TestNothingElseIsRetried(t *testing.T) {
	fails := func(first http.HandlerFunc, message string) {
		t.Helper()
		if bodies, err := write(t, first, accepted); len(bodies) != 1 || err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%d requests and error %v, want one and %q", len(bodies), err, message)
		}
	}
	fails(reply(500, `{"detail":"broken"}`), "broken (HTTP 500)")
	fails(reply(503, `<h1>Bad gateway</h1>`), "did not come from Griddle")
	fails(reply(301, ``, "Location", "/elsewhere"), `redirects to "/elsewhere"`)
	fails(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, client.ErrUnreachable.Error())
}
