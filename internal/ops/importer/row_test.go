package importer

import (
	"fmt"
	"strings"
	"testing"
)

const (
	ga4Event = `{"event_date":"20260301","event_timestamp":"1772359200000000","event_name":"page_view","user_id":"ann","user_pseudo_id":"1.2",` +
		`"event_params":[{"key":"page_location","value":{"string_value":"https://a.example/"}},{"key":"page_referrer","value":{"string_value":"https://r.example/"}},` +
		`{"key":"ga_session_id","value":{"string_value":null,"int_value":"77"}},{"key":"value","value":{"double_value":1.5}}],` +
		`"device":{"category":"desktop","operating_system":"Macintosh","web_info":{"browser":"Edge"}},"geo":{"country":"Germany","city":"(not set)"},` +
		`"traffic_source":{"source":"first"}}`
	segmentPage = `{"type":"page","messageId":"m","anonymousId":"a","userId":null,"name":"Pricing","timestamp":"2026-03-01T10:00:00Z",` +
		`"context":{"ip":"192.0.2.1","userAgent":"Firefox","locale":"de-DE","campaign":{"name":"spring"}},` +
		`"properties":{"url":"https://a.example/","search":"?b","referrer":"https://r.example/"}}`
)

// wantParts wants one event, whose JSON has each part. One that starts with ! must be absent.
func wantParts(t *testing.T, opts Options, content string, parts ...string) {
	t.Helper()
	lines := spelled(mustImport(t, opts, content))
	if len(lines) != 1 {
		t.Fatalf("%s gives %v", content, lines)
	}
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(lines[0], text) == absent {
			t.Errorf("%s\nwant %s", lines[0], part)
		}
	}
}

func TestGA4(t *testing.T) {
	parts := []string{
		`"event":"$pageview"`, `"distinct_id":"ann"`, `"$device_id":"1.2"`, `"session_id":"1.2.77"`, `"$current_url":"https://a.example/"`,
		`"$device_type":"Desktop"`, `"$geoip_country_code":"DE"`, `!utm_source`, `!$geoip_city_name`,
	}
	wantParts(t, Options{}, ga4Event, append(parts, `"$referrer":"https://r.example/"`, `"value":1.5`, `"$os":"Mac OS X"`, `"$browser":"Microsoft Edge"`)...)
	wantParts(t, Options{}, "event_timestamp,event_name,user_id,user_pseudo_id,ga_session_id,page_location,device.category,geo_country\n"+
		"1772359200000000,page_view,ann,1.2,77,https://a.example/,desktop,Germany", parts...)
	wantParts(t, Options{}, strings.NewReplacer("page_view", "purchase", `"ann"`, "null").Replace(ga4Event), `"event":"purchase"`, `"distinct_id":"1.2"`)
	for name, code := range map[string]string{"United Kingdom": "GB", "United States": "US", "Türkiye": "TR", "Bosnia & Herzegovina": "BA", "South Korea": "KR", "Russia": "RU", "France": "FR", "Serbia": "RS", "Vietnam": "VN"} {
		same(t, countryCodes()[countryKey(name)], code)
	}
}

