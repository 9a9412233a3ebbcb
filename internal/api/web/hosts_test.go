package web_test

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func testAllowedHostnamesAreNoSource(t *testing.T, p *apptest.Project) {
	from := func(visitor, referrer string) object {
		return at(0, visitor, "$pageview", "/", object{"$referrer": referrer})
	}
	click := func(target string) object {
		return at(1e9, "a", "$autocapture", "/", object{"$external_click_url": target})
	}
	store(p, from("before", "https://early.example/"))
	p.Call(http.MethodPatch, "/settings", object{"allowed_hostnames": []string{"shop.example", "help.example", "*.brand.example"}}).Want(http.StatusOK)
	store(p, from("a", "https://Help.example:8443/faq"), from("b", "https://de.brand.example/"), from("c", "https://news.example/"),
		view(0, "d", "/?ref=help.example"), click("https://help.example/"), click("https://news.example/"))
	expect(t, p, "breakdown", object{"by": "source"}, `{"data":[{"value":"","views":3},{"value":"early.example"},{"value":"news.example"}]}`)
	expect(t, p, "external_clicks", nil, `{"data":[{"clicks":1}],"total":{"clicks":1}}`)
}
