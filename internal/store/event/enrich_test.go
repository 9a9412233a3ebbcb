package event

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestDerivedColumns(t *testing.T) {
	f := func(properties string, want map[column]string) {
		t.Helper()
		r := enriched(t, Pageview, properties, nil)
		for c, text := range want {
			if r.text[c] != text {
				t.Errorf("%s: %s is %q, want %q", properties, columns[c].name, r.text[c], text)
			}
		}
	}
	type are = map[column]string
	f(`{"$current_url":"https://me@Shop.example:8080/a/b?utm_source=x+y&utm_term=%C3%A9&utm_medium=null#utm_content=z"}`,
		are{colHost: "shop.example:8080", colPage: "/a/b", colUTMSource: "x y", colUTMTerm: "é", colUTMMedium: "", colUTMContent: ""})
	f(`{"$current_url":"https://shop.example?utm_source=50%&$browser=x"}`, are{colPage: "/", colUTMSource: "50%", colBrowser: ""})
	f(`{"$current_url":"/go/https://b.example/?q"}`, are{colHost: "", colPage: "/go/https://b.example/"})
	f(`{"$current_url":"https://a.example/x?utm_source=url","$host":"h","$pathname":"/#/y","utm_source":"sent"}`,
		are{colHost: "h", colPage: "/#/y", colUTMSource: "sent"})
	f(`{"$current_url":"https://a.example/gr%C3%B6%c3%9fe"}`, are{colPage: "/größe"})
	f(`{"$pathname":"/gr%C3%B6%C3%9Fe%20a%2fb%25?x"}`, are{colPage: "/größe a%2Fb%25"})
	f(`{"$pathname":"/100%"}`, are{colPage: "/100%"})
	f(`{"$pathname":"/caf%E9"}`, are{colPage: "/caf%E9"})

	f(`{"$referrer":"https://News.example/a?b#c"}`,
		are{colReferringDomain: "news.example", colReferringURL: "https://News.example/a", colPreviousPage: "https://News.example/a?b#c"})
	f(`{"$referrer":"https://me:secret@news.example/a"}`, are{colReferringURL: "https://news.example/a"})
	for _, none := range []string{`"$direct"`, `"null"`, `null`, `""`, `"-"`} {
		f(`{"$referrer":`+none+`,"$referring_domain":`+none+`}`,
			are{colReferringDomain: "", colReferringURL: "", colPreviousPage: "", colChannel: "Direct"})
	}
	f(`{"$host":"a.example","$referrer":"https://www.a.example/from?x","$referring_domain":"www.a.example"}`,
		are{colReferringDomain: "", colReferringURL: "", colPreviousPage: "/from", colChannel: "Direct"})
	f(`{"$host":"a.example","$referrer":"https://blog.a.example/","$prev_pageview_pathname":"/p"}`,
		are{colReferringDomain: "", colPreviousPage: "/p", colChannel: "Direct"})

	f(`{"$viewport_width":1280,"$viewport_height":"720","$browser_language":"pt-BR","$timezone_offset":180}`,
		are{colViewport: "1280x720", colLanguage: "pt", colTimezone: "-3"})
	f(`{"$viewport_width":1280,"$viewport_height":0,"$timezone_offset":0}`, are{colViewport: "", colTimezone: "0"})
	f(`{"$os_name":"Android","$locale":"iw-IL"}`, are{colOS: "Android", colLanguage: "he"})
	f(`{"$os_name":"iPadOS","$locale":"zh_Hans_CN"}`, are{colOS: "iOS", colLanguage: "zh"})
	f(`{"$os_name":"macOS","$locale":"de"}`, are{colOS: "Mac OS X", colLanguage: "de"})
	f(`{"$os":"Linux","$os_name":"Android","$browser_language":"fr","$locale":"de"}`, are{colOS: "Linux", colLanguage: "fr"})
	f(`{"$timezone_offset":-765}`, are{colTimezone: "12.75"})
	f(`{"$timezone":"Asia/Kolkata"}`, are{colTimezone: "5.5"})
	f(`{"$timezone":"Mars/Olympus"}`, are{colTimezone: ""})
	f(`{"$browser":"Brave","$raw_user_agent":"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"}`,
		are{colBrowser: "Brave", colOS: "Linux", colDevice: "Desktop"})
}

func TestPageOfIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		once := pageOf(rapid.StringMatching(`(%|%25|%3[1-5f]|%C3|%a9|%2f|[/a2-5é?+]){0,8}`).Draw(t, "path"))
		if twice := pageOf(once); twice != once {
			t.Fatalf("%q became %q", once, twice)
		}
	})
}

