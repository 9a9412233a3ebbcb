package posthog_test

import (
	"fmt"
	"testing"

	"github.com/griddlehq/griddle/internal/app/apptest"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/event"
)

func TestScriptTagIsCounted(t *testing.T) {
	server, browser := apptest.New(t), browsertest.Launch(t)
	// Two browsers with one address and user agent are told apart only by what they store.
	for option, want := range map[string]overview{
		"data-stores":     {Visitors: 2, Views: 4, Sessions: 2},
		"data-cookieless": {Visitors: 1, Views: 4, Sessions: 1},
	} {
		t.Run(option, func(t *testing.T) {
			p := newProject(server, option, "shop.test")
			site := newSite(t, fmt.Sprintf(`<script defer src="%s/griddle.js" data-key=%q %s></script>`,
				onHost(server.URL, "stats.test"), p.Keys.Capture, option))
			for range 2 {
				tab := browser.NewTab(t)
				tab.Visit(site + "/?utm_source=news")
				tab.Visit(site + "/cart")
			}
			first := named(await(t, p, 4, event.Pageview), event.Pageview)[0]
			wantProperties(t, first, "$pathname", "/", "utm_source", "news", "$browser", "Chrome", "$ip", "")
			wantOverview(t, p, want)
		})
	}
}
