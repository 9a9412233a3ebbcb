package dashboard_test

import (
	"net/http"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/griddlehq/griddle/internal/browsertest"
)

func settings(r *reader) {
	p := r.newShop("settings")
	r.open(p, "&page=settings")
	r.press("Add a rule")
	r.fill("Pattern 1", "^/(docs")
	r.keys("Replacement 1", "/other"+kb.Enter)
	r.reads("path_rules[0].pattern")
	r.keys("Pattern 1", kb.End+"|pricing).*"+kb.Enter)
	r.reads("Saved")

	r.keys("Days of events", "36500"+kb.Enter)
	r.sees("[aria-label=Retention] [role=status]", "Saved")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `"event_retention_days":36500,"usage_retention_days":0`)

	r.press("Goals", "Add a goal")
	r.fill("Name", "Went pro")
	r.fill("Event", "signup")
	r.press("Add a condition")
	r.fill("Property", "plan")
	r.keys("Value", "pro"+kb.Enter)
	r.sees(".items p", "Event signup where plan is pro")

	r.open(p, march+"&property=plan")
	r.seesRows("Pages", "/ 3", "/other 2")
	r.seesRows("Goals", "Went pro 1")
	r.press("Went pro")
	r.sees(".chip", "Goal is Went pro")
	r.sees(".figure b", "1", "1", "33%", "3", "5")
	r.seesRows("Locations", "Germany 1", "France 0")
	r.seesRows("Properties", "pro 1", "(not set) 0")

	r.press("Settings", "Delete settings")
	r.keys("Type its name", "other"+kb.Enter)
	r.reads("That is not the project's name.")
	r.fill("Type its name", "settings")
	r.press("Delete")
	r.sees("h1", "Sign in")
	r.server.Call(r.server.AdminKey, http.MethodGet, p.Path, nil).Want(http.StatusNotFound)
}

func shareLink(r *reader) {
	p := r.newShop("shared")
	r.open(p, "&page=settings&section=sharing")
	r.keys("Name of a new link", "Investors"+kb.Enter)
	r.reads("It cannot be shown again.")
	link := browsertest.Eval[string](r.Tab, `document.querySelector(".copyable code").textContent`)

	guest := *r
	guest.Tab = r.browser.NewTab(r.t)
	guest.Visit(link)
	guest.press("Range", "All time")
	guest.seesTotals("4", "6")
	guest.Do(chromedp.Reload())
	guest.seesTotals("4", "6")
	guest.sees("nav a")
	guest.await(`Object.keys(localStorage).filter(name => name.endsWith("key"))`)
	guest.press("Pages: answered by")
	guest.reads("Rows read")
	guest.sees("dialog .plan")
	guest.press("Close")

	r.press("Revoke Investors", "Revoke")
	r.sees(".items li")
	guest.Do(chromedp.Reload())
	guest.sees("[role=alert]", "the key is unknown or has been revoked")
}
