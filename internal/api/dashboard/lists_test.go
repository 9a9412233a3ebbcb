package dashboard_test

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// newWorld has countries whose names and codes sort differently. One visitor has none.
func (r *reader) newWorld(name string) *apptest.Project {
	r.t.Helper()
	var events []map[string]any
	for i, country := range []string{"DE", "DE", "CH", "CI", "GB", "AX", ""} {
		more := properties{"$geoip_country_code": country, "$browser": "Firefox", "$geoip_city_name": []string{"Zug", "Århus", "berlin"}[i%3]}
		if i < 3 {
			more["$referrer"] = []string{"https://www.reddit.com/r/a", "https://old.reddit.com/", "android-app://com.reddit.frontpage/"}[i]
		}
		events = append(events, event("$pageview", fmt.Sprint("v", i), "02T10:00", "/", more))
	}
	return r.newProject(name, events...)
}

func sources(r *reader) {
	r.open(r.newWorld("sources"), march)
	r.seesRows("Sources", "Direct or none 4", "reddit.com 3")
	r.press("reddit.com")
	r.sees(".chip", "Source is reddit.com")
	r.seesTotals("3", "3")
}

func typedFilters(r *reader) {
	p := r.newWorld("typed")
	r.open(p, march)
	for _, typed := range []struct{ field, op, value, chip, visitors string }{
		{"country", "is", "Germany", "Country is Germany", "2"},
		{"country", "is", "cote d'ivoire ", "Country is Côte d’Ivoire", "1"},
		{"country", "is_not", "uk", "Country is not United Kingdom", "6"},
		{"country", "is", "(not set)", "Country is (not set)", "1"},
		{"country", "contains", "switz", "Country is Switzerland", "1"},
		{"country", "not_matches", "^Germ|CH", "Country is not Switzerland or Germany", "4"},
		{"referring_domain", "is", "Direct or none", "Referrer is Direct or none", "4"},
	} {
		r.filter(typed.field, typed.op, typed.value)
		r.sees(".chip", typed.chip)
		r.seesTotals(typed.visitors, typed.visitors)
		r.press("Remove: ")
	}
	r.filter("country", "is", "Atlantis")
	r.reads("No country is named “Atlantis”.")

	r.open(p, march+`&filter=["country","is","Germany"]`)
	r.seesTotals("2", "2")
	r.press("Country is Germany")
	r.seesValues("dialog [name=value]", "Germany")
}

func labelsInDetails(r *reader) {
	p := r.newWorld("labels")
	r.open(p, march+"&details=locations")
	r.press("Country")
	r.seesRows("", "(not set) 1", "Åland Islands 1", "Côte d’Ivoire 1", "Germany 2", "Switzerland 1", "United Kingdom 1")
	r.fill("Search", "ch")
	r.reads("Nothing holds “ch”.")
	r.fill("Search", "cote")
	r.seesRows("", "Côte d’Ivoire 1")

	r.open(p, march+"&locations=city&details=locations&sort=value")
	r.seesRows("", "Århus, Germany 1", "Århus, United Kingdom 1", "berlin, Åland Islands 1", "berlin, Switzerland 1", "Zug 1", "Zug, Côte d’Ivoire 1", "Zug, Germany 1")
	r.fill("Search", "germany")
	r.seesRows("", "Århus, Germany 1", "Zug, Germany 1")
	r.downloads("Download these rows", `"city","region","country","visitors","views"`, `"Århus","","DE",1,1`, `"Zug","","DE",1,1`)
	r.press("Zug, Germany")
	r.sees(".chip", "City is Zug", "Region is (not set)", "Country is Germany")
	r.seesTotals("1", "1")
	r.open(p, march+"&details=sources&search=direct")
	r.seesRows("", "Direct or none 4")
}

