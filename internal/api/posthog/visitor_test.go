package posthog_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/browsertest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestOnlyBrowserRoutesDescribeTheVisitor(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	// Registered first, so that it runs once the server has stopped writing.
	t.Cleanup(func() {
		if strings.Contains(log.String(), "192.0.2.") {
			t.Errorf("the log holds an address: %s", &log)
		}
	})
	server := apptest.New(t, func(config *app.Config) {
		config.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		config.GeoIP = capturetest.GeoIP(t, "192.0.2.0/24", "DE", "Munich")
		config.Proxies = capture.Proxies{Trusted: capture.Networks{netip.MustParsePrefix("127.0.0.1/32")}, CountryHeader: "CF-IPCountry"}
	})
	s := sender{capturetest.NewProject(t, server, "shop"), server}
	f := func(path, properties string, headers []string, wantBrowser, wantCountry, wantCity string) {
		t.Helper()
		name := fmt.Sprint(len(s.Names()))
		s.post(path, one(name, properties), append(headers, "User-Agent", browsertest.UserAgent, "X-Forwarded-For", "192.0.2.7")...).Want(http.StatusOK)
		s.Only(name).Want("$browser", wantBrowser, "$geoip_country_code", wantCountry, "$geoip_city_name", wantCity)
	}
	f("/e/", "", nil, "Chrome", "DE", "Munich")
	f("/e/", "", []string{"CF-IPCountry", "FR"}, "Chrome", "FR", "")
	f("/e/", `"$geoip_disable":true`, []string{"CF-IPCountry", "FR"}, "Chrome", "", "")
	f("/i/v0/e/", "", []string{"Origin", "https://shop.test"}, "Chrome", "DE", "Munich")
	f("/i/v0/e/", "", nil, "", "", "")
	f("/batch/", "", []string{"CF-IPCountry", "FR"}, "", "", "")
	f("/batch/", `"$ip":"192.0.2.9"`, nil, "", "DE", "Munich")

	view := func(path, distinctID, properties, address, userAgent string) apptest.Reply {
		body := fmt.Sprintf(`{"api_key":"KEY","event":"$pageview","distinct_id":%q,"properties":{"$cookieless_mode":true%s}}`, distinctID, properties)
		return s.post(path, body, "X-Forwarded-For", address, "User-Agent", userAgent)
	}
	const nobody, chrome = "$posthog_cookieless", browsertest.UserAgent
	view("/e/", nobody, `,"$device_id":null`, "192.0.2.1", chrome).Want(http.StatusOK)
	view("/e/", "ada", "", "198.51.100.1, 192.0.2.1", chrome).Want(http.StatusOK)
	view("/batch/", nobody, `,"$ip":"192.0.2.1","$raw_user_agent":"`+chrome+`"`, "192.0.2.200", "posthog-node").Want(http.StatusOK)
	s.WantOverview(capturetest.Overview{Visitors: 1, Views: 3, Sessions: 1})
	view("/e/", nobody, "", "192.0.2.2", chrome).Want(http.StatusOK)
	view("/e/", nobody, "", "192.0.2.1", chrome+" Edg/140.0").Want(http.StatusOK)
	view("/e/", nobody, `,"$cookieless_extra":"desk 2"`, "192.0.2.1", chrome).Want(http.StatusOK)
	view("/e/", nobody, "", "192.0.2.3", "Googlebot/2.1").Want(http.StatusOK)
	view("/batch/", nobody, "", "192.0.2.4", chrome).Want(http.StatusBadRequest, "needs the visitor's $ip")
	s.WantOverview(capturetest.Overview{Visitors: 4, Views: 6, Sessions: 4})
	if export := s.Call(http.MethodGet, "/export", nil).Body; strings.Contains(export, "192.0.2.") {
		t.Errorf("an address is stored: %s", export)
	}
}
