package pipeline

import (
	"math"

	"github.com/griddlehq/griddle/internal/api/elastic/moving"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// normalize rescales each bucket's number by those of all the buckets.
func normalize(p *Pipeline, options *wire.Options) {
	path, format := p.takePath(options), takeFormat(options)
	method := options.Choice("method", "", "rescale_0_1", "rescale_0_100", "percent_of_sum", "mean", "z-score", "softmax")
	if method == "" {
		options.Malformed("needs [method]")
	}
	p.along = func(list *result.List) error {
		points, err := skip.read(list.Buckets, path)
		if method == "softmax" {
			for i := range points {
				points[i].value = math.Exp(points[i].value)
			}
		}
		_, values := usable(points)
		origin, unit := 0.0, moving.Sum(values)
		switch spread := moving.Max(values) - moving.Min(values); method {
		case "rescale_0_1":
			origin, unit = moving.Min(values), spread
		case "rescale_0_100":
			origin, unit = moving.Min(values), spread/100
		case "mean":
			origin, unit = moving.Mean(values), spread
		case "z-score":
			origin, unit = moving.Mean(values), moving.Deviation(values, moving.Mean(values))
		}
		for _, point := range points {
			p.add(point.Bucket, result.Value(simpleValue, (point.value-origin)/unit, format))
		}
		return err
	}
}