func TestSegment(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(segmentPage) }
	wantParts(t, Options{}, segmentPage, `"event":"$pageview"`, `"distinct_id":"a"`, `"name":"Pricing"`, `"$current_url":"https://a.example/?b"`,
		`"$referrer":"https://r.example/"`, `"$raw_user_agent":"Firefox"`, `"$ip":"192.0.2.1"`, `!"ip"`, `"utm_campaign":"spring"`, `"$browser_language":"de-DE"`)
	wantParts(t, Options{}, with(`"name":"Pricing",`, "", `"timestamp"`, `"originalTimestamp"`), `"event":"$pageview"`, `"timestamp":"2026-03-01T10:00:00.000Z"`)
	wantParts(t, Options{}, with(`"page"`, `"screen"`), `"event":"$screen"`, `"$screen_name":"Pricing"`)
	wantParts(t, Options{}, with(`"page"`, `"track","event":"Paid"`, `"locale"`, `"page":{"url":"https://a.example/cart"},"locale"`),
		`"event":"Paid"`, `"$current_url":"https://a.example/cart"`)
	wantParts(t, Options{}, with(`"page"`, `"identify","traits":{"plan":"pro"}`, "null", `"ann"`), `"event":"$identify"`, `"$set":{"plan":"pro"}`, `"$anon_distinct_id":"a"`)
	same(t, importText(Options{}, with(`"page"`, `"group"`)).Skipped, map[string]int{"a group or alias call": 1})
	wantParts(t, Options{}, "id,anonymous_id,timestamp,name,url,context_ip,context_user_agent\nm,a,2026-03-01T10:00:00Z,Pricing,https://a.example/,192.0.2.1,Firefox",
		`"event":"$pageview"`, `"$raw_user_agent":"Firefox"`, `"$ip":"192.0.2.1"`, `!context_ip`)
}

func TestANameAloneInSegmentsTablesIsNoEvent(t *testing.T) {
	const table = "id,anonymous_id,timestamp,name,context_os_name\nm,a,2026-03-01T10:00:00Z,Home,iOS"
	wantError(t, importText(Options{}, table).err, "--map name=screen_name")
	wantParts(t, Options{Map: map[string]string{"name": "screen_name"}}, table, `"event":"$screen"`, `"$screen_name":"Home"`)
	wantParts(t, Options{Map: map[string]string{"name": "event"}}, table, `"event":"Home"`)
	wantParts(t, Options{}, strings.Replace(table, "\n", ",url\n", 1)+",", `"event":"$pageview"`)
}

func TestOtherProductsNamesForAView(t *testing.T) {
	for _, name := range []string{"page_view", "pageview", "Page Viewed", "$mp_web_page_view"} {
		wantParts(t, Options{}, "time,user,event\n2026-03-01T10:00:00Z,u,"+name, `"event":"$pageview"`)
	}
	wantParts(t, Options{}, `{"type":"track","event":"Page Viewed","anonymousId":"a"}`, `"event":"Page Viewed"`)
	wantParts(t, Options{}, `{"event":"page_view","distinct_id":"u"}`, `"event":"page_view"`)
	wantParts(t, Options{Format: PostHog}, `{"uuid":"e","event":"page_view","distinct_id":"u"}`, `"event":"page_view"`)
}

func TestNullMarkersAreNoValues(t *testing.T) {
	for _, marker := range []string{"-", "NULL", "null", `\N`, "None", "NaN", "N/A", "undefined", "anonymous", "0"} {
		wantParts(t, Options{}, "time,user_id,ip,url\n2026-03-01T10:00:00Z,"+marker+",192.0.2.1,/", `"distinct_id":""`, `"$ip":"192.0.2.1"`)
		wantParts(t, Options{}, fmt.Sprintf(`{"event":"e","user":%q,"anonymous_id":"a"}`, marker), `"distinct_id":"a"`)
	}
	wantParts(t, Options{}, "time,user,event,session_id,device_id,referrer,country,plan,note\n2026-03-01T10:00:00Z,0,e,NULL,-,\\N,NA,NULL,-",
		`"distinct_id":"0"`, `!session_id`, `!$device_id`, `!$referrer`, `"$geoip_country_code":"NA"`, `!plan`, `"note":"-"`)
	events := mustImport(t, Options{}, "id,time,user,event\nNULL,2026-03-01T10:00:00Z,u,e\nNULL,2026-03-01T10:01:00Z,u,e")
	same(t, events[0].ID == events[1].ID, false)
}

