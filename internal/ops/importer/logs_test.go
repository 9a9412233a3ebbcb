package importer

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	browser      = "Mozilla/5.0 (X11; Linux) Firefox/120.0"
	afterClient  = ` - - [01/Mar/2026:10:00:00 +0000] "GET /a?b=1 HTTP/1.1" 200 5 "https://r.example/" "` + browser + `"`
	balancerLine = `h2 2026-03-01T10:00:00.000041Z app/lb/50 192.0.2.1:2817 10.0.0.1:80 0.1 0.0 0.0 200 200 0 57 ` +
		`"GET https://a.example:443/a?b=1 HTTP/2.0" "` + browser + `" ECDHE TLSv1.2 arn:x "Root=1" "a.example" "-"`
	iisLog = "#Software: Microsoft Internet Information Services 10.0\r\n#Date: 2026-03-01 00:00:00\r\n" +
		"#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) cs-host sc-status X-Forwarded-For\r\n" +
		"2026-03-01 10:00:00 198.51.100.9 GET /a b=1 10.0.0.2 Mozilla/5.0+(X11;+Linux)+Firefox/120.0 https://r.example/ a.example 200 192.0.2.1,+10.0.0.3\r\n"
	caddyLine = `{"level":"info","ts":1772359200,"msg":"handled request","request":{"remote_ip":"10.0.0.2","client_ip":"10.0.0.2","method":"GET",` +
		`"host":"a.example","uri":"/a?b=1","headers":{"User-Agent":["` + browser + `"],"Referer":["https://r.example/"],"Cookie":["secret"],` +
		`"X-Forwarded-For":["192.0.2.1","10.0.0.3"]}},"user_id":"","status":200,"resp_headers":{"Set-Cookie":["secret"]}}`
)

// seen is what the web numbers depend on.
func seen(in event.Input) string {
	text := func(name string) string { return in.Properties.Get(name).Text() }
	return fmt.Sprint(in.Event, " ", in.Timestamp.UTC().Format(time.DateTime), " ", in.DistinctID+text(addressProperty), " ",
		text(urlProperty), " ", text(referrerProperty), " ", text(agentProperty))
}

func viewOf(address, host string) string {
	return "$pageview 2026-03-01 10:00:00 " + address + " " + absoluteURL(host, "/a?b=1") + " https://r.example/ " + browser
}

func wantOneView(t *testing.T, opts Options, content, want string) {
	t.Helper()
	r := importText(opts, content+"\n")
	if r.err != nil || len(r.events) != 1 {
		t.Errorf("%s\ngives error %v\n%s", content, r.err, r.Summary)
	} else if got := seen(r.events[0]); got != want {
		t.Errorf("%s\n got %s\nwant %s", content, got, want)
	} else if line := spelled(r.events)[0]; strings.Contains(line, "secret") || strings.Count(line, "192.0.2.") > 1 {
		t.Errorf("%s keeps a header or an address", line)
	}
}

func TestTheVisitorBehindProxies(t *testing.T) {
	cdn := Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}}
	f := func(opts Options, peer, tail, want string) {
		t.Helper()
		wantOneView(t, opts, peer+afterClient+" "+tail, viewOf(want, ""))
	}
	for _, peer := range []string{"10.0.0.2", "127.0.0.1", "::1", "fd00::2", "::ffff:172.18.0.1", "100.64.0.7", "unix:", "-", "localhost", "lb.internal"} {
		f(Options{}, peer, `"192.0.2.1"`, "192.0.2.1")
	}
	for _, tail := range []string{
		`"203.0.113.9, 192.0.2.1, 10.0.0.3"`, `192.0.2.1, 10.0.0.3 0.003`, `"unknown,192.0.2.1:51234"`, `0.003 "a.example" "192.0.2.1"`,
		`"10.0.0.9:8080" "192.0.2.1"`, `"192.0.2.1" "192.0.2.1" 198.51.100.7:443`, `rt=0.1 ua="198.51.100.7" xff="192.0.2.1"`, `"-" realip=192.0.2.1`,
		`forwarded="for=192.0.2.1;proto=https"`,
	} {
		f(Options{}, "10.0.0.2", tail, "192.0.2.1")
	}
	f(Options{}, "10.0.0.2", `"[2001:db8::1]:80"`, "2001:db8::1")
	f(Options{}, "10.0.0.2", `"-"`, "10.0.0.2")
	f(Options{}, "10.0.0.2", `"192.168.1.7, 10.0.0.3"`, "192.168.1.7")
	f(Options{}, "10.0.0.2", `1 "router@docker" "http://198.51.100.7:80" 10.0.0.9:80 3ms`, "10.0.0.2")
	f(Options{}, "192.0.2.1", `"203.0.113.9"`, "192.0.2.1")
	f(Options{}, "198.51.100.7", `"192.0.2.1"`, "198.51.100.7")
	f(cdn, "198.51.100.7", `"203.0.113.9, 192.0.2.1"`, "192.0.2.1")
	f(cdn, "10.0.0.2", `"192.0.2.1, 198.51.100.7" "192.0.2.1"`, "192.0.2.1")
}

