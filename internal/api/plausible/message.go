package plausible

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

const (
	maxDomains = 10
	// library is the $lib of every event.
	library         = "plausible"
	engagedProperty = "engagement_ms"
	scrollProperty  = "scroll_depth"
)

// message is one event as Plausible's scripts and API send it.
type message struct {
	name, url, referrer string
	domains             []string
	routesByFragment    bool
	properties          event.Properties
}

// decode reads a request's body. Its error is the reason to give the sender.
func decode(body string) (m message, err error) {
	object, ok := parseObject(strings.TrimPrefix(body, "\uFEFF"))
	if !ok {
		return m, errors.New("the body must be a JSON object in UTF-8")
	}
	// Each field has a long name, and a short one that the scripts use.
	field := func(names ...string) (value gjson.Result) {
		for _, name := range names {
			if value = object.Get(name); value.Type != gjson.Null {
				break
			}
		}
		return value
	}
	m.name, m.url, m.referrer = field("name", "n").Str, field("url", "u").Str, field("referrer", "r").Str
	m.routesByFragment = field("hashMode", "h").Bool()
	m.domains = strings.Fields(strings.ReplaceAll(field("domain", "d").Str, ",", " "))
	switch {
	case m.name == "":
		return m, errors.New("name is required")
	case m.url == "":
		return m, errors.New("url is required")
	case len(m.domains) == 0 || len(m.domains) > maxDomains:
		return m, fmt.Errorf("domain is required, and lists at most %d", maxDomains)
	}
	if props := field("props", "p", "meta", "m"); props.Type != gjson.Null {
		// Older scripts send the object as a string of JSON.
		if _, ok := parseObject(props.String()); !ok {
			return m, errors.New("props must be an object")
		}
		if err := m.properties.UnmarshalJSON([]byte(props.String())); err != nil {
			return m, err
		}
	}
	revenue := field("revenue", "$")
	m.keep("revenue", revenue.Get("amount"))
	m.keep("currency", revenue.Get("currency"))
	m.keep(engagedProperty, field("e"))
	m.keep(scrollProperty, field("sd"))
	return m, nil
}

func parseObject(text string) (gjson.Result, bool) {
	// The validator recurses. The message and its props are two levels themselves.
	if ingest.Depth(text) > event.MaxDepth+2 || !utf8.ValidString(text) || !gjson.Valid(text) {
		return gjson.Result{}, false
	}
	object := gjson.Parse(text)
	return object, object.IsObject()
}

func (m *message) keep(property string, value gjson.Result) {
	if value.Type != gjson.Null {
		m.properties.Set(property, event.Value(value.Raw))
	}
}

// input is the event, less who sent it. It has no timestamp, so it gets the server's.
func (m message) input() event.Input {
	in := event.Input{Event: m.name, Properties: m.properties}
	if m.name == "pageview" {
		in.Event = event.Pageview
	}
	// A fragment can hold a sign-in token, so it is kept only for apps that route by it.
	url, fragment, _ := strings.Cut(m.url, "#")
	if m.routesByFragment && fragment != "" {
		route, _, _ := strings.Cut(fragment, "?")
		in.Properties.SetText("$pathname", pathOf(url)+"#"+route)
		url = m.url
	}
	in.Properties.SetText("$current_url", url)
	if m.referrer != "" {
		in.Properties.SetText("$referrer", m.referrer)
	}
	in.Properties.SetText("$lib", library)
	return in
}

// withClick adds to an outbound link's event the click that the external clicks tile
// counts. The event itself keeps its name, which goals go by.
func withClick(in event.Input) []event.Input {
	target := in.Properties.Get("url").Text()
	if in.Event != "Outbound Link: Click" || target == "" {
		return []event.Input{in}
	}
	click := in
	click.Event, click.Properties = event.Autocapture, slices.Clone(in.Properties)
	click.Properties.SetText("$event_type", "click")
	click.Properties.SetText("$external_click_url", target)
	return []event.Input{in, click}
}

func pathOf(url string) string {
	url, _, _ = strings.Cut(url, "?")
	_, hostAndPath, _ := strings.Cut(url, "://")
	_, path, _ := strings.Cut(hostAndPath, "/")
	return "/" + path
}
