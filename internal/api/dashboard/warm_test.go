package dashboard_test

import (
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/model/source"
)

type question struct {
	Route string
	Query laddertest.Query
}

// firstBatch is what the dashboard asks when it opens, as firstScreen checks in the browser.
func firstBatch() []question {
	period := laddertest.Query{"range": "30d", "compare": "previous"}
	return []question{
		{"/web/overview", period},
		{"/web/timeseries", period},
		{"/web/breakdown", period.With("by", "page").With("metrics", []any{"bounce_rate"})},
		{"/web/breakdown", period.With("by", "source")},
		{"/web/breakdown", period.With("by", "country")},
		{"/web/breakdown", period.With("by", "browser")},
		{"/web/goals", period},
	}
}

func TestTheFirstBatchIsKeptWarm(t *testing.T) {
	r := laddertest.New(t)
	r.Write(r.Day(-30))
	r.Must(r.Warmer.Tick(t.Context()))
	r.Drain()
	for _, asked := range firstBatch() {
		// A forced tier is refused if either period lacks buckets.
		r.Read(strings.TrimPrefix(asked.Route, "/web/"), asked.Query.With("tier", source.Precompute), source.Precompute)
	}
}
