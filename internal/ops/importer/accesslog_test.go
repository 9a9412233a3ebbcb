package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/store/event"
)

func TestWhichLinesAreViews(t *testing.T) {
	f := func(request string, status int, skipped string) {
		t.Helper()
		r := importText(Options{}, fmt.Sprintf(`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "%s" %d 5`, request, status))
		if isView := skipped == ""; r.err != nil || isView != (r.Stored == 1) || !isView && r.Skipped[skipped] != 1 {
			t.Errorf("%s %d: error %v\n%s", request, status, r.err, r.Summary)
		}
	}
	for _, target := range []string{
		"/", "/a", "/v1.2/", "/v1.2/docs", "/a.html", "/a.htm", "/a.xhtml", "/a.php", "/a.asp", "/a.aspx", "/a.jsp",
		"/INDEX.HTML", "/a?file=b.png", "/a#b.png", "/a b", "http://shop.example", "http://shop.example/a",
	} {
		f("GET "+target+" HTTP/1.1", 200, "")
	}
	for _, target := range []string{"/a.png", "/a.png?b.html", "/.env", "/a.", "/a.html.bak", "/a.phps", "http://shop.example/a.js", "*"} {
		f("GET "+target+" HTTP/1.1", 200, "not a page")
	}
	f("GET /", 206, "")
	f("GET / HTTP/2.0", 304, "")
	for _, status := range []int{101, 301, 404, 500} {
		f("GET / HTTP/1.1", status, "not answered 2xx or 304")
	}
	for _, request := range []string{"HEAD / HTTP/1.1", "POST / HTTP/1.1", "-", "", `\x16\x03\x01`} {
		f(request, 200, "not a GET")
	}
}

func TestLogFields(t *testing.T) {
	f := func(host, line, properties string) {
		t.Helper()
		want := `{"event":"$pageview","timestamp":"2026-03-01T08:30:00.000Z","distinct_id":"","properties":{` + properties + `}}`
		same(t, spelled(mustImport(t, Options{Host: host}, strings.Replace(line, "TIME", "[01/Mar/2026:10:00:00 +0130]", 1))), []string{want})
	}
	f("", `192.0.2.1 - - TIME "GET /a?b HTTP/1.0" 200 -`, `"$current_url":"/a?b","$ip":"192.0.2.1"`)
	f("https://shop.example/", `2001:db8::1 - Ann Lee TIME "GET /a HTTP/1.1" 200 5 "https://b.example/" "Firefox" "-" 0.003`,
		`"$current_url":"https://shop.example/a","$referrer":"https://b.example/","$raw_user_agent":"Firefox","$ip":"2001:db8::1"`)
	f("", `blog.example:443 192.0.2.1 - - TIME "GET / HTTP/1.1" 200 5 "-" "-"`, `"$current_url":"https://blog.example/","$ip":"192.0.2.1"`)
	f("", `blog.example 192.0.2.1:51234 - - TIME "GET / HTTP/1.1" 200 5`, `"$current_url":"https://blog.example/","$ip":"192.0.2.1"`)
	f("", `192.0.2.1, 10.0.0.1 - - TIME "GET /caf\xc3\xa9/\xe9 HTTP/1.1" 200 5 "" "a \"b\" \x22c\x22 \\"`,
		`"$current_url":"/café/%E9","$raw_user_agent":"a \"b\" \"c\" \\","$ip":"192.0.2.1"`)
}

func TestBadLogLinesAreRejectedAlone(t *testing.T) {
	good := view(0, "/")
	r := importText(Options{}, strings.Join([]string{
		"the end of a line that rotation cut\n",
		good,
		strings.Replace(good, `fox"`, "", 1),
		strings.Replace(good, "01/Mar", "31/Feb", 1),
		strings.Replace(good, " 200 ", " OK ", 1),
		strings.Repeat("x", maxRecordBytes+1) + "\n",
		good,
		strings.TrimSuffix(good, ` "-" "Firefox"`+"\n"),
	}, ""))
	wantRejections(t, r, map[int]string{1: "not an access log", 3: "cut short", 4: "31/Feb", 5: "status", 6: "over 4 MiB", 8: "cut short"})
	same(t, r.Stored, 2)
}

func TestAnonymize(t *testing.T) {
	sent := mustImport(t, Options{}, view(0, "/a")+view(1, "/b")+
		strings.Replace(view(2, "/"), "Firefox", "Safari", 1)+strings.Replace(view(3, "/"), "192.0.2.1", "192.0.2.2", 1))
	named := event.Input{ID: "e", DistinctID: "u", Properties: sent[0].Properties}
	salted := func(salt string) []event.Input {
		events := append(slices.Clone(sent), named, event.Input{ID: "no visitor"})
		Anonymize([]byte(salt), events)
		return events
	}
	ours, others := salted("ours"), salted("others")
	same(t, salted("ours"), ours)
	same(t, ours[4:], []event.Input{named, {ID: "no visitor"}})
	for i := range sent {
		same(t, ours[i].DistinctID == ours[0].DistinctID, i < 2)
		if ours[i].ID == others[i].ID || ours[i].DistinctID == others[i].DistinctID {
			t.Errorf("event %d does not depend on the salt: %+v", i, ours[i])
		}
	}
}

func TestAnUnsaltedIDSaysNothingOfTheAddress(t *testing.T) {
	id := func(address string) string {
		return mustImport(t, Options{}, "time,user,event,ip\n2026-03-01T10:00:00Z,u,e,"+address)[0].ID
	}
	same(t, id("192.0.2.1"), id("192.0.2.2"))
}