func TestWhatStandsBeforeTheAddress(t *testing.T) {
	const stamp = "2026-03-01T10:00:00.123456789Z"
	for _, prefix := range []string{
		"web-1  | ", "\x1b[36mshop.web_1  |\x1b[0m ", "web-1 | " + stamp + " ", stamp + " ", stamp + " stdout F ", "[pod/web-7d/nginx] ",
		"Mar  1 10:00:00 web1.example.com nginx[12]: ", "<190>Mar  1 10:00:00 10.0.0.5 nginx: ", "Mar 1 10:00:00 web1.example.com ",
		stamp + " web1.example.com nginx: ", stamp + " app[web.1]: ", "<190>1 " + stamp + " 10.0.0.5 nginx - - - ", "web-7d nginx ",
		"0.003 ", "1234 ", "3ms ", "_ ", "/var/log/nginx/access.log.1:", "access.log:17:", "10.0.0.2 ", "\x00\x00",
	} {
		wantOneView(t, Options{}, prefix+"192.0.2.1"+afterClient, viewOf("192.0.2.1", ""))
		if !strings.HasSuffix(prefix, ":") {
			wantOneView(t, Options{}, prefix+"a.example 192.0.2.1"+afterClient, viewOf("192.0.2.1", "a.example"))
		}
	}
	for head, want := range map[string]string{
		"a.example line-1.isp.example":        viewOf("line-1.isp.example", "a.example"),
		"blog.example:443 line-1.isp.example": viewOf("line-1.isp.example", "blog.example"),
		"web-1 | line-1.isp.example":          viewOf("line-1.isp.example", ""),
		"a.example 0.003 192.0.2.1":           viewOf("192.0.2.1", "a.example"),
		"198.51.100.7:80 192.0.2.1":           viewOf("192.0.2.1", "198.51.100.7"),
		"192.0.2.1 10.0.0.2":                  viewOf("192.0.2.1", ""),
		"192.0.2.1 0.003":                     viewOf("192.0.2.1", ""),
		"10.0.0.2 (192.0.2.1, 10.0.0.3)":      viewOf("192.0.2.1", ""),
		"10.0.0.2 - [192.0.2.1]":              viewOf("192.0.2.1", ""),
		"a.example 192.0.2.1, 10.0.0.3":       viewOf("192.0.2.1", "a.example"),
	} {
		wantOneView(t, Options{}, head+afterClient, want)
	}
	wantOneView(t, Options{}, "192.0.2.1"+strings.Replace(afterClient, "- - ", "- b.example - c ", 1), viewOf("192.0.2.1", ""))
	wantOneView(t, Options{}, fmt.Sprintf(`{"log":%q,"stream":"stdout","time":%q}`, "192.0.2.1"+afterClient+"\n", stamp), viewOf("192.0.2.1", ""))
	wantOneView(t, Options{}, fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"1","MESSAGE":%q}`, "192.0.2.1"+afterClient), viewOf("192.0.2.1", ""))
	wantOneView(t, Options{}, `db-1 | {"msg":"up"}`+"\n"+strings.Repeat("web-1 | starting\n", 2*sampleLines)+"web-1 | 192.0.2.1"+afterClient, viewOf("192.0.2.1", ""))
}

func TestLayoutsThatNeedNoFlag(t *testing.T) {
	line := "a.example 192.0.2.1" + afterClient
	for _, content := range []string{
		strings.Replace(line, "[01/Mar/2026:10:00:00 +0000]", "[2026-03-01T11:00:00+01:00]", 1),
		strings.Replace(line, "[01/Mar/2026:10:00:00 +0000]", "2026-03-01T10:00:00.123Z", 1),
		strings.Replace(line, " 200 5 ", " 200 5 0.003 ", 1),
		"192.0.2.1" + afterClient + ` host="a.example"`,
		iisLog,
		"#Fields: time c-ip cs-uri-stem\n" + iisLog,
		"#Version: 1.0\n#Fields: date time c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header\n" +
			"2026-03-01\t10:00:00\t192.0.2.1\tGET\td1.cloudfront.net\t/a\t200\thttps://r.example/\tMozilla/5.0%2520(X11;%2520Linux)%2520Firefox/120.0\tb=1\ta.example",
		`{"date":"2026-03-01","time":"10:00:00","c-ip":"192.0.2.1","cs-method":"GET","cs(Host)":"d1.cloudfront.net","x-host-header":"a.example","cs-uri-stem":"/a",` +
			`"cs-uri-query":"b=1","sc-status":"200","cs(Referer)":"https://r.example/","cs(User-Agent)":"Mozilla/5.0%20(X11;%20Linux)%20Firefox/120.0","cs(Cookie)":"secret"}`,
		`{"level":"info","ts":1772359100,"msg":"serving"}` + "\n" + caddyLine,
		"caddy-1  | " + caddyLine,
		"2026-03-01T10:00:00+00:00 web1 3f2a1b9c0d4e[12]: " + caddyLine,
		fmt.Sprintf(`{"log":%q,"stream":"stderr"}`, caddyLine),
		`{"ClientAddr":"192.0.2.1:5000","ClientHost":"192.0.2.1","ClientUsername":"-","DownstreamStatus":200,"OriginStatus":404,"RequestAddr":"a.example:443",` +
			`"RequestHost":"a.example","RequestMethod":"GET","RequestPath":"/a?b=1","StartUTC":"2026-03-01T10:00:00Z","request_User-Agent":"` + browser +
			`","request_Referer":"https://r.example/","request_Authorization":"secret","request_X-Api-Key":"secret","origin_X-Token":"secret"}`,
		`{"msec":"1772359200.000","remote_addr":"10.0.0.2","http_x_forwarded_for":"192.0.2.1","remote_user":"-","request":"GET /a?b=1 HTTP/1.1","uri":"/index.php",` +
			`"request_time":"0.003","status":"200","http_host":"a.example","http_referer":"https://r.example/","http_user_agent":"` + browser + `"}`,
		`{"time":"[01/Mar/2026:10:00:00 +0000]","host":"192.0.2.1","vhost":"a.example","user":"-","method":"GET","path":"/a","query":"?b=1","code":200,` +
			`"referer":"https://r.example/","agent":"` + browser + `"}`,
		`{"timestamp":"2026-03-01T10:00:00Z","httpRequest":{"requestMethod":"GET","requestUrl":"https://a.example/a?b=1","status":200,"remoteIp":"192.0.2.1",` +
			`"referer":"https://r.example/","userAgent":"` + browser + `"}}`,
		`{"@timestamp":"2026-03-01T10:00:00Z","source":{"ip":"192.0.2.1"},"url":{"original":"/a?b=1","domain":"a.example"},"user_agent":{"original":"` + browser +
			`"},"http":{"request":{"method":"GET","referrer":"https://r.example/"},"response":{"status_code":200}}}`,
		`{"name":"shop","level":30,"msg":"done","time":1772359200000,"hostname":"web-7d","user_ip":"192.0.2.1","res":{"statusCode":200},"req":{"method":"GET",` +
			`"url":"/a?b=1","remoteAddress":"10.0.0.2","headers":{"host":"a.example","referer":"https://r.example/","user-agent":"` + browser + `"}}}`,
		"EdgeStartTimestamp,ClientIP,ClientRequestHost,ClientRequestMethod,ClientRequestURI,EdgeResponseStatus,ClientRequestReferer,ClientRequestUserAgent\n" +
			"1772359200000000000,192.0.2.1,a.example,GET,/a?b=1,200,https://r.example/," + browser,
	} {
		wantOneView(t, Options{}, content, viewOf("192.0.2.1", "a.example"))
	}
	noReferrer := strings.NewReplacer("https://r.example/", "")
	wantOneView(t, Options{}, balancerLine, noReferrer.Replace(viewOf("192.0.2.1", "a.example")))
	wantOneView(t, Options{}, strings.NewReplacer("h2 ", "", "192.0.2.1", "2001:db8::1").Replace(balancerLine), noReferrer.Replace(viewOf("2001:db8::1", "a.example")))
}

