package importer

import (
	"cmp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/griddlehq/griddle/internal/store/event"
)

// traffic_source is left out: it is how the user first came, and not this visit.
var ga4Transfers = []transfer{
	{keyAt("device.web_info.browser"), "$browser"},
	{keyAt("device.language"), "$browser_language"},
	{keyAt("geo.region"), "$geoip_subdivision_1_name"},
	{keyAt("geo.city"), "$geoip_city_name"},
	{keyAt("device.operating_system"), "$os"},
	{keyAt("device.category"), "$device_type"},
}

var ga4Views = map[string]string{"page_view": event.Pageview, "screen_view": event.Screen}

var ga4Country = keyAt("geo.country")

// ga4Targets holds the event parameters that have a meaning.
var ga4Targets = map[string]string{
	"page_location": urlProperty, "page_referrer": referrerProperty, "firebase_screen": "$screen_name",
}

// ga4Spellings turns GA4's names, folded, into those that the server derives from a user agent.
var ga4Spellings = map[string]map[string]string{
	"$device_type": {"desktop": "Desktop", "mobile": "Mobile", "tablet": "Tablet"},
	"$os":          {"macintosh": "Mac OS X"},
	"$browser":     {"edge": "Microsoft Edge"},
}

// readGA4 reads a row of Google Analytics 4's BigQuery export, nested or flattened.
func (r *row) readGA4() {
	device, parameters := r.named("userpseudoid"), r.named("eventparams")
	if device == "" && (parameters == "" || r.named("eventname") == "") {
		return
	}
	r.producer = "Google Analytics 4"
	if name, isView := ga4Views[r.text(eventField)]; isView {
		r.replace(eventField, name)
	}
	session := r.named("gasessionid")
	r.dropNamed("userpseudoid")
	if r.text(timestampField) != "" {
		r.dropNamed("eventdate")
	}
	list := gjson.Parse(parameters)
	if list.IsObject() { // as the console's CSV has it
		list = list.Get("event_params")
	}
	if list.IsArray() && gjson.Valid(parameters) {
		r.dropNamed("eventparams")
		for _, parameter := range list.ForEach {
			name, value := parameter.Get("key").Str, ga4Value(parameter.Get("value"))
			switch target, known := ga4Targets[name]; {
			case value == "" || name == "":
			case known:
				r.fill(target, value.Text())
			case name == "ga_session_id":
				session = value.Text()
			case len(r.fields) <= 2*event.MaxProperties:
				r.add(name, false, value)
			}
		}
	}
	r.fill(deviceProperty, device)
	if session != "" && device != "" {
		r.fill(sessionIDField, device+"."+session) // Alone it is a time, which visitors share.
	}
	r.transfer(ga4Transfers)
	for target, spellings := range ga4Spellings {
		if spelled, differs := spellings[fold(r.text(target))]; differs {
			r.replace(target, spelled)
		}
	}
	r.set(countryProperty, countryCodes()[countryKey(cmp.Or(r.at(ga4Country), r.text(countryProperty)))])
}

// ga4Value takes whichever of a parameter's typed values is set. BigQuery writes an integer as a string.
func ga4Value(value gjson.Result) event.Value {
	for kind, typed := range value.ForEach {
		text := textOf(typed)
		switch {
		case text == "":
		case kind.Str != "string_value" && gjson.Valid(text):
			return event.Value(text)
		default:
			return event.Text(text)
		}
	}
	return ""
}

func countryKey(name string) string { return fold(strings.ReplaceAll(name, "&", "and")) }

// countryCodes has the two letters of each country by its English name.
var countryCodes = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	// These are newer or shorter than the names of the library's tables.
	for name, code := range map[string]string{
		"Türkiye": "TR", "Hong Kong": "HK", "Macao": "MO", "Palestine": "PS", "North Macedonia": "MK", "Eswatini": "SZ", "Czech Republic": "CZ",
	} {
		codes[countryKey(name)] = code
	}
	for _, region := range language.Supported.Regions() {
		if name := display.English.Regions().Name(region); name != "" && region.IsCountry() && region.Canonicalize() == region {
			codes[countryKey(name)] = region.String()
		}
	}
	return codes
})
