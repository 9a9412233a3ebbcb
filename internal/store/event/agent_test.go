package event

import "testing"

func TestAgentsHaveTheNamesThatTheBrowserSDKGives(t *testing.T) {
	f := func(platform, rest, browser, os, device string) {
		t.Helper()
		userAgent := "Mozilla/5.0 (" + platform + ") " + rest
		if got, want := parseAgent(userAgent), (agent{browser: browser, os: os, device: device}); got != want {
			t.Errorf("%s: got %+v, want %+v", userAgent, got, want)
		}
	}
	const (
		windows      = "Windows NT 10.0; Win64; x64"
		mac          = "Macintosh; Intel Mac OS X 10_15_7"
		iPhone       = "iPhone; CPU iPhone OS 18_5 like Mac OS X"
		blink        = "AppleWebKit/537.36 (KHTML, like Gecko) "
		webKit       = "AppleWebKit/605.1.15 (KHTML, like Gecko) "
		chrome       = blink + "Chrome/138.0.0.0 Safari/537.36"
		mobileChrome = "Chrome/138.0.0.0 Mobile Safari/537.36"
	)
	f(windows, chrome, "Chrome", "Windows", "Desktop")
	f(windows, chrome+" Edg/138.0.0.0", "Microsoft Edge", "Windows", "Desktop")
	f(windows, chrome+" OPR/120.0.0.0", "Opera", "Windows", "Desktop")
	f("Windows NT 6.1; Trident/7.0; rv:11.0", "like Gecko", "Internet Explorer", "Windows", "Desktop")
	f("compatible; MSIE 9.0; Windows NT 6.1; Trident/5.0", "", "Internet Explorer", "Windows", "Desktop")
	f("Windows; U; Windows NT 5.1; de; rv:1.9.1.3", "Gecko/20090824 Firefox/3.5.3", "Firefox", "Windows", "Desktop")
	f("X11; CrOS x86_64 14541.0.0", chrome, "Chrome", "Chrome OS", "Desktop")
	f("X11; Ubuntu; Linux x86_64; rv:140.0", "Gecko/20100101 Firefox/140.0", "Firefox", "Linux", "Desktop")
	f(mac, chrome, "Chrome", "Mac OS X", "Desktop")
	f(mac, webKit+"Version/18.5 Safari/605.1.15", "Safari", "Mac OS X", "Desktop")
	f(iPhone, webKit+"Version/18.5 Mobile/15E148 Safari/604.1", "Mobile Safari", "iOS", "Mobile")
	f(iPhone, webKit+"CriOS/138.0.7204.119 Mobile/15E148 Safari/604.1", "Chrome iOS", "iOS", "Mobile")
	f(iPhone, webKit+"FxiOS/140.0 Mobile/15E148 Safari/605.1.15", "Firefox iOS", "iOS", "Mobile")
	f("iPad; CPU OS 18_5 like Mac OS X", webKit+"Version/18.5 Mobile/15E148 Safari/604.1", "Mobile Safari", "iOS", "Tablet")
	f("Linux; Android 10; K", blink+mobileChrome, "Chrome", "Android", "Mobile")
	f("Linux; Android 10; K", chrome, "Chrome", "Android", "Tablet")
	f("Linux; Android 10; K", blink+"SamsungBrowser/28.0 "+mobileChrome, "Samsung Internet", "Android", "Mobile")
	f("Linux; Android 11; CUBOT X50", blink+mobileChrome, "Chrome", "Android", "Mobile")
	f("Android 15; Mobile; rv:140.0", "Gecko/140.0 Firefox/140.0", "Firefox", "Android", "Mobile")
}

func TestBots(t *testing.T) {
	described := newAgents()
	for userAgent, want := range map[string]bool{
		"":              false,
		"-":             false,
		"okhttp/4.12.0": false,
		"Shop/3.1 CFNetwork/1498.700.2 Darwin/23.6.0":             false,
		"Mozilla/4.0 (compatible; MSIE 6.0; Windows NT 5.1; SV1)": false,

		"Mozilla/5.0 (compatible; Googlebot/2.1)":                                true,
		"Mozilla/5.0 (compatible; Unheard/1.0; +https://unheard.example/)":       true,
		"Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/138.0.0.0 Safari/537.36": true,
		"Mozilla/4.0 (compatible;)":                                              true,
		"Tiny Tiny RSS/1.11":                                                     true,
		"Feedbin - 1 subscribers":                                                true,
		"Pingdom.com_bot_version_1.4":                                            true,
		"kube-probe/1.30":                                                        true,
		"curl/8.14.1":                                                            true,
		"python-requests/2.32.3":                                                 true,
		"Go-http-client/2.0":                                                     true,
	} {
		if got := described.describe(userAgent).isBot; got != want {
			t.Errorf("%q: got %v, want %v", userAgent, got, want)
		}
	}
}