func TestEveryLayoutHasOneRuleForViews(t *testing.T) {
	for _, content := range []string{
		iisLog, balancerLine, caddyLine,
		`{"time":"2026-03-01T10:00:00Z","remote_addr":"192.0.2.1","request":"GET /a?b=1 HTTP/1.1","status":200}`,
		`{"time":"2026-03-01T10:00:00Z","ip":"192.0.2.1","url":"/a?b=1","properties":{"method":"GET","status":200}}`,
		`{"time":"2026-03-01T10:00:00Z","ip":"192.0.2.1","uri":"/a?b=1","method":"GET","status":200.0}`,
		"time,ip,request,status\n2026-03-01T10:00:00Z,192.0.2.1,GET /a?b=1 HTTP/1.1,200 Whatever",
		"time,ip,request,status\n2026-03-01T10:00:00Z,192.0.2.1,GET /a?b=1 HTTP/1.1,200",
	} {
		same(t, importText(Options{}, content).Stored, 1)
		for reason, change := range map[string]*strings.Replacer{
			"not a GET":               strings.NewReplacer("GET", "POST"),
			"not answered 2xx or 304": strings.NewReplacer(" 200", " 404", ":200", ":404", ",200", ",404"),
			"not a page":              strings.NewReplacer("/a?", "/a.css?", "/a ", "/a.css "),
		} {
			same(t, importText(Options{}, change.Replace(content)).Skipped, map[string]int{reason: 1})
		}
	}
}

