package posthog_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
)

// snippet does what the one that people paste does: it queues init and any early
// call on an array, which /static/array.js then replaces.
func snippet(host, token, options string) string {
	return fmt.Sprintf(`<script>
		window.posthog = Object.assign([["capture", "early"]], {__SV: 1, people: [], _i: [[%q, {api_host: %q, %s}, "posthog"]]})
		</script><script async crossorigin src="%[2]s/static/array.js"></script>`, token, host, options)
}

const shopPage = `<h1>Shop</h1><button id="buy" onclick="this.textContent += '!'">Buy</button>`

// posthog-js sends nothing from a browser that says it is headless or automated.
// The test browser says neither, so the SDK runs with its filter on.
func TestBrowserSDK(t *testing.T) {
	t.Parallel()
	server, browser := apptest.New(t), browsertest.Launch(t)
	// The first run downloads the package, for longer than a page is waited for.
	server.Call("", http.MethodGet, "/static/array.js", nil).Want(http.StatusOK)

	t.Run("snippet", func(t *testing.T) {
		t.Parallel()
		p := capturetest.NewProject(t, server, "snippet", "shop.test")
		site := capturetest.NewSite(t, snippet(server.URL, p.Keys.Capture, "")+shopPage)
		tab := browser.NewTab(t)
		tab.Visit(site + "/?utm_source=news")
		// Each of these is a script of its own, which the config route has to switch on.
		tab.WaitFor(`["errorWrappingFunctions", "initDeadClicksAutocapture", "postHogWebVitalsCallbacks"].every(name => __PosthogExtensions__[name])`)
		tab.Click("#buy")
		tab.Script(`
			setTimeout(() => { throw new Error("out of stock") });
			posthog.identify("ada", {plan: "pro"}, {first_plan: "free"});
			await new Promise(loaded => posthog.onFeatureFlags(loaded));
			posthog.capture("checked", {on: Boolean(posthog.isFeatureEnabled("redesign"))})`)
		p.Await(1, "checked")[0].From("ada").Want("on", "false")
		p.Await(1, "$exception")
		tab.Visit(site + "/cart")

		views := p.Await(2, event.Pageview)
		views[0].Want("$pathname", "/", "utm_source", "news", "$browser", "Chrome", "token", "", "distinct_id", "", "$ip", "")
		views[1].From("ada").Want("$pathname", "/cart")
		p.Await(1, event.Pageleave)[0].Want("$pathname", "/")
		p.Await(1, "early")
		if click := p.Only(event.Autocapture); !strings.Contains(click.Properties.Get("$elements_chain").Text(), `attr_id="buy"`) {
			t.Errorf("the click has no chain that names its button: %s", click.AppendJSON(nil))
		}
		identify := p.Only("$identify").From("ada").Want("$anon_distinct_id", views[0].DistinctID)
		if set := identify.Properties.Get("$set").Text() + identify.Properties.Get("$set_once").Text(); !strings.Contains(set, `"plan":"pro"`) || !strings.Contains(set, `"first_plan":"free"`) {
			t.Errorf("$identify lost what it set: %s", set)
		}
		p.WantOverview(capturetest.Overview{Visitors: 1, Views: 2, Sessions: 1})
	})

	t.Run("cookieless", func(t *testing.T) {
		t.Parallel()
		p := capturetest.NewProject(t, server, "cookieless")
		// With site apps on, the settings come as a script.
		site := capturetest.NewSite(t, snippet(server.URL, p.Keys.Capture, `cookieless_mode: "always", opt_in_site_apps: true`)+shopPage)
		tab := browser.NewTab(t)
		tab.Visit(site + "/")
		tab.WaitFor(`_POSTHOG_REMOTE_CONFIG && __PosthogExtensions__.errorWrappingFunctions`)
		p.Await(1, event.Pageview)
		tab.Visit(site + "/cart")
		if id := p.Await(2, event.Pageview)[1].DistinctID; !strings.HasPrefix(id, "cookieless_") {
			t.Errorf("the visitor is %q", id)
		}
		if stored := browsertest.Eval[string](tab, `document.cookie + Object.keys(localStorage)`); stored != "" {
			t.Errorf("the browser holds %q", stored)
		}
		p.WantOverview(capturetest.Overview{Visitors: 1, Views: 2, Sessions: 1})
	})

	t.Run("loader and a wrong clock", func(t *testing.T) {
		t.Parallel()
		p := capturetest.NewProject(t, server, "loader")
		site := capturetest.NewSite(t, fmt.Sprintf(`<script>
			const RealDate = Date, now = () => RealDate.now() - 5 * 3600e3;
			Date = class extends RealDate { constructor(...at) { super(...at.length ? at : [now()]) } static now = now }
			</script><script src="%[1]s/static/loader.js?project_token=%[2]s" data-api-host=%[1]q></script>`, server.URL, p.Keys.Capture)+shopPage)
		browser.NewTab(t).Visit(site)
		p.Await(1, event.Pageview)
		p.WantOverview(capturetest.Overview{Visitors: 1, Views: 1, Sessions: 1})
	})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	get := func(path string, headers ...string) apptest.Reply {
		return server.Call("", http.MethodGet, path, nil, headers...)
	}
	plain := get("/static/web-vitals.js?v=1.200.0", "Accept-Encoding", "identity").Want(http.StatusOK, "postHogWebVitalsCallbacks")
	if other := get("/static/1.200.0/web-vitals.js"); other.Body != plain.Body || strings.Contains(other.Header.Get("Cache-Control"), "immutable") {
		t.Errorf("another release's path is not the pinned script, or is cached for good: %v", other.Header)
	}
	get("/static/web-vitals.js", "If-None-Match", plain.Header.Get("ETag")).Want(http.StatusNotModified)
	for _, name := range []string{"toolbar.js", "array.js.map", "..%2FLICENSE", "..%2Fdist%2Farray.js"} {
		get("/static/"+name).Want(http.StatusNotFound, "has no script named")
	}
}

func TestScriptsThatCannotBeFetched(t *testing.T) {
	server := apptest.New(t)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "PATH"} {
		t.Setenv(variable, t.TempDir())
	}
	for range 2 {
		server.Call("", http.MethodGet, "/static/array.js", nil).Want(http.StatusServiceUnavailable, "could not fetch posthog-js@", "npm")
	}
}
