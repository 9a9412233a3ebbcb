package event

import (
	"cmp"
	"strings"
)

// adNetwork is known by the parameter that it adds to the link of an ad. Facebook's
// fbclid is not one, as every link from there has it.
type adNetwork struct{ parameter, source, channel string }

var adNetworks = [...]adNetwork{
	{"dclid", "google.com", displayChannels.paid},
	{"gclid", "google.com", searchChannels.paid},
	{"gbraid", "google.com", searchChannels.paid},
	{"wbraid", "google.com", searchChannels.paid},
	{"gclsrc", "google.com", searchChannels.paid},
	{"gad_campaignid", "google.com", searchChannels.paid},
	{gadSource, "google.com", ""},
	{"msclkid", "bing.com", searchChannels.paid},
	{"yclid", "yandex.com", searchChannels.paid},
	{"twclid", "x.com", socialChannels.paid},
	{"li_fat_id", "linkedin.com", socialChannels.paid},
	{"rdt_cid", "reddit.com", socialChannels.paid},
	{"epik", "pinterest.com", socialChannels.paid},
	{"qclid", "quora.com", socialChannels.paid},
	{"sccid", "snapchat.com", socialChannels.paid},
	{"ScCid", "snapchat.com", socialChannels.paid},
	{"ttclid", "tiktok.com", videoChannels.paid},
	{"tblci", "taboola.com", displayChannels.paid},
	{"dicbo", "outbrain.com", displayChannels.paid},
}

const (
	gadSource = "gad_source"
	fbclid    = "fbclid"
	ref       = "ref"
)

// describeSource says where the visitor came from, given the query of the page's address. The site's
// own hosts are no source, or it would be its own best referrer, and neither is a detour.
func describeSource(s *sent, own ownSite, query string, r *row) acquisition {
	referrer, host := parseLink(referrerText(s.text(sentReferrer))), r.text[colHost]
	domain := cmp.Or(strings.ToLower(referrerText(s.text(sentReferringDomain))), referrer.host)

	var a acquisition
	isOwn := own.has(domain, host) || referrer.isApp() && sameSite(backwards(domain), host)
	isReturn := isOwn || domain != "" && isDetour(domain, referrer.path) || endsDetour(query)
	if !isReturn {
		r.text[colReferringDomain], r.text[colReferringURL] = domain, referrer.bare
		a.referrer = siteOfReferrer(domain, referrer)
		// Within a site, and on the way back to it, ref is a menu's name or an order's number.
		if named := queryValue(parameter(query, ref)); named != "" {
			r.text[colUTMSource] = cmp.Or(r.text[colUTMSource], named)
			a.namedByRef = named == r.text[colUTMSource]
		}
	}
	if tag := strings.ToLower(r.text[colUTMSource]); !strings.Contains(tag, ".") || !own.has(cmp.Or(parseLink(tag).host, tag), host) {
		a.tagged = siteOfTag(tag)
	}
	a.medium, a.campaign = strings.ToLower(r.text[colUTMMedium]), strings.ToLower(r.text[colUTMCampaign])
	a.readClicks(s, query)
	r.text[colSource], r.text[colChannel] = a.source(), a.channel()
	return a
}

func siteOfReferrer(domain string, referrer link) site {
	// An SDK may name the app and leave its address out.
	if referrer.isApp() || referrer.bare == "" && (strings.HasPrefix(domain, "com.") || strings.HasPrefix(domain, "org.")) {
		return siteOfApp(domain)
	}
	return siteOfHost(domain)
}

func (a *acquisition) readClicks(s *sent, query string) {
	a.isFromFacebook = cmp.Or(s.text(sentFbclid), parameter(query, fbclid)) != ""
	for i, network := range &adNetworks {
		if id := cmp.Or(s.adClick(i), parameter(query, network.parameter)); id != "" {
			a.ad = cmp.Or(a.ad, network)
			a.isSearchAd = a.isSearchAd || network.parameter == gadSource && id == "1"
		}
	}
}

// source is the first that is known of what the link says, where it was, and whose mark it bears.
func (a *acquisition) source() string {
	return cmp.Or(a.tagged.source, a.referrer.source, a.ad.source, when(a.isFromFacebook, "facebook.com"))
}

// referrerText turns the SDKs' and the access logs' words for "none" into "".
func referrerText(text string) string {
	if text == "$direct" || text == "-" {
		return ""
	}
	return text
}