func TestCaddysOtherLoggersAddNoViews(t *testing.T) {
	from := func(logger string) string {
		return strings.Replace(caddyLine, `"msg"`, `"logger":"`+logger+`","msg"`, 1) + "\n"
	}
	r := importText(Options{}, from("http.handlers.reverse_proxy")+from("http.log.access.log0")+from("http.log.error")+
		`{"level":"info","ts":1772359200,"logger":"admin.api","msg":"asked","method":"GET","uri":"/config/","remote_ip":"127.0.0.1"}`+"\n"+
		`{"level":"info","ts":1772359200,"logger":"http.log","msg":"up","name":"srv0"}`)
	same(t, r.Stored, 1)
	same(t, r.Skipped, map[string]int{"not a request": 4})
}

func TestLogFormats(t *testing.T) {
	const request, rest = `"GET /a?b=1 HTTP/1.1"`, `"https://r.example/" "` + browser + `"`
	combined := "a.example 192.0.2.1" + afterClient
	for format, line := range map[string]string{
		`$host $remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`: "web-1 | " + combined,
		"log_format  main  '$host $remote_addr - $remote_user [$time_local] '  # who\n" +
			`    '"$request" $status $body_bytes_sent '` + "\n" + `    "\"$http_referer\" \"$http_user_agent\"";`: combined,
		`'$host $remote_addr - - [$time_local] "$request" ' '$status 5 "$http_referer" "$http_user_agent"'`: combined,
		`LogFormat "%v %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" vhost_combined`:        combined,
		`"%v %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-agent}i\""`:                                 combined,
		`%v %h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%400,501{User-agent}i\"`:                            combined,
		`%V:%p %a [%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t] %m %U%q %s %>s "%{Referer}i" "%{User-Agent}i" 5%%`: `a.example:443 192.0.2.1 [01/Mar/2026 11:00:00.250 +0100] GET /a?b=1 302 200 ` + rest + " 5%",
		`%{sec}t %{X-Forwarded-For}i %a %{Host}i "%r" %>s "%{Referer}i" "%{User-Agent}i"`:                   `1772359200 192.0.2.1, 10.0.0.3 10.0.0.2 a.example ` + request + ` 200 ` + rest,
		`"$time_iso8601" "$remote_addr:$remote_port" "$http_user_agent" "$http_referer" "${scheme}://$host$uri$is_args$args"`: `"2026-03-01T10:00:00+00:00" "192.0.2.1:4711" "` +
			browser + `" "https://r.example/" "https://a.example/a?b=1"`,
		`$time_local $remote_addr $upstream_addr $host$request_uri $status $http_referer $http_user_agent $request_time`: "01/Mar/2026:10:00:00 +0000 192.0.2.1 " +
			"10.0.0.8:80, 10.0.0.9:80 a.example/a?b=1 200 https://r.example/ " + browser + " 0.003",
		`$host | $remote_addr | $msec | $request | $http_referer | $http_user_agent`:             "a.example | 192.0.2.1 | 1772359200.000 | GET /a?b=1 HTTP/1.1 | https://r.example/ | " + browser,
		`$msec\t$http_cf_connecting_ip\t$server_name\t$request\t$http_user_agent\t$http_referer`: "1772359200.000\t192.0.2.1\ta.example\tGET /a?b=1 HTTP/1.1\t" + browser + "\thttps://r.example/",
		`log_format j escape=json '{"t":"$time_iso8601","who":"$remote_addr","h":"$host","r":"$request","s":$status,' '"f":"$http_referer","b":"$http_user_agent"}';`: `{"t":"2026-03-01T10:00:00Z",` +
			`"who":"192.0.2.1","h":"a.example","r":` + request + `,"s":200,"f":"https:\/\/r.example\/","b":"` + browser + `"}`,
	} {
		wantOneView(t, Options{LogFormat: format}, line, viewOf("192.0.2.1", "a.example"))
	}
	for _, file := range []string{"logs/access_log ", `"|rotatelogs a.log 60" \` + "\n  "} {
		format := "CustomLog " + file + `"%v %h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\"" env=!quiet`
		wantOneView(t, Options{LogFormat: format}, combined, viewOf("192.0.2.1", "a.example"))
	}
	wantRejections(t, importText(Options{LogFormat: `%a %t "%r"`}, combined), map[int]string{1: "does not match --log-format"})
	wantError(t, importText(Options{LogFormat: `%a %{%F %T}t "%r"`}, `192.0.2.1 2026-03-01 10:00:00 `+request).err, "--timezone")
	for format, fragment := range map[string]string{
		`$remote_addr "$request"`: "no time", `[$time_local] "$request"`: "no address", `%h %t`: "no request", `log_format x '$remote_addr`: "quote",
		`%h %{%j}t "%r"`: "%j", `$remote_addr $msec $uri $http_cookie $http_user_agent`: "nothing shows where",
	} {
		wantError(t, importText(Options{LogFormat: format}, "").err, fragment)
	}
}

