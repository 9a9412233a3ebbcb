// Package estest gives the tests of the search parsers an index on the real engine.
package estest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/read"
)

// Now is the instant that date math starts from, a Wednesday.
var Now = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// Index is open for reading until the test ends.
type Index struct {
	*read.Target
	Ladder *ladder.Ladder
}

// New makes an index whose documents have the ids a, b, c and so on. Properties are those of its mapping.
func New(t *testing.T, properties string, documents ...string) Index {
	t.Helper()
	server := apptest.New(t, func(config *app.Config) { config.Manual = true })
	key := server.NewProject("shop").Keys.Secret
	server.Call(key, http.MethodPut, "/es/things", `{"mappings":{"properties":`+properties+`}}`).Want(http.StatusOK)
	var bulk strings.Builder
	for i, document := range documents {
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%c\"}}\n%s\n", 'a'+i, document)
	}
	server.Call(key, http.MethodPost, "/es/things/_bulk", bulk.String()).Want(http.StatusOK, `"errors":false`)
	owner, _ := server.Projects.Get("shop")
	target, err := server.IndexReader.Open(t.Context(), owner, "things", index.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(target.Close)
	return Index{target, server.Ladder}
}

// Parser is that of a new search.
func (i Index) Parser() *dsl.Parser { return &dsl.Parser{Target: i.Target, Now: Now} }

// JSON is part of a search.
func JSON(t *testing.T, text string) wire.Value {
	t.Helper()
	value, err := wire.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// WantRefusal fails the test unless the request got a 400 whose root cause, as "type: reason", holds the fragment.
func WantRefusal(t *testing.T, request string, err error, fragment string) {
	t.Helper()
	failure, refused := errors.AsType[*eserr.Error](err)
	if refused && failure.Status == http.StatusBadRequest {
		for failure.Cause != nil {
			failure = failure.Cause
		}
		if err = failure; strings.Contains(failure.Error(), fragment) {
			return
		}
	}
	t.Errorf("%.200s\n got: %v\nwant: %s", request, err, fragment)
}
