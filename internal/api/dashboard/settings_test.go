package dashboard_test

import (
	"net/http"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/browsertest"
)

func settings(r *reader) {
	p := r.newShop("settings")
	r.open(p, "&page=settings")
	r.press("Add a rule")
	r.fill("Pattern 1", "^/(docs")
	r.keys("Replacement 1", "/other"+kb.Enter)
	r.reads("Rule 1, pattern: the regular expression is not valid")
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
	r.seesRows("Properties", "pro 1")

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
	guest.sees("h1", "This link no longer works")
}

func retention(r *reader) {
	daysAgo := func(days int) map[string]any { return viewAt("ada", time.Now().AddDate(0, 0, -days)) }
	p := r.newProject("retention", daysAgo(1), daysAgo(10), daysAgo(20), daysAgo(21))
	r.open(p, "&page=settings")
	r.keys("Days of events", "3"+kb.Enter)
	r.sees("dialog p b", "3 of 4 events")
	r.press("Cancel")
	r.sees("[aria-label=Retention] [role=status]", "Unsaved changes")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `"event_retention_days":0`)

	r.keys("Days of events", kb.End+"0"+kb.Enter)
	r.sees("[aria-label=Retention] [role=status]", "Saved")
	r.fill("Days of events", "15")
	r.keys("Days of events", kb.Enter)
	r.sees("dialog p b", "2 of 4 events")
	r.press("Delete and save")
	r.sees("[aria-label=Retention] [role=status]", "Saved")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `"event_retention_days":15`)
}

func revoking(r *reader) {
	p := r.server.NewProject("revoking")
	p.Call(http.MethodPost, "/keys", `{"kind":"secret","name":"spare"}`).Want(http.StatusCreated)
	r.open(p, "&page=settings&section=keys")
	r.press("Revoke default, capture")
	r.sees("dialog h2", "Revoke the capture key “default”?")
	r.reads("This is the last capture key.")
	r.press("Cancel", "Revoke spare")
	r.sees("dialog h2, dialog .problem", "Revoke the secret key “spare”?")
	r.press("Cancel", "Revoke default, secret")
	r.sees("dialog .problem", "You are signed in with this key, and will be signed out.")
	r.press("Revoke")
	r.sees("h1", "Sign in")
}

func pathRules(r *reader) {
	const status = "[aria-label='Path rules'] [role=status]"
	p := r.newShop("rules")
	r.open(p, "&page=settings")
	r.press("Add a rule")
	// A browser's regular expressions know neither this class nor this group.
	r.fill("Pattern 1", `^/(?P<first>[[:alpha:]]).*`)
	r.fill("Replacement 1", `/\1…`)
	r.sees("[aria-label=Preview] li :is(b, p)", "/d…", "From /docs/a+b", "/p…", "From /pricing")
	r.reads("The rules change 2 of the 3 paths")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `"path_rules":[]`)

	r.keys("Pattern 1", kb.Enter)
	r.sees(status, "Saved")
	r.press("Remove rule 1")
	r.sees(status, "Unsaved changes")
}

func twoTabsSettings(r *reader) {
	p := r.newShop("tabs")
	p.Call(http.MethodPatch, "/settings", `{"path_rules":[{"pattern":"old","replacement":""}]}`).Want(http.StatusOK)
	r.open(p, "&page=settings")
	r.press("Remove rule 1", "Add a rule")
	p.Call(http.MethodPatch, "/settings", `{"usage_retention_days":400,"allowed_hostnames":["a.test"],
		"path_rules":[{"pattern":"old","replacement":""},{"pattern":"theirs","replacement":""}]}`).Want(http.StatusOK)

	r.keys("Pattern 1", "mine"+kb.Enter)
	r.reads("This was changed elsewhere")
	r.seesValues("[aria-label^=Pattern], input[aria-label='Allowed hostnames']", "a.test", "theirs", "mine")
	r.keys("Pattern 2", kb.Enter)
	r.sees("[aria-label='Path rules'] [role=status]", "Saved")

	p.Call(http.MethodPatch, "/settings", `{"usage_retention_days":500}`).Want(http.StatusOK)
	r.keys("Days of events", "36500"+kb.Enter)
	r.sees("[aria-label=Retention] [role=status]", "Saved")
	p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK,
		`[{"pattern":"theirs","replacement":""},{"pattern":"mine","replacement":""}]`, `"event_retention_days":36500,"usage_retention_days":500`)
}

func zones(r *reader) {
	p := r.newShop("zones")
	r.open(p, "&page=settings")
	r.await(`[...document.querySelectorAll("option")].map(e => e.value).filter(zone => /Calcutta|Kolkata|Kiev|Kyiv/.test(zone))`, "Asia/Kolkata", "Europe/Kyiv")
	for _, zone := range [][2]string{{"Asia/Kolkata", "Asia/Kolkata"}, {"kiev", "Europe/Kyiv"}, {"são paulo", "America/Sao_Paulo"}} {
		r.fill("Time zone", zone[0])
		r.keys("Time zone", kb.Enter)
		r.sees("section[aria-label='Time zone'] [role=status]", "Saved")
		p.Call(http.MethodGet, "/settings", nil).Want(http.StatusOK, `"timezone":"`+zone[1]+`"`)
	}
	// The server knows every zone on the list.
	for _, zone := range browsertest.Eval[[]string](r.Tab, `[...document.querySelectorAll("option")].map(e => e.value)`) {
		if _, err := calendar.LoadZone(zone); err != nil {
			r.t.Error(err)
		}
	}

	r.open(p, march)
	r.press("Options")
	r.keys("Time zone", "Asia/Kol"+kb.Enter)
	r.reads("“Asia/Kol” is not a time zone.")
	r.keys("Time zone", kb.End+"kata"+kb.Enter)
	r.focus("Options: Asia/Kolkata")
}