func TestPropertiesKeepWhatNoColumnHoldsAsSent(t *testing.T) {
	r := enriched(t, Pageview, `{"$browser":"Chrome","$os":10,"$pathname":"/%61","$ip":"192.0.2.1","n":1.10,"o":{"a": 1}}`, nil)
	if want := `{"n":1.10,"o":{"a":1},"$pathname":"/%61","$os":10}`; r.properties != want {
		t.Errorf("got %s, want %s", r.properties, want)
	}
	if name, ok := PropertyColumn("$browser"); name != "browser" || !ok {
		t.Errorf("$browser is in %q", name)
	}
	if name, ok := PropertyColumn("n"); ok {
		t.Errorf("n is in %q", name)
	}
}

func TestBehaviour(t *testing.T) {
	f := func(name, properties, want string) {
		t.Helper()
		r := enriched(t, name, properties, nil)
		got, err := json.Marshal([]any{r.text[colLeftPage], r.leftAfterMillis, r.leftScroll, r.text[colExternalURL], r.lcp, r.cls})
		if err != nil || string(got) != want {
			t.Errorf("%s %s: got %s, want %s", name, properties, got, want)
		}
	}
	const nothing = `["",null,null,"",null,null]`
	left := `{"$pathname":"/b","$prev_pageview_pathname":"/a","$prev_pageview_duration":%v,"$prev_pageview_max_scroll_percentage":%v}`
	f(Pageview, fmt.Sprintf(left, 1.2345, 0.25), `["/a",1235,2500,"",null,null]`)
	f(Pageleave, fmt.Sprintf(left, 1e9, 1.5), `["/a",86400000,10000,"",null,null]`)
	f(Pageleave, `{"$pathname":"/b","$prev_pageview_duration":0,"$prev_pageview_max_scroll_percentage":-1}`, `["/b",0,null,"",null,null]`)
	f("signup", fmt.Sprintf(left, 1, 1), nothing)
	click := `{"$host":"www.a.co.uk:8080","$event_type":%q,"$external_click_url":%q}`
	f(Autocapture, fmt.Sprintf(click, "click", "https://b.co.uk/x?y"), `["",null,null,"https://b.co.uk/x?y",null,null]`)
	f(Autocapture, fmt.Sprintf(click, "click", "https://docs.a.co.uk/"), nothing)
	f(Autocapture, fmt.Sprintf(click, "submit", "https://b.co.uk/"), nothing)
	f(WebVitals, `{"$web_vitals_LCP_value":2499.6,"$web_vitals_CLS_value":0.1}`, `["",null,null,"",2500,100]`)
	f(WebVitals, `{"$web_vitals_LCP_value":"NaN","$web_vitals_CLS_value":null}`, nothing)
}

func TestChannels(t *testing.T) {
	f := func(query, referrer, want string) {
		t.Helper()
		r := enriched(t, Pageview, fmt.Sprintf(`{"$current_url":"https://a.example/?%s","$referrer":%q}`, query, referrer), nil)
		if got := r.text[colChannel]; got != want {
			t.Errorf("%q from %q: got %s, want %s", query, referrer, got, want)
		}
	}
	f("", "", "Direct")
	f("utm_source=(direct)&utm_campaign=shop", "", "Direct")
	f("utm_source=flyer", "", "Direct")
	f("", "https://www.google.co.uk/", "Organic Search")
	f("", "https://uk.search.yahoo.com/", "Organic Search")
	f("", "https://google.evil.example/", "Referral")
	f("", "https://blog.google/", "Referral")
	f("", "https://docs.google.com/", "Referral")
	f("", "https://mail.google.com/", "Email")
	f("", "android-app://com.google.android.gm/", "Email")
	f("", "https://gemini.google.com/", "AI")
	f("utm_source=chatgpt.com", "", "AI")
	f("", "https://l.facebook.com/", "Organic Social")
	f("fbclid=1", "", "Organic Social")
	f("", "https://m.youtube.com/", "Organic Video")
	f("", "https://www.amazon.de/", "Organic Shopping")
	f("utm_medium=x&utm_campaign=eshop", "", "Organic Shopping")
	f("utm_campaign=workshop", "https://b.example/", "Referral")
	f("utm_source=Twitter&utm_medium=email", "", "Organic Social")
	f("utm_medium=E-Mail", "https://www.google.com/", "Email")
	f("utm_medium=partnerships", "", "Affiliate")
	f("utm_medium=web-push", "", "Push")
	f("utm_source=sms", "", "SMS")
	f("utm_medium=banner", "", "Display")
	f("utm_source=google&utm_medium=cpc&utm_campaign=Cross-Network", "", "Cross Network")
	f("utm_source=google&utm_medium=CPC", "", "Paid Search")
	f("gclid=1", "https://www.youtube.com/", "Paid Video")
	f("gad_source=1", "", "Paid Search")
	f("utm_medium=paid_x&fbclid=1", "", "Paid Social")
	f("utm_medium=cpm", "", "Display")
	f("utm_medium=ppc&utm_campaign=shopping", "", "Paid Shopping")
	f("utm_medium=cpc", "https://mail.google.com/", "Paid Unknown")
}
