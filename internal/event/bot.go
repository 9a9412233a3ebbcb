package event

import (
	"slices"
	"strings"
)

// botMarks betray a program wherever they stand in a user agent. No browser
// gives an address to complain to, so a URL or an @ is one of them.
var botMarks = strings.Fields(`
	http:// https:// www. @
	bot crawl spider slurp scrap archiver indexer fetch harvest
	feed rss reeder newsify liferea newsblur netnewswire inoreader theoldreader flipboardproxy simplepie akregator
	monitor uptime pingdom statuscake site24x7 datadog newrelic checkly nagios zabbix check_http kube-probe
	healthcheck health-check blackbox prometheus synthetic
	headless phantomjs puppeteer playwright selenium cypress prerender lighthouse pagespeed gtmetrix ptst/
	preview externalhit externalagent embedly iframely favicon validator checker sleuth scanner
	appengine-google mediapartners-google apis-google google-inspectiontool googleother google-read-aloud
	googleimageproxy chatgpt-user claude-user perplexity-user anthropic-ai cohere-ai
	nutch heritrix httrack larbin binlar ezooms daumoa siteexplorer portscout zgrab masscan nmap nikto sqlmap
	nuclei censys wpscan libwww httpclient http-client http_request urllib python
`)

// botPrefixes are HTTP libraries and tools, which name themselves first. The
// libraries of phone apps (okhttp, CFNetwork, Dart) are not here: people use those.
var botPrefixes = strings.Fields(`
	curl wget aria2 httpie postman insomnia java/ ruby faraday php guzzle perl lwp- mechanize axios node undici
	deno/ bun/ got/ reqwest hackney apachebench k6/ wordpress whatsapp/ chef puppet ansible
`)

// notBotMarks are the names of phones and browsers that contain a mark.
var notBotMarks = strings.NewReplacer("cubot", "", "edition preview", "")

// isBot reports whether a user agent belongs to a program that nobody is looking
// at: a crawler, feed reader, monitor, link preview or script.
func isBot(userAgent string) bool {
	lower := notBotMarks.Replace(strings.ToLower(userAgent))
	switch lower {
	case "mozilla/4.0", "mozilla/5.0", "mozilla/4.0 (compatible;)", "mozilla/5.0 (compatible)":
		return true
	}
	return slices.ContainsFunc(botMarks, func(mark string) bool { return strings.Contains(lower, mark) }) ||
		slices.ContainsFunc(botPrefixes, func(prefix string) bool { return strings.HasPrefix(lower, prefix) })
}
