package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

var segmentTransfers = []transfer{
	{keyAt("context.page.url"), urlProperty},
	{keyAt("context.page.referrer"), referrerProperty},
	{keyAt("context.userAgent"), agentProperty},
	{keyAt("context.locale"), "$browser_language"},
	{keyAt("context.timezone"), "$timezone"},
	{keyAt("context.os.name"), "$os"},
	{keyAt("context.campaign.source"), "utm_source"},
	{keyAt("context.campaign.medium"), "utm_medium"},
	{keyAt("context.campaign.name"), "utm_campaign"},
	{keyAt("context.campaign.term"), "utm_term"},
	{keyAt("context.campaign.content"), "utm_content"},
}

// readSegment reads a call of Segment's or RudderStack's, or a row of the tables that they fill in a warehouse.
func (r *row) readSegment() error {
	call := r.segmentCall()
	if call == "" {
		return nil
	}
	r.producer = "Segment"
	properties := gjson.Parse(r.text(propertiesField))
	switch call {
	case "page":
		r.set(eventField, event.Pageview)
		// The URL is the canonical one, which may lack the query.
		url, query := textOf(properties.Get("url")), cmp.Or(textOf(properties.Get("search")), r.named("search"))
		if url != "" && strings.HasPrefix(query, "?") && !strings.Contains(url, "?") {
			url += query
		}
		r.fill(urlProperty, url)
		r.fill(referrerProperty, textOf(properties.Get("referrer")))
	case "screen":
		r.fill(screenProperty, cmp.Or(r.named("name"), textOf(properties.Get("name"))))
		r.set(eventField, event.Screen)
	case "identify":
		r.set(eventField, event.Identify)
		if r.text(distinctIDField) != "" {
			r.set("$anon_distinct_id", r.text(deviceProperty))
		}
		if traits := r.named("traits"); strings.HasPrefix(traits, "{") && gjson.Valid(traits) {
			r.dropNamed("traits")
			r.add(event.SetProperty, false, event.Value(traits))
		}
	case "group", "alias":
		return skip("a group or alias call")
	case namedCall:
		return needsOption("in a table of Segment's, name may be a screen's, a person's or an event's: " +
			"pass --map name=screen_name for screens or --map name=event for events, and leave out identifies, users and groups")
	}
	r.transfer(segmentTransfers)
	if call == "page" && r.text(urlProperty) == "" {
		r.fill(pathProperty, textOf(properties.Get("path")))
	}
	if r.text(timestampField) == "" {
		r.set(timestampField, cmp.Or(r.named("originaltimestamp"), r.named("sentat"), r.named("receivedat")))
	}
	return nil
}

// namedCall is a row of a warehouse's table that has a name, but neither an event nor a page.
const namedCall = "named"

// segmentCall is the row's kind of call, or "" if it is none of Segment's.
func (r *row) segmentCall() string {
	call := fold(r.named("type"))
	if slices.Contains([]string{"page", "screen", "track", "identify", "group", "alias"}, call) &&
		slices.ContainsFunc(r.fields, func(f field) bool {
			return f.folded == "anonymousid" || f.folded == "messageid" || f.folded == "context" || f.name == "userId"
		}) {
		return call
	}
	if r.named("anonymousid") == "" || !slices.ContainsFunc(r.fields, func(f field) bool { return strings.HasPrefix(f.folded, "context") }) {
		return ""
	}
	// In a table of pages, the name is the page's.
	switch at := r.winner(eventField); {
	case at >= 0 && (r.fields[at].folded != "name" || r.fields[at].chosen()):
	case r.named("url")+r.named("path") != "":
		return "page"
	case r.text(screenProperty) != "":
		return "screen"
	case at >= 0 && r.tabular && (r.columns["url"] != nil || r.columns["URL"] != nil):
		return "page" // A server's call may have no URL.
	case at >= 0:
		return namedCall
	}
	return "track"
}
