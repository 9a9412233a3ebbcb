package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder"
)

// fields are members of a request's JSON.
type fields map[string]any

func (f fields) with(more fields) fields {
	merged := maps.Clone(f)
	maps.Copy(merged, more)
	return merged
}

type tile struct {
	name, route string
	fields      fields
	// plain is the same question in hand-written SQL.
	plain string
}

// dashboard is what the targets are set on.
var dashboard = []tile{
	{"overview", "/web/overview", nil, plainHeadline("''", "''")},
	{"daily chart", "/web/timeseries", fields{"interval": "day"}, plainHeadline("toDate(hour)", "toDate(started)")},
	{"pages with bounce", "/web/breakdown", fields{"by": "page", "metrics": []string{"bounce_rate"}}, plainPages},
	{"entry pages", "/web/breakdown", fields{"by": "entry_page"}, plainSessionBreakdown("page")},
	{"referring domains", "/web/breakdown", fields{"by": "referring_domain"}, plainSessionBreakdown("referring_domain")},
	{"countries", "/web/breakdown", fields{"by": "country"}, plainEventBreakdown("country")},
	{"browsers", "/web/breakdown", fields{"by": "browser"}, plainEventBreakdown("browser")},
}

// otherTiles are timed on each tier too, with no baseline.
var otherTiles = []tile{
	{name: "pages with time and scroll", route: "/web/breakdown",
		fields: fields{"by": "page", "metrics": []string{"time_on_page", "time_on_page_p90", "scroll_depth"}}},
	{name: "channels", route: "/web/breakdown", fields: fields{"by": "channel"}},
	{name: "a property", route: "/web/breakdown", fields: fields{"by": "property:plan"}},
	{name: "goals", route: "/web/goals"},
	{name: "overview with a goal", route: "/web/overview", fields: fields{"goal": "Signed up"}},
	{name: "vitals", route: "/web/vitals"},
	{name: "frustration", route: "/web/frustration"},
	{name: "external clicks", route: "/web/external_clicks"},
	{name: "clicks", route: "/web/clicks", fields: fields{"url": "/pricing*"}},
	{name: "realtime", route: realtimeRoute},
}

const realtimeRoute = "/web/realtime"

// oneCountry keeps a few percent of the traffic.
var oneCountry = map[string]string{"country": "DE"}

// scenario is the window and the filter that a dashboard is timed under.
type scenario struct {
	window calendar.Window
	// filters has the value that each of some fields must have.
	filters map[string]string
	// zone is empty for UTC.
	zone string
}

func (s scenario) request(t tile) fields {
	request := fields{"from": s.window.From.Format(time.RFC3339Nano), "to": s.window.To.Format(time.RFC3339Nano), "cache": false, "uniques": "sketch"}
	if t.route == realtimeRoute {
		delete(request, "from")
	}
	if s.zone != "" {
		request["timezone"] = s.zone
	}
	var filters []fields
	for _, field := range s.filtered() {
		filters = append(filters, fields{"field": field, "op": "is", "values": []string{s.filters[field]}})
		request["filters"] = filters
	}
	return request.with(t.fields)
}

func (s scenario) filtered() []string { return slices.Sorted(maps.Keys(s.filters)) }

func (s scenario) title() string {
	var parts []string
	for _, field := range s.filtered() {
		parts = append(parts, field+" is "+s.filters[field])
	}
	return cmp.Or(strings.Join(parts, " and "), "unfiltered")
}

// params are those of the hand-written statements.
func (b site) params(s scenario) clickhouse.Params {
	params := clickhouse.Params{"project": clickhouse.Uint(b.owner.ID), "from": clickhouse.Time(s.window.From), "to": clickhouse.Time(s.window.To)}
	for field, value := range s.filters {
		params[field] = clickhouse.String(value)
	}
	return params
}

// tileReply is any tile's reply: its meta, and the rest as it came.
type tileReply map[string]json.RawMessage

func (r tileReply) split() (meta ladder.Meta, answer []byte, err error) {
	if err := json.Unmarshal(r["meta"], &meta); err != nil {
		return meta, nil, err
	}
	rest := maps.Clone(r)
	delete(rest, "meta")
	answer, err = json.Marshal(rest)
	return meta, answer, err
}
