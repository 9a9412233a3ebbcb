package event

import (
	"fmt"
	"strings"
	"testing"
)

// sourceCase is a view of https://www.shop.example/ with a query, and what it must come to.
type sourceCase struct{ query, referrer, source, channel, domain string }

var sourceCases = []sourceCase{
	{"", "", "", "Direct", ""},

	// A site's hosts and apps are one source.
	{"", "https://reddit.com/", "reddit.com", "Organic Social", "reddit.com"},
	{"", "https://www.reddit.com/", "reddit.com", "Organic Social", "www.reddit.com"},
	{"", "https://Old.Reddit.com.:443/r/go", "reddit.com", "Organic Social", "old.reddit.com.:443"},
	{"", "android-app://com.reddit.frontpage/", "reddit.com", "Organic Social", "com.reddit.frontpage"},
	{"utm_source=Reddit", "", "reddit.com", "Organic Social", ""},
	{"", "https://t.co/a", "x.com", "Organic Social", "t.co"},
	{"", "android-app://com.twitter.android", "x.com", "Organic Social", "com.twitter.android"},
	{"", "https://www.google.co.uk/", "google.com", "Organic Search", "www.google.co.uk"},
	{"", "android-app://com.google.android.googlequicksearchbox/", "google.com", "Organic Search", "com.google.android.googlequicksearchbox"},
	{"", "android-app://com.google.android.gm/", "mail.google.com", "Email", "com.google.android.gm"},
	{"", "android-app://com.google.android.apps.maps/", "android.google.com", "Referral", "com.google.android.apps.maps"},
	{"", "https://m.paper.co.uk/", "paper.co.uk", "Referral", "m.paper.co.uk"},
	{"", "android-app://uk.co.paper.reader/", "paper.co.uk", "Referral", "uk.co.paper.reader"},
	{"utm_source=www.paper.co.uk", "", "paper.co.uk", "Direct", ""},
	{"", "https://ann.github.io/", "ann.github.io", "Referral", "ann.github.io"},
	{"", "https://ann.wordpress.com/", "ann.wordpress.com", "Referral", "ann.wordpress.com"},
	{"", "http://192.0.2.1:8080/", "192.0.2.1", "Referral", "192.0.2.1:8080"},
	{"utm_source=Digest.2026.03", "https://t.co/", "digest.2026.03", "Organic Social", "t.co"},
	{"utm_source=(direct)", "", "", "Direct", ""},

	// The site itself and its detours are none.
	{"", "https://blog.shop.example/", "", "Direct", ""},
	{"", "https://shop.example:8443/", "", "Direct", ""},
	{"", "android-app://example.shop.android/", "", "Direct", ""},
	{"utm_source=https://blog.shop.example/a", "", "", "Direct", ""},
	{"ref=shop.example", "", "", "Direct", ""},
	{"ref=menu", "https://blog.shop.example/", "", "Direct", ""},
	{"ref=order-7", "https://checkout.stripe.com/", "", "Direct", ""},
	{"", "https://www.paypal.com/", "", "Direct", ""},
	{"", "https://accounts.google.com/", "", "Direct", ""},
	{"", "https://accounts.google.de/", "", "Direct", ""},
	{"", "https://login.microsoftonline.com/", "", "Direct", ""},
	{"", "https://shop.eu.auth0.com/", "", "Direct", ""},
	{"", "https://3ds.bank.example/", "", "Direct", ""},
	{"code=4f&state=x7Q", "https://github.com/", "", "Direct", ""},
	{"utm_source=newsletter", "https://accounts.google.com/", "newsletter", "Email", ""},
	{"code=SALE&state=CA", "https://github.com/", "github.com", "Referral", "github.com"},
	{"", "https://stripe.com/", "stripe.com", "Referral", "stripe.com"},
	{"", "https://acs.org/", "acs.org", "Referral", "acs.org"},
	{"", "https://notshop.example/", "notshop.example", "Referral", "notshop.example"},

	{"ref=producthunt", "", "producthunt.com", "Organic Social", ""},
	{"a=1&ref=Ann%27s+list", "", "ann's list", "Referral", ""},
	{"ref=a&utm_source=b", "", "b", "Direct", ""},
	{"href=a&pref=b", "", "", "Direct", ""},

	{"msclkid=1", "https://www.bing.com/", "bing.com", "Paid Search", "www.bing.com"},
	{"msclkid=1", "", "bing.com", "Paid Search", ""},
	{"gclid=1", "", "google.com", "Paid Search", ""},
	{"gbraid=1", "https://www.google.com/", "google.com", "Paid Search", "www.google.com"},
	{"wbraid=1", "https://m.youtube.com/", "youtube.com", "Paid Video", "m.youtube.com"},
	{"dclid=1", "", "google.com", "Display", ""},
	{"ttclid=1", "", "tiktok.com", "Paid Video", ""},
	{"li_fat_id=1", "", "linkedin.com", "Paid Social", ""},
	{"twclid=1", "https://t.co/", "x.com", "Paid Social", "t.co"},
	{"msclkid=", "", "", "Direct", ""},
	{"fbclid=1", "", "facebook.com", "Organic Social", ""},
}

func (c sourceCase) properties() string {
	return fmt.Sprintf(`{"$current_url":"https://www.shop.example/?%s","$referrer":%q}`, c.query, c.referrer)
}

func TestSources(t *testing.T) {
	for _, want := range sourceCases {
		r := enriched(t, Pageview, want.properties(), nil)
		if got := (sourceCase{want.query, want.referrer, r.text[colSource], r.text[colChannel], r.text[colReferringDomain]}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSourcesThatAreSentAsProperties(t *testing.T) {
	f := func(properties, want string) {
		t.Helper()
		r := enriched(t, Pageview, properties, nil)
		if got := r.text[colSource] + "/" + r.text[colChannel]; got != want {
			t.Errorf("%.200s: got %.200s, want %.200s", properties, got, want)
		}
	}
	f(`{"gclid":null,"msclkid":"1"}`, "bing.com/Paid Search")
	f(`{"gclid":null,"msclkid":null,"ref":"an order"}`, "/Direct")
	f(`{"$referring_domain":"com.reddit.frontpage"}`, "reddit.com/Organic Social")
	f(`{"$referrer":"https://github.com/login/oauth/authorize"}`, "/Direct")
	f(`{"$host":"ann.substack.com","$referrer":"https://bob.substack.com/"}`, "substack.com/Referral")
	f(`{"$host":"ann.github.io","$referrer":"https://bob.github.io/"}`, "bob.github.io/Referral")
	f(`{"$host":"192.0.2.1","$referrer":"http://198.51.2.1/"}`, "198.51.2.1/Referral")
	// No host is this long, so its domains are not looked up one by one.
	f(`{"$referring_domain":"`+strings.Repeat("a.", 400_000)+`t.co"}`, "t.co/Referral")
}
