package event

import "strings"

// botMarks betray a program wherever they stand in a user agent. No browser
// gives an address to complain to, so a URL or an @ is one of them.
var botMarks = strings.Fields(`
	http:// https:// www. @ (at) [at]
	bot crawl spider slurp scrap archiver indexer fetch harvest
	feed rss reeder newsify liferea newsblur netnewswire inoreader theoldreader flipboardproxy simplepie akregator
	monitor uptime pingdom statuscake site24x7 datadog newrelic checkly nagios zabbix check_http kube-probe
	healthcheck health-check blackbox prometheus synthetic
	headless phantomjs puppeteer playwright selenium cypress prerender lighthouse pagespeed gtmetrix ptst/
	preview externalhit externalagent embedly iframely favicon validator checker sleuth scanner
	appengine-google mediapartners-google apis-google playstore-google google-inspectiontool googleother google-read-aloud
	google-ads googleimageproxy chatgpt-user claude-user perplexity-user anthropic-ai cohere-ai
	nutch heritrix httrack larbin binlar ezooms daumoa siteexplorer portscout zgrab masscan nmap nikto sqlmap
	nuclei censys turingos wpscan libwww httpclient http-client http_request urllib python
`)

// notBotMarks are the names of phones, browsers and apps that contain a mark.
var notBotMarks = strings.NewReplacer(
	"cubot", "", " m bot ", " ", " b bot ", " ", " idbot", " ", " id bot ", " ", "power bot", "", "abbott", "",
	"edition preview", "", "buzzfeed", "", "farfetch", "", "verssed", "", "ecosia android@", "android ", "ecosia ios@", "ios ")

// botWords are services that pose as a browser and add their name.
var botWords = setOf(`
	adbeat.com appinsights collapsify cookiehubscan cookiehubverify dareboost datanyze dlc foregenix geedoshopproductfinder
	hardenize hotjar inspector ips-agent linktiger manus-user marketgoo netshelter newsai newsnow nitro-optimizer-agent
	openvas outbrain pwabuilderhttpagent readable rigor securityheaders silktide sindup splash testlocally thousandeyes
	watchtowr ylt biglotron google-physicalweb`)

// toolPrefixes are HTTP libraries and tools, which name themselves first. The
// libraries of phone apps (okhttp, CFNetwork, Dart) are not here: people use those.
var toolPrefixes = strings.Fields(`
	curl wget aria2 httpie postman insomnia java/ ruby faraday php guzzle perl lwp- mechanize axios node undici
	deno/ bun/ got/ reqwest hackney apachebench k6/ wordpress whatsapp/ chef puppet ansible
	ahc/ jetty/ jersey/ colly httpunit http_get ps_daily sitesucker modularconnector
`)

// deviceMarks are those of phones and their apps, which may bear a service's name or address.
var deviceMarks = strings.Fields(`android iphone ipad ipod ios/ ios; alamofire cfnetwork darwin dalvik okhttp dart/ midp symbian mobile/ electron/`)

// systemMarks are those of other browsers and desktop apps.
var systemMarks = strings.Fields(`windows win32 win64 macintosh macos linux x11 gecko opera lynx w3m`)

var compatibleBrowsers = strings.Fields(`msie trident konqueror opera icab netfront polaris teleca obigo`)

// addressEndings make a word an address, by which a service says whose it is.
var addressEndings = setOf(`com org io ai de fr nu ua ly gy bg`)

// These tell a service from an app, in an agent that names no device or system. A mark is
// a word for what services do, and a prefix is the name of one that says no more.
var (
	serviceMarks = strings.Fields(`
		search scan check hook archiv copier copy finder parser generator connector resolver retriever classifier scorer
		screenshot certificate ssl dcv association callout explore radar matcher lookup gathering services gateway proxy
		google cloudflare cloudfront yahoo facebookcatalog meta-external w3c github- salesforce`)
	servicePrefixes = strings.Split(strings.Join(strings.Fields(`
		acquia, acunetix, adminlabs, adventurer, alienfarm, alittle, bitdiscovery, blackboard, blackduck, bling erp,
		blogtrottr, bluesky/, brandwatch, btwebclient, bushbaby, capitaloneshopping, catchpoint, coccoc, crusty, determ,
		discourse, disqus, dmbrowser, download ninja, ds9, easybill, emailwolf, emoney, exodusmovement, fastdast, fastmailua,
		funnelback, gigablast, gopay, happywing, hatena, hello world, imagemind, integromat, jumio, keycdn, klaviyo,
		legalmonster, magellan, make/, managewp, metorik, mollie, netapi, netvigie, newspaper/, nextcloud-news, ning/,
		novellum, nuzzel, nvdorz, omnisend, onetrust, owler, panopta, pcore, pdf24, potions, reelevant, sendgrid, snipcart, sora pos,
		sparkpost, sparkshipping, spawning, stape, termly, the knowledge ai, trustly, tumblr/, upflow, uptrends, vaultpress,
		venus/, viber, whatsapp, whatweb, wjhro, wordup, wpumbrella, yokoy, zapier, zmeu`), " "), ", ")
)
