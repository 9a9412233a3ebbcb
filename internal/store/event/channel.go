package event

import (
	"cmp"
	"regexp"
	"strings"
)

// acquisition is what a view says of how its visitor was won.
type acquisition struct {
	// tagged is the site that utm_source names.
	tagged, referrer site
	namedByRef       bool
	// These are in lower case.
	medium, campaign string

	ad                         adNetwork
	isSearchAd, isFromFacebook bool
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

const (
	directChannel      = "Direct"
	unknownPaidChannel = "Paid Unknown"
)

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
func (a *acquisition) channel() string {
	switch {
	case strings.Contains(a.campaign, "cross-network"):
		return "Cross Network"
	case a.isPaid():
		return cmp.Or(
			a.tagged.paid,
			when(a.isShop(), shoppingChannels.paid),
			channelsOfMedium[a.medium].paid,
			a.referrer.paid,
			when(a.isSearchAd, searchChannels.paid),
			when(strings.Contains(a.campaign, "video"), videoChannels.paid),
			a.ad.channel,
			when(a.isFromFacebook, socialChannels.paid),
			unknownPaidChannel,
		)
	case a.source() == "" && a.medium == "":
		return directChannel
	default:
		return cmp.Or(
			a.tagged.unpaid,
			when(a.isShop(), shoppingChannels.unpaid),
			channelsOfMedium[a.medium].unpaid,
			a.referrer.unpaid,
			when(strings.Contains(a.campaign, "video"), videoChannels.unpaid),
			when(strings.HasSuffix(a.medium, "push"), pushChannels.unpaid),
			when(a.isFromFacebook, socialChannels.unpaid),
			when(a.referrer.source != "" || a.namedByRef && a.tagged.source != "", referralChannels.unpaid),
			directChannel,
		)
	}
}

func (a *acquisition) isPaid() bool {
	switch a.medium {
	case "cpc", "cpm", "cpv", "cpa", "ppc", "retargeting":
		return true
	}
	return strings.HasPrefix(a.medium, "paid") || a.ad != adNetwork{}
}

func (a *acquisition) isShop() bool {
	return strings.Contains(a.campaign, "shop") && shopCampaign.MatchString(a.campaign)
}

func when(holds bool, name string) string {
	if holds {
		return name
	}
	return ""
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
