package event

import (
	"cmp"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"github.com/medama-io/go-useragent"
	names "github.com/medama-io/go-useragent/agents"

	"github.com/griddlehq/griddle/internal/base/memo"
)

// agent is what a user agent says, in the words of PostHog's browser SDK, so
// that events which bring those properties and events which do not agree.
type agent struct {
	browser, os, device string
	isBot               bool
}

const (
	cachedAgents = 20_000
	// longestAgent is how much of a user agent is read. Real ones are far shorter.
	longestAgent = 512
)

var agentParser = sync.OnceValue(useragent.NewParser)

var (
	browserNames = map[names.Browser]string{
		names.BrowserAndroid: "Android Mobile",
		names.BrowserEdge:    "Microsoft Edge",
		names.BrowserIE:      "Internet Explorer",
		names.BrowserSamsung: "Samsung Internet",
		names.BrowserYandex:  "Yandex",
	}
	iOSBrowserNames = map[names.Browser]string{
		names.BrowserChrome:  "Chrome iOS",
		names.BrowserFirefox: "Firefox iOS",
		names.BrowserSafari:  "Mobile Safari",
	}
	osNames = map[names.OS]string{
		names.OSChromeOS: "Chrome OS",
		names.OSMacOS:    "Mac OS X",
	}
)

// agents describes user agents, and remembers the usual ones.
type agents struct{ cache memo.Cache[string, agent] }

func newAgents() *agents {
	return &agents{otter.Must(&otter.Options[string, agent]{MaximumSize: cachedAgents})}
}

func (a *agents) describe(userAgent string) agent {
	if userAgent == "" || userAgent == "-" {
		return agent{}
	}
	userAgent = userAgent[:min(len(userAgent), longestAgent)]
	described, cached := a.cache.GetIfPresent(userAgent)
	if !cached {
		described = parseAgent(userAgent)
		// The clone keeps the cache from holding on to a whole request body.
		a.cache.Set(strings.Clone(userAgent), described)
	}
	return described
}

func parseAgent(userAgent string) agent {
	parsed := agentParser().Parse(userAgent)
	described := agent{
		browser: cmp.Or(browserNames[parsed.Browser()], string(parsed.Browser())),
		os:      cmp.Or(osNames[parsed.OS()], string(parsed.OS())),
		isBot:   isBot(userAgent),
	}
	if parsed.IsIOS() {
		described.browser = cmp.Or(iOSBrowserNames[parsed.Browser()], described.browser)
	}
	if !described.isBot {
		described.device = deviceOf(userAgent, parsed)
	}
	return described
}

// deviceOf follows the SDK's three classes. The parser's own take Android tablets
// for phones and some old versions of Windows for televisions.
func deviceOf(userAgent string, parsed useragent.UserAgent) string {
	says := func(word string) bool { return strings.Contains(userAgent, word) }
	switch {
	case says("iPad"), says("Silk/"), parsed.IsAndroidOS() && !says("Mobi") && !says("Opera Mini"):
		return "Tablet"
	case says("Mobi"), parsed.IsMobile():
		return "Mobile"
	case parsed.OS() != "" || parsed.Browser() != "":
		return "Desktop"
	default:
		return ""
	}
}
