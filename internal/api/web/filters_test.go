package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestTheMostFilterValuesTakeLittleMemory(t *testing.T) {
	t.Parallel()
	server := apptest.New(t, func(config *app.Config) { config.Limits.QueryMemory, config.Manual = 200<<20, true })
	p := server.NewProject("site")
	store(p, view(0, "a", "/a"))
	store(p, view(time.Hour, "b", "/b"))
	// A merged part has the statistics that the engine plans by.
	if err := server.DB.Exec(t.Context(), clickhouse.Statement{SQL: "OPTIMIZE TABLE events FINAL"}); err != nil {
		t.Fatal(err)
	}
	filters := make([]object, 100)
	for i := range filters {
		values := make([]string, 1000)
		for j := range values {
			values[j] = fmt.Sprint(i, "/", j)
		}
		filters[i] = object{"field": "page", "op": "is_not", "values": values}
	}
	var reply struct{ Data struct{ Views int } }
	if p.Call("POST", "/web/overview", with(firstWeek, object{"filters": filters})).Decode(&reply); reply.Data.Views != 2 {
		t.Errorf("got %d views, want 2", reply.Data.Views)
	}
	expect(t, p, "overview", where(spec("entry_page", "matches", "^/a", "^/c")), `{"data":{"views":1}}`)
}
