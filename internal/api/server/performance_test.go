package server_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
)

func TestPerformanceReportsEachRequestOnceToThoseWhoMayRead(t *testing.T) {
	r := laddertest.New(t)
	path := r.Project.Path + "/performance"
	r.Call(r.Project.Keys.Read, http.MethodGet, path, nil).Want(http.StatusOK, `"count":0`, `"p95_ms":0`, `"tiers":[]`, `"slow":[]`, `"builds":[]`)
	for _, key := range []string{r.Project.ShareLink(), r.Project.Token("acme"), r.Project.Keys.Write} {
		r.Call(key, http.MethodGet, path, nil).Want(http.StatusForbidden)
	}
	r.Call(r.Project.Keys.Read, http.MethodGet, path+"?hours=0", nil).Want(http.StatusUnprocessableEntity, "hours")

	chart := laddertest.Query{"interval": "day", "compare": "previous", "filters": json.RawMessage(
		`[{"any":[{"field":"page","op":"contains","values":["1"]},{"field":"property:n","op":"gt","values":[2]}]},{"field":"os","op":"is","values":[""]}]`)}
	r.Post("timeseries", chart).Want(http.StatusOK)
	r.Project.Call(http.MethodPost, "/batch", []any{map[string]any{"route": "/web/timeseries", "query": r.Windowed(chart)}}).Want(http.StatusOK)
	r.Post("timeseries", chart.With("interval", "fortnight")).Want(http.StatusUnprocessableEntity)

	shapes := r.Performance().Frequent
	const description = "visitors, views, sessions, bounce_rate, session_duration by day where (page contains 1 or property:n > 2) and os is empty"
	if len(shapes) != 1 || shapes[0].Count != 2 || shapes[0].Tag != "web.timeseries" || shapes[0].Description != description ||
		len(shapes[0].Tiers) != 2 || shapes[0].RowsRead == 0 {
		t.Errorf("got %+v", shapes)
	}
}
