package plausible_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/base/npmpkg"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
)

var tracker = npmpkg.Package{
	Name:      "@plausible-analytics/tracker",
	Version:   "0.4.6",
	Integrity: "sha512-nbu6xGgSP6jeYuoVklZBzucUnIpo75tVu3Kr+R0EDycVKaMC/jF5Q/YCaM/8gR4fPZ1IDcXt6FdBJFZ1uZwEPA==",
	Files:     []string{"plausible.js"},
}

func TestTracker(t *testing.T) {
	t.Parallel()
	server, tab := apptest.New(t), browsertest.New(t)
	dir, err := tracker.Fetch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile(filepath.Join(dir, "plausible.js"))
	if err != nil {
		t.Fatal(err)
	}
	p := capturetest.NewProject(t, server, "shop", "shop.test")
	site := capturetest.NewSite(t, fmt.Sprintf(`<h1>Shop</h1><script type="module">%s
		init({domain: "shop.test", endpoint: "%s/api/event", hashBasedRouting: true})</script>`, script, server.URL))

	tab.Visit(site + "/?utm_source=news")
	p.Await(1, event.Pageview)[0].Want("$pathname", "/", "utm_source", "news", "$browser", "Chrome", "$ip", "")
	tab.Script(`location.hash = "/cart?step=1"`)
	p.Await(2, event.Pageview)[1].Want("$pathname", "/#/cart")
	status := browsertest.Eval[int](tab, `new Promise(done => plausible("Paid", {
		props: {plan: "pro"}, revenue: {currency: "EUR", amount: 9.5}, callback: result => done(result.status)}))`)
	if status != http.StatusAccepted {
		t.Errorf("the page saw status %d", status)
	}
	p.Only("Paid").Want("plan", "pro", "revenue", "9.5", "currency", "EUR")
	p.Await(1, "engagement")[0].Want("scroll_depth", "100")
	p.WantOverview(capturetest.Overview{Visitors: 1, Views: 2, Sessions: 1})
}

func TestEventsAPI(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	post := func(body string, headers ...string) apptest.Reply {
		return server.Call("", http.MethodPost, "/api/event", body, append(headers, "User-Agent", browsertest.UserAgent)...)
	}
	send := func(name, domain, url string, headers ...string) apptest.Reply {
		return post(fmt.Sprintf(`{"name":%q,"domain":%q,"url":%q}`, name, domain, url), headers...)
	}
	shop := capturetest.NewProject(t, server, "shop", "www.shop.test", "shared.test", "blog.test")
	blog := capturetest.NewProject(t, server, "blog.test", "blog.test", "shared.test")
	closed := capturetest.NewProject(t, server, "closed.test")

	send("by hostname", "shop.test", "https://www.shop.test/").Want(http.StatusAccepted, "ok")
	send("by name", "Blog.test", "https://blog.test/").Want(http.StatusAccepted)
	send("by key", closed.Keys.Capture, "app://localhost/").Want(http.StatusAccepted)
	send("by list", "shop, blog.test,shop.test,unknown.test", "https://shared.test/").Want(http.StatusAccepted)
	send("by first listing", "shared.test", "https://shared.test/").Want(http.StatusAccepted)
	send("x", "closed.test", "https://closed.test/").Want(http.StatusForbidden, "allowed_hostnames")
	send("x", closed.Keys.Read, "https://closed.test/").Want(http.StatusForbidden)
	send("x", "shop", "https://copy.test/").Want(http.StatusForbidden, "copy.test")
	send("x", "shop", "https://shared.test/", "Origin", "https://copy.test").Want(http.StatusForbidden, "copy.test")
	for p, want := range map[capturetest.Project]string{shop: "[by hostname by list by first listing]", blog: "[by name by list]", closed: "[by key]"} {
		if got := fmt.Sprint(p.Names()); got != want {
			t.Errorf("%s holds %s, want %s", p.Name, got, want)
		}
	}
	if shop.Only("by list").DistinctID == blog.Only("by list").DistinctID {
		t.Error("a visitor can be followed from one project to another")
	}

	post(`{"n":"old","d":"shop","u":"https://shared.test/a#token","r":"https://news.test/","p":"{\"plan\":\"pro\"}"}`).Want(http.StatusAccepted)
	shop.Only("old").From(shop.Only("by list").DistinctID).Want("plan", "pro", "$current_url", "https://shared.test/a", "$referrer", "https://news.test/")

	send("proxied", "shop", "https://shared.test/", "X-Forwarded-For", "192.0.2.1").Want(http.StatusAccepted)
	if shop.Only("proxied").DistinctID == shop.Only("old").DistinctID {
		t.Error("two visitors behind a proxy on this machine are one")
	}

	post(`[]`).Want(http.StatusBadRequest, "JSON object")
	post(`{"u":"https://shared.test/","d":"shop"}`).Want(http.StatusBadRequest, "name is required")
	post(`{"n":"x","d":"shop"}`).Want(http.StatusBadRequest, "url is required")
	post(`{"n":"x","u":"https://shared.test/","d":" , "}`).Want(http.StatusBadRequest, "domain is required")
	post(`{"n":"x","u":"https://shared.test/","d":"shop","p":[1]}`).Want(http.StatusBadRequest, "props must be an object")
	send(fmt.Sprintf("%02000d", 0), "shop", "https://shared.test/").Want(http.StatusBadRequest, "longer than")
}

func TestListingAHostnameTakesNothingFromAnotherProject(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	// The rival is the older project, and has a pattern that would cover every site.
	rival := capturetest.NewProject(t, server, "rival", "*.test")
	shop := capturetest.NewProject(t, server, "shop", "*.shop.test", "shop.test")
	allow := func(p capturetest.Project, hostnames ...string) {
		p.Call(http.MethodPatch, "/settings", map[string][]string{"allowed_hostnames": hostnames}).Want(http.StatusOK)
	}
	send := func(domain string) {
		body := fmt.Sprintf(`{"name":%[1]q,"domain":%[1]q,"url":"https://%[1]s/"}`, domain)
		server.Call("", http.MethodPost, "/api/event", body).Want(http.StatusAccepted)
	}
	allow(rival, "*.test", "shop.test", "www.shop.test", "eu.shop.test")
	allow(shop, "SHOP.test", "*.shop.test", "new.test")
	send("shop.test")
	send("eu.shop.test")
	send("new.test")
	if got := fmt.Sprint(shop.Names(), rival.Names()); got != "[shop.test eu.shop.test new.test] []" {
		t.Errorf("the shop and its rival hold %s", got)
	}
}