func floor(r *reader) {
	events := []map[string]any{
		event("$pageview", "lone", "02T10:00", "/rare", nil),
		event("$web_vitals", "lone", "02T10:00", "/rare", properties{"$web_vitals_LCP_value": 9000}),
	}
	for i := range 30 {
		visitor := fmt.Sprint("v", i)
		events = append(events, event("$pageview", visitor, "02T10:00", "/", nil),
			event("$web_vitals", visitor, "02T10:00", "/", properties{"$web_vitals_LCP_value": 900}))
		if i < 10 {
			events = append(events, event("$pageview", visitor, "02T10:01", "/docs", nil))
		}
	}
	p := r.newProject("floor", events...)
	r.open(p, march+"&details=pages")
	r.seesRows("", "/ 30", "/docs 10", "/rare 1")
	r.sees("dialog .place", "1", "2", "3")
	r.press("Bounce")
	r.seesRows("", "/ 30", "/docs 10")
	r.seesValues("[aria-label='Minimum visitors']", "5")
	r.downloads("Download these rows", `"page","visitors","views","bounce_rate","time_on_page","time_on_page_p90","scroll_depth"`,
		`"/",30,30,0.6666666666666666,,,`, `"/docs",10,10,,,,`, `"(others)",,1,,,,`)
	r.keys("Minimum visitors", kb.End+kb.Backspace)
	r.seesRows("", "/rare 1", "/ 30", "/docs 10")

	r.open(p, march+"&details=vitals&sort=-lcp.p75")
	r.seesRows("", "/ 30")
	r.fill("Minimum reports", "1")
	r.seesRows("", "/rare 1", "/ 30")
}

func focusStays(r *reader) {
	const focused = `[document.activeElement.closest("section, dialog, .toolbar") ? document.activeElement.textContent : "lost"]`
	r.open(r.newShop("focus"), march)
	r.press("France")
	r.seesTotals("1", "2")
	r.await(focused, "🇫🇷France")
	r.press("Remove: Country")
	r.seesTotals("3", "5")
	r.await(focused, " Filter")

	r.press("Details of Pages", "Views")
	r.sees("[aria-sort=descending]", "Views")
	r.await(focused, "Views")
	r.Do(chromedp.KeyEvent(kb.Enter))
	r.seesRows("", "/docs/a+b 1", "/pricing 1", "/ 3")
	r.await(focused, "Views")
}

// estimates asks for sketches, which the server would otherwise use only past half a million events.
func estimates(r *reader) {
	const sketch = `const send = fetch, sketched = query => query.route ? {...query, query: sketched(query.query)} : {...query, uniques: "sketch"};
		window.fetch = (url, options) => {
			const body = options.body && JSON.parse(options.body);
			return send(url, {...options, body: body && JSON.stringify(body.map?.(sketched) ?? sketched(body))});
		}`
	p := r.newShop("estimates")
	p.Call(http.MethodPost, "/goals", `{"name":"Signed up","event":"signup"}`).Want(http.StatusCreated)
	r.open(p, march+"&interval=day")
	r.seesTotals("3", "5")
	r.sees(".estimated")
	r.Script(sketch)
	r.press("Refresh")
	r.seesTotals("≈3", "5")
	r.sees("[data-metric=visitors] .versus > *", "↑≈200%", "from ≈1")
	r.keys("Visitors by day", kb.Home)
	r.sees(".tooltip b", "≈1", "0")
	r.downloads("Download the chart", `"time","visitors (estimated)","views","sessions","bounce_rate","session_duration"`,
		`"2026-03-02T00:00:00Z",1,2,1,0,180`, `"2026-03-03T00:00:00Z",2,3,2,0.5,30`)
	r.seesRows("Locations", "Germany ≈2", "France ≈1")
	r.seesRows("External clicks", "pay.test/go ≈1")
	r.sees("[aria-label=Goals] :is(td, .estimated)", "≈1", "1", "≈33%", "≈ estimated")
	r.downloads("Download the goals", `"goal","converting_visitors (estimated)","conversions","conversion_rate (estimated)"`, `"Signed up",1,1,0.3333333333333333`)

	r.open(p, march+`&page=explore&by=[{"field":"country"}]&measures=[{"op":"distinct","field":"visitor"},{"op":"count"},{"op":"percentile","field":"lcp_ms","percentile":50}]`)
	r.sees(".figure b", "3", "9", "4,500")
	r.Script(sketch)
	r.press("Refresh")
	r.sees(".figure b", "≈3", "9", "≈4,500")
	r.seesRows("Result", "DE ≈2", "FR ≈1")
	r.downloads("Download the result", `"country","Distinct visitor (estimated)","Count of rows","p50 of lcp_ms (estimated)"`, `"DE",2,7,4500`, `"FR",1,2,`)
}
