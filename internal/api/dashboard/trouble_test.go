package dashboard_test

import (
	"net/http"
	"time"

	"github.com/chromedp/chromedp/kb"
)

func tryAgain(r *reader) {
	r.open(r.newShop("again"), march)
	r.seesTotals("3", "5")
	r.Script(`const send = fetch; window.fetch = () => Promise.reject(new TypeError()); window.mend = () => window.fetch = send`)
	r.press("Refresh")
	r.sees(":is([aria-label=Overview], [aria-label=Pages]) .problem", "The server could not be reached.", "The server could not be reached.")
	r.Script("mend()")
	r.press("Try again")
	r.seesTotals("3", "5")
	r.seesRows("Locations", "Germany 2", "France 1")
	r.sees(".problem")
}

func errorsInWords(r *reader) {
	const reason = "the regular expression is not valid: missing closing ): `(`."
	p := r.newShop("words")
	r.open(p, march+`&filter=["page","is","/"]&filter=["page","matches","("]`)
	r.sees("[aria-label=Pages] .problem", "Filter 2: "+reason)

	r.open(p, march)
	r.filter("page", "matches", "(")
	r.sees(".problem, .chip", "T"+reason[1:])

	r.open(p, "&page=settings")
	r.fill("Allowed hostnames", "shop.test, https://shop.test")
	r.keys("Allowed hostnames", kb.Enter)
	r.reads(`Hostname 2: "https://shop.test" is not a hostname`)
}

func customEventsOnly(r *reader) {
	p := r.server.NewProject("custom")
	p.Call(http.MethodPost, "/goals", `{"name":"Paid","event":"purchase"}`).Want(http.StatusCreated)
	r.open(p, "")
	r.reads("Send custom its first view")
	p.Call(http.MethodPost, "/events", `{"event":"purchase","distinct_id":"ada"}`).Want(http.StatusOK)
	r.reads("custom has 1 event, and no views yet")
	r.seesRows("Goals", "Paid 1")
	r.press("Explore the events")
	r.seesRows("Result", "purchase 1")
}

func refusedHostname(r *reader) {
	p := r.server.NewProject("refused")
	p.Call(http.MethodPatch, "/settings", `{"allowed_hostnames":["shop.test"]}`).Want(http.StatusOK)
	send := func(status int) {
		r.server.Call(p.Keys.Capture, http.MethodPost, p.Path+"/events", viewAt("ada", time.Now()), "Origin", "https://www.shop.test").Want(status)
	}
	r.open(p, "")
	r.reads("Waiting for it.")
	send(http.StatusForbidden)
	r.sees(".refused b, .live", "www.shop.test")
	r.press("Allow www.shop.test")
	r.reads("Waiting for it.")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `["shop.test","www.shop.test"]`)
	send(http.StatusOK)
	r.seesTotals("1", "1")
}
