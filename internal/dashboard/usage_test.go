package dashboard_test

import (
	"net/http"

	"github.com/chromedp/chromedp/kb"
)

// usage shows amounts that a float cannot hold.
func usage(r *reader) {
	p := r.server.NewProject("usage")
	p.Call(http.MethodPost, "/usage", `[
		{"id":"1","tenant":"acme","metric":"bytes","value":9007199254740993,"time":"2026-03-02T00:10:00Z","dimensions":{"service":"cdn"}},
		{"id":"2","tenant":"acme","metric":"bytes","value":-2,"time":"2026-03-03T10:00:00Z","dimensions":{"service":"api"}},
		{"id":"3","tenant":"zed","metric":"bytes","value":4,"time":"2026-03-02T00:20:00Z","dimensions":{"service":"api"}},
		{"id":"4","tenant":"zed","metric":"seats","type":"gauge","value":7,"time":"2026-03-01T10:00:00Z"}
	]`).Want(http.StatusOK, `"accepted":4`)

	r.open(p, march+"&page=usage")
	r.sees(".figure b", "9,007,199,254,740,995")
	r.seesRows("Breakdown", "acme 9,007,199,254,740,991", "zed 4")
	r.keys("bytes by hour", kb.Home)
	r.sees(".tooltip b", "9,007,199,254,740,993", "4", "9,007,199,254,740,997")
	r.press("acme")
	r.seesRows("Breakdown", "cdn 9,007,199,254,740,993", "api -2")
	r.downloads("Download these rows", `"service","sum"`, `"cdn",9007199254740993`, `"api",-2`)

	r.Visit(r.server.URL + "/?" + march + "#key=" + p.Token("zed"))
	r.sees(".figure b", "4")
	r.sees("nav a, [aria-label=Tenant]")
	r.fill("Metric", "seats")
	r.sees(".figure b", "7")
}
