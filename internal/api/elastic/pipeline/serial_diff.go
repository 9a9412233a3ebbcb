package pipeline

import (
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// serialDiff is the change since lag buckets before.
func serialDiff(p *Pipeline, options *wire.Options) {
	format, lag := takeFormat(options), options.Int("lag", 1, 1)
	p.overSeries(options, takeGapPolicy(options), func(points []point) error {
		for i := lag; i < len(points); i++ {
			if before, now := points[i-lag], points[i]; before.usable() && now.usable() {
				p.add(now.Bucket, result.Value(simpleValue, now.value-before.value, format))
			}
		}
		return nil
	})
}
