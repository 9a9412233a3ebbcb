package apptest

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

// Reply is the server's answer to one call.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	request string
	t       testing.TB
}

// Want fails the test unless the reply has that status, and its body each fragment.
func (r Reply) Want(status int, fragments ...string) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d: %s", r.request, r.Status, status, r.Body)
	}
	for _, fragment := range fragments {
		if !strings.Contains(r.Body, fragment) {
			r.t.Errorf("%s: the reply lacks %s: %s", r.request, fragment, r.Body)
		}
	}
	return r
}

// Decode reads the JSON of a successful reply, and fails the test on any other.
func (r Reply) Decode(into any) {
	r.t.Helper()
	if r.Status >= http.StatusMultipleChoices {
		r.t.Fatalf("%s: status %d: %s", r.request, r.Status, r.Body)
	}
	if err := json.Unmarshal([]byte(r.Body), into); err != nil {
		r.t.Fatalf("%s: %v: %s", r.request, err, r.Body)
	}
}