func TestALineWithTwoReadingsStopsTheImport(t *testing.T) {
	var resolved strings.Builder
	for i := range minResolvedNames {
		fmt.Fprintf(&resolved, "line-%d.isp.example 192.0.2.%[1]d%s\n", i, afterClient)
	}
	for _, content := range []string{
		"192.0.2.1 198.51.100.7" + afterClient,
		"192.0.2.1 a.example" + afterClient,
		"10.0.0.2" + afterClient + ` "192.0.2.1" "198.51.100.7"`,
		`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "` + browser + `" "https://r.example/"`,
		`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "a.example" "-" "` + browser + `"`,
		resolved.String(),
	} {
		r := importText(Options{}, content)
		wantError(t, r.err, "--log-format")
		same(t, []bool{errors.Is(r.err, errAmbiguous), len(r.events) == 0}, []bool{true, true})
	}
	// One odd request does not hold up a log.
	r := importText(Options{}, strings.Repeat(view(0, "/"), 20)+"192.0.2.1 a.example"+afterClient)
	wantRejections(t, r, map[int]string{21: "--log-format"})
}

func TestALastLineWithoutItsForwardedAddressWaits(t *testing.T) {
	whole := "10.0.0.2" + afterClient + ` "192.0.2.1"`
	for _, cut := range []int{1, len(` "192.0.2.1"`)} {
		wantRejections(t, importText(Options{}, whole+"\n"+whole[:len(whole)-cut]), map[int]string{2: "cut short"})
	}
}
