package search

import (
	"math"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/api/elastic/aggs"
	"github.com/griddlehq/griddle/internal/api/elastic/datemath"
	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/hits"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/index/read"
)

const (
	maxResultWindow = 10_000
	// defaultCounted is how far Elasticsearch counts hits unless asked.
	defaultCounted = 10_000
	totalMetric    = "total"
)

// request is the body of a search, parsed.
type request struct {
	window             calendar.Window
	filter, postFilter query.Filter
	tree               *aggs.Tree
	fetch              *hits.Fetch
	listing            read.Listing
	// counted is how far the total is told exactly, and -1 if it is not wanted.
	counted int64
	timeout time.Duration
	profile bool
}

func parse(target *read.Target, body wire.Value) (*request, error) {
	options, queries := body.Options(), &dsl.Parser{Target: target, Now: time.Now()}
	r := &request{counted: takeCounted(options), timeout: takeTimeout(options), profile: options.Bool("profile", false)}
	r.window, r.filter = dsl.SplitWindow(wire.Read(options, options.Take("query"), nil, queries.Query))
	queries.Unmarked(func() { r.postFilter = wire.Read(options, options.Take("post_filter"), nil, queries.Query) })
	// Statistics groups only label Elasticsearch's own counters, and Kibana sends no runtime fields as an empty object.
	wire.Each(options, options.Take("stats"), wire.Value.Text)
	if len(wire.Read(options, options.Take("runtime_mappings"), nil, wire.Value.Members)) > 0 {
		options.Check(eserr.Unsupported("[runtime_mappings]"))
	}

	sketches, err := ladder.Request{Uniques: "auto"}.Sketches(target, r.window)
	options.Check(err)
	r.tree, err = aggs.Parse(queries, options.Take("aggs", "aggregations"), sketches)
	options.Check(err)
	r.fetch = hits.TakeFetch(queries, options)
	r.listing = r.fetch.Listing()
	r.listing.Window, r.listing.Filter, r.listing.Sort = r.window, query.All{r.filter, r.postFilter}, r.fetch.Order.Sorts()
	r.listing.From, r.listing.Size = options.AnyInt("from", 0), options.AnyInt("size", 10)
	if r.listing.From < 0 || r.listing.Size < 0 {
		options.Check(eserr.IllegalArgument("[from] and [size] cannot be negative"))
	}
	if end := r.listing.From + r.listing.Size; end > maxResultWindow {
		options.Check(dsl.Illegal("Result window is too large, from + size must be less than or equal to: [%d] but was [%d]. Page with search_after.", maxResultWindow, end))
	}
	if after := options.Take("search_after"); after.Present() {
		r.listing.After, err = r.fetch.Order.After(after)
		if options.Check(err) && r.listing.From > 0 {
			options.Check(dsl.Illegal("[from] must be 0 with [search_after]"))
		}
	}
	options.Check(queries.Refusal)
	return r, options.Close()
}

func takeCounted(options *wire.Options) int64 {
	given := options.Take("track_total_hits")
	exact, err := given.Bool()
	switch {
	case err != nil:
		return max(int64(wire.Read(options, given, defaultCounted, wire.Value.Int)), -1)
	case exact:
		return math.MaxInt64
	default:
		return -1
	}
}

func takeTimeout(options *wire.Options) time.Duration {
	text := options.Text("timeout", "-1")
	millis, err := datemath.Millis(text)
	if err != nil && text != "-1" {
		options.Malformed("[timeout]: %v", err)
	}
	return time.Duration(min(millis, time.Hour.Milliseconds())) * time.Millisecond
}

// matching asks for the aggregations and, in the same scan, for the total.
func (r *request) matching() query.Query {
	node := r.tree.Matching
	node.Metrics = append(slices.Clip(node.Metrics), query.Metric{Name: totalMetric, Measure: query.Count{}, Filter: r.postFilter})
	return query.Query{Window: r.window, Filter: r.filter, Node: node}
}
