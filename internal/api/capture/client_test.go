package capture

import (
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/store/project"
)

func TestClient(t *testing.T) {
	proxies := Proxies{CountryHeader: "cf-ipcountry"}
	if err := proxies.Trusted.Set("10.0.0.0/8, 2001:db8::1"); err != nil {
		t.Fatal(err)
	}
	f := func(peer string, forwarded []string, country string, want Client) {
		t.Helper()
		r := &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": forwarded, "Cf-Ipcountry": {country}}}
		if got := proxies.Client(r); got != want {
			t.Errorf("%s forwarding %q is %+v, want %+v", peer, forwarded, got, want)
		}
	}
	f("192.0.2.1:80", []string{"192.0.2.2"}, "DE", Client{address: "192.0.2.1"})
	f("10.0.0.1:80", nil, "de", Client{address: "10.0.0.1", country: "DE"})
	f("10.0.0.1:80", []string{"192.0.2.9, 192.0.2.2, 10.0.0.2"}, "XX", Client{address: "192.0.2.2"})
	f("10.0.0.1:80", []string{"10.0.0.3", "192.0.2.2:5000", "10.0.0.2,"}, "T1", Client{address: "192.0.2.2"})
	f("10.0.0.1:80", []string{"10.0.0.3, 10.0.0.2"}, "Germany", Client{address: "10.0.0.3"})
	f("10.0.0.1:80", []string{"192.0.2.9, unknown"}, "", Client{})
	f("[::ffff:10.0.0.1]:80", []string{"::ffff:192.0.2.2"}, "", Client{address: "192.0.2.2"})
	f("[2001:db8::1]:80", []string{"[2001:DB8::2]:443"}, "", Client{address: "2001:db8::2"})
	f("[2001:db8::3]:80", []string{"192.0.2.2"}, "", Client{address: "2001:db8::3"})

	for _, list := range []string{"proxy.example", "10.0.0.0/33", "10.0.0.1,"} {
		if new(Networks).Set(list) == nil {
			t.Errorf("%q is taken for a list of networks", list)
		}
	}
}

func TestLoopbackIsTrustedUnlessProxiesAreNamed(t *testing.T) {
	f := func(trusted, peer, header, value, want string) {
		t.Helper()
		var proxies Proxies
		if trusted != "" {
			if err := proxies.Trusted.Set(trusted); err != nil {
				t.Fatal(err)
			}
		}
		r := &http.Request{RemoteAddr: peer, Header: http.Header{}}
		r.Header.Set(header, value)
		if got := proxies.Address(r).String(); got != want {
			t.Errorf("trusting %q, %s with %s: %s is %s, want %s", trusted, peer, header, value, got, want)
		}
	}
	f("", "127.0.0.1:80", "X-Forwarded-For", "192.0.2.9, 192.0.2.2, 127.0.0.2", "192.0.2.2")
	f("", "[::1]:80", "X-Real-IP", "192.0.2.2", "192.0.2.2")
	f("", "127.0.0.1:80", "Forwarded", `for=192.0.2.9, proto=https;For="[2001:db8::2]:443";by=127.0.0.1`, "2001:db8::2")
	f("", "10.0.0.1:80", "X-Forwarded-For", "192.0.2.2", "10.0.0.1")
	f("none", "127.0.0.1:80", "X-Forwarded-For", "192.0.2.2", "127.0.0.1")
	f("10.0.0.0/8", "127.0.0.1:80", "X-Forwarded-For", "192.0.2.2", "127.0.0.1")
}

func TestCheckPage(t *testing.T) {
	settings := project.Settings{AllowedHostnames: []string{"shop.test", "*.cdn.test"}}
	f := func(origin, page string, want bool) {
		t.Helper()
		if err := CheckPage(settings, origin, page); (err == nil) != want {
			t.Errorf("origin %q and page %q give %v", origin, page, err)
		}
	}
	f("https://shop.test:8443", "", true)
	f("null", "https://SHOP.test/100%?a", true)
	f("", "https://eu.cdn.test#top", true)
	f("null", "", false)
	f("https://copy.test", "https://shop.test/", false)
	f("https://shop.test", "https://copy.test/", false)
	f("", "https://shop.test@copy.test/", false)
	f("", "https://copy.test/https://shop.test", false)
	if err := CheckPage(project.Settings{}, "null", ""); err != nil {
		t.Errorf("a project with no list gives %v", err)
	}
}
