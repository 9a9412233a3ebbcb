package event

import (
	"cmp"
	"regexp"
	"strings"
)

// acquisition is what a view says of how its visitor was won, in lower case.
type acquisition struct {
	source, medium, campaign, domain string
	adClicks
}

// channels names a kind of traffic when it was paid for, and when it was not. A
// blank leaves the decision to the next rule.
type channels struct{ paid, unpaid string }

var (
	searchChannels   = channels{"Paid Search", "Organic Search"}
	socialChannels   = channels{"Paid Social", "Organic Social"}
	videoChannels    = channels{"Paid Video", "Organic Video"}
	shoppingChannels = channels{"Paid Shopping", "Organic Shopping"}
	aiChannels       = channels{"AI", "AI"}
	displayChannels  = channels{"Display", "Display"}
	emailChannels    = channels{unpaid: "Email"}
	smsChannels      = channels{unpaid: "SMS"}
	pushChannels     = channels{unpaid: "Push"}
	referralChannels = channels{unpaid: "Referral"}
)

const directChannel = "Direct"

var channelsOfMedium = indexNames(map[channels]string{
	displayChannels:       "display, banner, expandable, interstitial, cpm",
	socialChannels:        "social, sm, social-network, social-media, social network, social media",
	videoChannels:         "video",
	referralChannels:      "referral, app, link",
	pushChannels:          "push, mobile, notification",
	emailChannels:         "email, e-mail, e_mail, e mail",
	smsChannels:           "sms",
	{unpaid: "Affiliate"}: "affiliate, partnership, partnerships",
	{unpaid: "Audio"}:     "audio",
})

// shopCampaign finds "shop" and "eshop", but not "workshop".
var shopCampaign = regexp.MustCompile(`shopping|(^|e|[^a-z])shop`)

// channel applies the rules in order; the first that names a channel wins.
func (a acquisition) channel() string {
	switch {
	case strings.Contains(a.campaign, "cross-network"):
		return "Cross Network"
	case a.isPaid():
		return cmp.Or(
			channelsOfSite(a.source).paid,
			when(a.isShop(), shoppingChannels.paid),
			channelsOfMedium[a.medium].paid,
			channelsOfSite(a.domain).paid,
			when(a.gadSource == "1", searchChannels.paid),
			when(strings.Contains(a.campaign, "video"), videoChannels.paid),
			when(a.fbclid != "", socialChannels.paid),
			"Paid Unknown",
		)
	case a.isDirect():
		return directChannel
	default:
		return cmp.Or(
			channelsOfSite(a.source).unpaid,
			when(a.isShop(), shoppingChannels.unpaid),
			channelsOfMedium[a.medium].unpaid,
			channelsOfSite(a.domain).unpaid,
			when(strings.Contains(a.campaign, "video"), videoChannels.unpaid),
			when(strings.HasSuffix(a.medium, "push"), pushChannels.unpaid),
			when(a.fbclid != "", socialChannels.unpaid),
			when(a.domain == "", directChannel),
			referralChannels.unpaid,
		)
	}
}

func (a acquisition) isPaid() bool {
	switch a.medium {
	case "cpc", "cpm", "cpv", "cpa", "ppc", "retargeting":
		return true
	}
	return strings.HasPrefix(a.medium, "paid") || a.gclid != "" || a.gadSource != ""
}

func (a acquisition) isDirect() bool {
	switch a.source {
	case "", "direct", "(direct)", "$direct":
		return a.domain == "" && a.medium == "" && a.fbclid == ""
	}
	return false
}

func (a acquisition) isShop() bool {
	return strings.Contains(a.campaign, "shop") && shopCampaign.MatchString(a.campaign)
}

func when(holds bool, channel string) string {
	if holds {
		return channel
	}
	return ""
}

// channelsOfSite looks up a utm_source or a host: as it is, by each domain above
// it, and then as a brand under any country's ending.
func channelsOfSite(name string) channels {
	for domain, more := name, name != ""; more; _, domain, more = strings.Cut(domain, ".") {
		if found, ok := knownSites[domain]; ok && (domain == name || strings.Contains(domain, ".")) {
			return found
		}
	}
	if !strings.Contains(name, ".") {
		return channels{}
	}
	brand, _, _ := strings.Cut(registrable(name), ".")
	return knownSites[brand+".*"]
}

// indexNames turns lists of names, separated by commas, inside out.
func indexNames(lists map[channels]string) map[string]channels {
	index := map[string]channels{}
	for kind, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			index[strings.TrimSpace(name)] = kind
		}
	}
	return index
}
