package pipeline

import (
	"github.com/griddlehq/griddle/internal/api/elastic/datemath"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// derivative is the change since the bucket before and, given a unit, that change for each unit of the key.
func derivative(p *Pipeline, options *wire.Options) {
	format, unit := takeFormat(options), takeUnit(options)
	p.overSeries(options, takeGapPolicy(options), func(points []point) error {
		for i := 1; i < len(points); i++ {
			before, now := points[i-1], points[i]
			if before.absent || now.absent {
				continue
			}
			answer := result.Value("derivative", now.value-before.value, format)
			if unit > 0 {
				answer.Add("normalized_value", (now.value-before.value)/((now.Key[0].Float()-before.Key[0].Float())/unit), format)
			}
			p.add(now.Bucket, answer)
		}
		return nil
	})
}

func takeUnit(options *wire.Options) (millis float64) {
	text := options.Text("unit", "")
	if text == "" {
		return 0
	}
	if unit, known := datemath.CalendarUnit(text); known {
		return unit.MeanMillis
	}
	length, err := datemath.Millis(text)
	if err != nil || length <= 0 {
		options.Malformed("cannot read [%s] as [unit]", text)
	}
	return float64(length)
}
