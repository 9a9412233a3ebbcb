package event

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/x-way/crawlerdetect"

	"github.com/griddlehq/griddle/internal/base/npmpkg"
)

// This second list checks the first. After a new version of either, the test names the agents that need a rule.
var crawlerList = npmpkg.Package{
	Name:      "crawler-user-agents",
	Version:   "1.60.0",
	Integrity: "sha512-p8hKVsnZl3msolBhGW8s86V0tmmcuBSwhTXkzkegGQzTt0A/ysKDHKzek9fichfqL5qBEgDrR9CuGBU0Y7bDrg==",
	Files:     []string{"crawler-user-agents.json"},
}

// listedPeople are on the list, though people use them: Android's HTTP library, the
// browsers inside Instagram and Facebook, two code editors, and a browser for one site.
var listedPeople = regexp.MustCompile(`^okhttp/|IABMV/|MetaIAB| (Code|Trae)/.* Electron/| Fluid/`)

func TestTheListedCrawlersAreBots(t *testing.T) {
	t.Parallel()
	dir, err := crawlerList.Fetch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(dir, crawlerList.Files[0]))
	if err != nil {
		t.Fatal(err)
	}
	var crawlers []struct{ Instances []string }
	if err := json.Unmarshal(content, &crawlers); err != nil || len(crawlers) < 1000 {
		t.Fatalf("the list has %d crawlers: %v", len(crawlers), err)
	}
	described := newAgents()
	for _, crawler := range crawlers {
		// The module's own search is slow, so one agent stands for each crawler.
		for _, userAgent := range crawler.Instances[:min(1, len(crawler.Instances))] {
			if crawlerdetect.IsCrawler(userAgent) && !listedCrawlers().match(strings.ToLower(userAgent)) {
				t.Errorf("%q is on the module's list, and was not found", userAgent)
			}
		}
		for _, userAgent := range crawler.Instances {
			if got, want := described.describe(userAgent).isBot, !listedPeople.MatchString(userAgent); got != want {
				t.Errorf("%q: got %t, want %t", userAgent, got, want)
			}
		}
	}
}

func TestCrawlersThatOnlyTheListKnows(t *testing.T) {
	const chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36 "
	for _, userAgent := range []string{"Typhoeus", "RestSharp/106.1", "pip/24.0", "Project 25499", chrome + "Wappalyzer", chrome + "DebugBear", chrome + "Y!J-BRW/1.0"} {
		if !parseAgent(userAgent).isBot {
			t.Errorf("%q is taken for a person", userAgent)
		}
	}
}

func TestAppsArePeople(t *testing.T) {
	const (
		iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 "
		windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36 "
	)
	for _, userAgent := range []string{
		"Shop/3.1", "Dart/3.5 (dart:io)", "posthog-ios/3.30.0", "Ktor client", "Dalvik/2.1.0 (Linux; U; Android 15; Pixel 9 Build/AP4A)",
		"Shop/3.1 (com.shop.app; build:7; iOS 18.5.0) Alamofire/5.10.2", "Search/1.0 (io.search.app; build:7; iOS 18.5.0) Alamofire/5.10.2",
		"Booking.com/51.2 CFNetwork/1498.700.2 Darwin/23.6.0", "Viber/24.1 CFNetwork/1498.700.2 Darwin/23.6.0",
		"BuzzFeed/2026 CFNetwork/1498.700.2 Darwin/23.6.0", "Lynx/2.9.0 SSL-MM/1.4.1 OpenSSL/3.0",
		iPhone + "[FBAN/FBIOS;FBAV/500.0.0.1;FBDV/iPhone16,1]", iPhone + "Instagram 380.0.0.1 (iPhone16,1; iOS 18_5; en_US)",
		iPhone + "Instagram 11.0.0.21.20 (iPhone7,2; iOS 10_3_3; en_GB; en-GB; scale=2.00; gamut=normal; 750x1334)", iPhone + "(Ecosia ios@11.0.0)",
		iPhone + "GSA/370.0.1 Safari/604.1", iPhone + "[Pinterest/iOS]", iPhone + "Snapchat/13.0 (like Safari/8618.1, panda)",
		iPhone + "[LinkedInApp]/9.31", iPhone + "DuckDuckGo/7 Safari/605.1.15", iPhone + "Line/15.0.0",
		"Reader/2.0 (iPhone; iOS 18.5; Scale/3.00)", "Buddy/4 CFNetwork/1498.700.2 Darwin/23.6.0", "Shop/3.1 Cronet/138.0.7204.0", iPhone + "Outlook-iOS/4.0",
		"Mozilla/5.0 (Linux; Android 15; Pixel 9; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/138.0.0.0 Mobile Safari/537.36 Yandex/25.6",
		"Mozilla/5.0 (Linux; Android 10; OPPO A33) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Mobile Safari/537.36",
		windows + "YaBrowser/25.6.0.0", windows + "Slack/4.45.0 Electron/37.0.0", windows + "Vivaldi/7.5",
	} {
		if parseAgent(userAgent).isBot {
			t.Errorf("%q is taken for a bot", userAgent)
		}
	}
}

// An operation is an agent that is not in the cache.
func BenchmarkParseAgent(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		parseAgent(fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36", i))
	}
}
