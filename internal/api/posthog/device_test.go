package posthog_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/capture/capturetest"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

func TestAnAppIsWhereItsRequestComesFrom(t *testing.T) {
	t.Parallel()
	server := apptest.New(t, func(config *app.Config) {
		config.GeoIP = capturetest.GeoIP(t, "192.0.2.0/24", "DE", "Munich")
		config.Proxies = capture.Proxies{Trusted: capture.Networks{netip.MustParsePrefix("127.0.0.1/32")}}
	})
	s := sender{capturetest.NewProject(t, server, "shop"), server}
	f := func(envelope, userAgent, properties, wantCountry, wantOS string) {
		t.Helper()
		name := fmt.Sprint(len(s.Names()))
		body := fmt.Sprintf(`{%s,"batch":[{"event":%q,"distinct_id":"u","properties":{%s}}]}`, envelope, name, properties)
		s.post("/batch", body, "User-Agent", userAgent, "X-Forwarded-For", "192.0.2.7").Want(http.StatusOK)
		s.Only(name).Want("$geoip_country_code", wantCountry, "$os", wantOS, "$raw_user_agent", "")
	}
	const public, iPhone = `"api_key":"KEY"`, `"$lib":"posthog-ios","$os_name":"iOS","$locale":"de"`
	f(public, "posthog-ios/3.30.0", iPhone, "DE", "iOS")
	f(public, "posthog-android/3.20.0", `"$lib":"posthog-android","$os_name":"Android","$locale":"de-DE"`, "DE", "Android")
	f(public, "posthog-flutter/5.0.0", `"$lib":"posthog-flutter","$os_name":"iPadOS"`, "DE", "iOS")
	f(public, "okhttp/4.12.0", `"$lib":"posthog-react-native"`, "DE", "")
	f(public, "UnityPlayer/2022.3 (UnityWebRequest/1.0, libcurl/8.5.0)", `"$lib":"posthog-unity","$os":"Windows"`, "DE", "Windows")
	f(public, "Shop/1 CFNetwork/1498 Darwin/23", `"$lib":"swift-analytics","$os_name":"tvOS"`, "DE", "tvOS")
	f(public, "posthog-ios/3.30.0", iPhone+`,"$geoip_disable":true`, "", "iOS")
	f(public, "posthog-ios/3.30.0", iPhone+`,"$ip":"198.51.100.1"`, "", "iOS")

	// These come from a server.
	f(public, "posthog-node/5.74.0", iPhone, "", "iOS")
	f(public, "node", `"$lib":"posthog-node","$os_name":"iOS"`, "", "iOS")
	f(public+`,"historical_migration":true`, "curl/8", iPhone, "", "iOS")
	f(strings.Replace(public, "KEY", s.Keys.Write, 1), "curl/8", iPhone, "", "iOS")
}
