package posthog_test

import (
	"fmt"
	"testing"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
)

func TestScriptTagIsCounted(t *testing.T) {
	t.Parallel()
	server, browser := apptest.New(t), browsertest.Launch(t)
	// Two browsers with one address and user agent are told apart only by what they store.
	for option, want := range map[string]capturetest.Overview{
		"data-stores":     {Visitors: 2, Views: 4, Sessions: 2},
		"data-cookieless": {Visitors: 1, Views: 4, Sessions: 1},
	} {
		t.Run(option, func(t *testing.T) {
			p := capturetest.NewProject(t, server, option, "shop.test")
			site := capturetest.NewSite(t, fmt.Sprintf(`<script defer src="%s/griddle.js" data-key=%q %s></script>`, server.URL, p.Keys.Capture, option))
			for range 2 {
				tab := browser.NewTab(t)
				tab.Visit(site + "/?utm_source=news")
				tab.Visit(site + "/cart")
			}
			p.Await(4, event.Pageview)[0].Want("$pathname", "/", "utm_source", "news", "$browser", "Chrome", "$ip", "")
			p.WantOverview(want)
		})
	}
}
