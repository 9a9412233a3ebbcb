package pipeline

import (
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// cumulativeSum is the running total.
func cumulativeSum(p *Pipeline, options *wire.Options) {
	format := takeFormat(options)
	p.overSeries(options, insertZeros, func(points []point) error {
		sum := 0.0
		for _, point := range points {
			if point.usable() {
				sum += point.value
			}
			p.add(point.Bucket, result.Value(simpleValue, sum, format))
		}
		return nil
	})
}