func TestNoAddressIsKeptUnderAnotherName(t *testing.T) {
	for _, member := range []string{
		`"cf_connecting_ip":"192.0.2.1"`, `"True-Client-IP":"192.0.2.1"`, `"who":"192.0.2.1"`, `"peer":"192.0.2.1:4711"`, `"lastIp":"2001:db8::1"`,
		`"context":{"ip":"192.0.2.1","kept":1}`, `"hops":["192.0.2.1","192.0.2.2"]`, `"properties":{"a":{"b":[{"remote":"192.0.2.1"}]}}`,
		`"forwarded":"for=192.0.2.1;proto=https"`, `"ip":"192.0.2.1","message":"login from 192.0.2.1."`, `"properties":{"$set":{"$ip":"192.0.2.1"}}`,
	} {
		in := mustImport(t, Options{}, `{"event":"e","user":"u",`+member+`}`)[0]
		in.Properties.Delete(addressProperty)
		if line := string(in.AppendJSON(nil)); strings.Contains(line, "192.0.2.") || strings.Contains(line, "db8") {
			t.Errorf("%s gives %s", member, line)
		}
	}
	wantParts(t, Options{}, `{"event":"e","visitor":"192.0.2.1"}`, `"distinct_id":""`, `"$ip":"192.0.2.1"`)
	wantParts(t, Options{}, `{"event":"e","user":"u","app_version":"120.0.2.1","section":"4.1.0.2","client":"Chrome/120.0.0.0","at":"10:00:00","context":{"ip":"192.0.2.1","kept":1}}`,
		"120.0.2.1", "4.1.0.2", "Chrome/120.0.0.0", "10:00:00", `"context":{"kept":1}`)
	wantParts(t, Options{Map: map[string]string{"server": "properties.server"}}, `{"event":"e","user":"u","server":"192.0.2.1"}`, `"server":"192.0.2.1"`)
}

func TestOtherRowsAreNotTakenForRequests(t *testing.T) {
	for _, members := range []string{`"status":"paid"`, `"method":"card"`, `"code":404`, `"event":"call","method":"POST","status":500`} {
		wantParts(t, Options{}, `{"user":"u","url":"/a.pdf",`+members+`}`, `"$current_url":"/a.pdf"`)
	}
	wantParts(t, Options{}, `{"event":"played","user":"u","start_time":5}`, `"start_time":5`, "!timestamp")
	wantError(t, importText(Options{}, "start_time,user,event\n").err, "--map COLUMN=timestamp")
}

func TestAReportOfTotalsIsToldThatItIsOne(t *testing.T) {
	for _, content := range []string{
		"date,visitors,pageviews,bounces,visits,visit_duration\n2026-03-01,5,9,2,6,100\n",
		"date,hostname,page,visits,visitors,pageviews\n2026-03-01,a.example,/,6,5,9\n",
		"# Reports snapshot\nNth day,Active users\n0000,5\n",
		`[{"date":"2026-03-01","visitors":5}]`,
		zipped("imported_visitors.csv", "date,visitors\n2026-03-01,5\n"),
	} {
		wantError(t, importText(Options{}, content).err, "daily totals")
	}
	wantParts(t, Options{}, "time,user,event,views\n2026-03-01T10:00:00Z,u,e,3", `"views":3`)
}

func TestTheSummaryNotesWhatLooksMisread(t *testing.T) {
	f := func(content, fragment string) {
		t.Helper()
		r := importText(Options{}, content)
		if notes := strings.Join(r.Notes, ""); r.Stored == 0 || !strings.Contains(r.String(), fragment) || (notes == "") != (fragment == "") {
			t.Errorf("want a note with %q:\n%s", fragment, r.Summary)
		}
	}
	f(secondJSON, "No view")
	f(strings.Repeat(view(0, "/"), manyViews), "All 1,000 views are from one visitor")
	f("198.51.100.7"+afterClient+` "192.0.2.1"`, "--trusted-proxies")
	f(strings.Repeat(view(0, "/"), manyViews-1), "")
}
