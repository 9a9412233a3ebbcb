package explore_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestBucketsOfAnIndexFollowItsWrites(t *testing.T) {
	server := apptest.New(t)
	p := server.NewProject("logs")
	server.Call(p.Keys.Secret, http.MethodPut, "/es/logs", `{"mappings":{"properties":{"level":{"type":"keyword"}}}}`).Want(http.StatusOK)
	put := func(id string, day int, level string, ms int) string {
		return fmt.Sprintf(`{"index":{"_id":%q}}`+"\n"+`{"@timestamp":"2026-03-%02dT10:00:00Z","level":%q,"ms":%d}`, id, day, level, ms)
	}
	remove := func(id string) string { return fmt.Sprintf(`{"delete":{"_id":%q}}`, id) }
	ask := func(steer string) apptest.Reply {
		return p.Call(http.MethodPost, "/query", "{"+march+`,"source":"logs",`+steer+`,
			"measures":[{"op":"count","name":"n"},{"op":"sum","field":"ms","name":"ms"}],"group_by":[{"field":"level"},{"interval":"day"}]}`)
	}
	f := func(totals string, lines ...string) {
		t.Helper()
		server.Call(p.Keys.Secret, http.MethodPost, "/es/logs/_bulk", strings.Join(lines, "\n")+"\n").Want(http.StatusOK, `"errors":false`)
		var raw struct{ Data json.RawMessage }
		ask(`"tier":"raw"`).Want(http.StatusOK, `"data":{"measures":`+totals).Decode(&raw)

		// The buckets of before the write are still there, and must be used only where it changed nothing.
		if old := ask(`"tier":"precompute"`); old.Status != http.StatusConflict {
			wantData(t, old, string(raw.Data))
		}
		for _, steer := range []string{`"warm":true`, `"tier":"precompute"`} {
			reply := ask(steer)
			wantData(t, reply, string(raw.Data))
			var got struct{ Meta ladder.Meta }
			if reply.Decode(&got); got.Meta.Tier != source.Precompute {
				t.Errorf("with %s, the tier %s answered", steer, got.Meta.Tier)
			}
		}
	}
	f(`{"ms":15,"n":4}`, put("a", 1, "info", 1), put("b", 1, "warn", 2), put("c", 2, "info", 4), put("d", 3, "info", 8))
	f(`{"ms":31,"n":5}`, put("late", 1, "info", 16))
	f(`{"ms":62,"n":5}`, put("a", 1, "warn", 32)) // Its hour keeps its number of rows.
	f(`{"ms":62,"n":5}`, put("b", 3, "warn", 2))  // It moves to another day.
	f(`{"ms":46,"n":4}`, remove("late"))
	f(`{"ms":42,"n":3}`, remove("c")) // Its day is left empty.
	f(`{"ms":98,"n":3}`, remove("d"), put("e", 3, "info", 64))
}
