package dashboard_test

import (
	"fmt"
	"net/http"

	"github.com/chromedp/chromedp/kb"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/browsertest"
)

// firstVisits is a new user's way in, with the snippets just as the dashboard shows them.
func firstVisits(r *reader) {
	// The first run downloads posthog-js, for longer than a page is waited for.
	r.server.Call("", http.MethodGet, "/static/array.js", nil).Want(http.StatusOK)

	r.Visit(r.server.URL + "/?page=new")
	r.keys("Key", "wrong"+kb.Enter)
	r.sees("[role=alert]", "The key is unknown or has been revoked.")
	r.fill("Key", r.server.AdminKey)
	r.press("Sign in")
	r.keys("Name", "sites"+kb.Enter)
	r.press("Continue")
	r.reads("Send sites its first view")

	const snippet = `document.querySelector(".copyable code").textContent`
	tagged := capturetest.NewSite(r.t, browsertest.Eval[string](r.Tab, snippet))
	r.press("PostHog SDK")
	r.reads("posthog.init")
	withSDK := capturetest.NewSite(r.t,
		fmt.Sprintf(`<script src="%s/static/array.js"></script><script>%s</script>`, r.server.URL, browsertest.Eval[string](r.Tab, snippet)))

	visitor := r.browser.NewTab(r.t)
	visitor.Visit(tagged + "/tagged?utm_campaign=spring")
	r.seesTotals("1", "1") // With no reload.

	visitor.Visit(tagged + "/both")
	r.browser.NewTab(r.t).Visit(withSDK + "/both")
	r.WaitFor(`(() => {
		const views = document.querySelector("[data-metric=views] b").textContent;
		if (views && views !== "3") document.querySelector("[aria-label=Refresh]").click();
		return views === "3";
	})()`)
	r.seesRows("Pages", "/both 2", "/tagged 1")
	r.seesRows("Devices", "Chrome 2")

	r.Click(`section[aria-label=Pages] a[title="/both"]`)
	r.seesTotals("2", "2")
	r.press("Campaigns", "spring")
	r.sees(".chip", "Page is /both", "UTM campaign is spring")
	r.seesTotals("1", "1")

	r.press("Sign out")
	r.sees("h1", "Sign in")
	r.await(storedKeys)
}
