package dashboard_test

import (
	"net/http"

	"github.com/griddlehq/griddle/internal/ops/doctor"
)

// findings shows what the command prints, with a property's name as text.
func findings(r *reader) {
	const name = `<b>plan</b>`
	events := make([]map[string]any, 3500)
	for i := range events {
		events[i] = event("$pageview", "ada", "02T10:00", "/", properties{name: "pro"})
	}
	p := r.newProject("findings", events...)
	r.open(p, "&page=performance")
	r.reads("Nothing to mend.")

	for range 3 {
		p.Call(http.MethodPost, "/web/overview", properties{"range": "all", "cache": false, "precompute": false,
			"filters": []properties{{"field": "property:" + name, "op": "is", "values": []string{"pro"}}}}).Want(http.StatusOK)
	}
	report, err := r.server.Client(p.Keys.Read).Diagnose(r.t.Context(), "", doctor.Options{})
	if err != nil || len(report.Findings) != 2 {
		r.t.Fatalf("want a hot property and a dense filter; got %+v, %v", report, err)
	}
	var want []string
	for _, finding := range report.Findings {
		want = append(want, finding.Rule+" on "+finding.Table, finding.Query, finding.Evidence, finding.Fix)
	}
	r.press("Refresh")
	r.sees(".findings :is(h3, p, code)", want...)
	r.reads(`"property:` + name + `"`)
}
