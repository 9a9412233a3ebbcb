package aggs

import (
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
)

func percentiles(p *parser, d *definition) aggregation {
	v, percents := p.takeValues(d.Options, numbers), result.TakePercents(d.Options)
	slices.Sort(percents)
	percents = slices.Compact(percents)
	levels := make([]float64, len(percents))
	for i, percent := range percents {
		levels[i] = percent / 100
	}
	return v.several(d, "percentiles", percents, func(percent float64) query.Measure {
		// A share of a date's size would be months.
		return query.Percentile{Field: v.Field, Level: percent / 100, Levels: levels, Sketch: p.sketches && v.typed.Class != mapping.Date}
	})
}

func percentileRanks(p *parser, d *definition) aggregation {
	v, marks := p.takeValues(d.Options, numbers), wire.Each(d.Options, d.Need("values"), wire.Value.Float)
	if len(marks) == 0 || len(marks) > result.MaxPercentiles {
		d.Malformed("[values] takes 1 to %d numbers", result.MaxPercentiles)
		marks = nil
	}
	slices.Sort(marks)
	return v.several(d, "percentile_ranks", slices.Compact(marks), func(mark float64) query.Measure {
		return query.PercentileRank{Field: v.Field, Value: mark}
	})
}

// several is a metric that has a measure for each of some numbers.
func (v values) several(d *definition, kind string, keys []float64, measure func(key float64) query.Measure) aggregation {
	keyed, answerType := d.Bool("keyed", true), "tdigest_"+kind
	if takeTuning(d, "tdigest", "compression", "execution_hint"); takeTuning(d, "hdr", "number_of_significant_value_digits") {
		answerType = "hdr_" + kind
	}
	asked, names := measures{}, make([]string, len(keys))
	for i, key := range keys {
		names[i] = result.NumberName(wire.Double(key).String())
		asked[names[i]] = measure(key)
	}
	return v.metric(asked, nil, func(rows rows) *result.Aggregation {
		numbers := make([]float64, len(keys))
		for i, name := range names {
			numbers[i] = rows.number(name)
		}
		return result.Percentiles(answerType, keys, numbers, keyed, v.format)
	})
}

func medianDeviation(p *parser, d *definition) aggregation {
	v := p.takeValues(d.Options, numbers)
	d.Float("compression", 0)
	return v.single("median_absolute_deviation", query.MedianDeviation{Field: v.Field})
}
