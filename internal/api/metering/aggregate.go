package metering

import (
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/usage"
)

// aggregate is how records become a number.
type aggregate struct {
	// whole is asked of the window, and bucket of each bucket of a chart.
	whole, bucket []query.Metric
	// exists, unless nil, counts what a group needs some of to be listed.
	exists *query.Metric
	amount func(query.Result) Amount
	// combine gives the total of two metrics of different types.
	combine func(a, b Amount) Amount
}

const (
	valueName  = "value"
	highName   = "high"
	existsName = "exists"
)

// The first aggregate of each type is its default.
var (
	aggregateNames = map[usage.Type][]string{usage.Event: {"sum", "count", "min", "max"}, usage.Gauge: {"last", "max", "integral"}}
	aggregates     = map[usage.Type]map[string]aggregate{
		usage.Event: {
			"sum":   ofEvents(query.Sum{Field: usage.Value}, Amount.plus),
			"count": ofEvents(query.Count{}, nil),
			"min":   ofEvents(query.Min{Field: usage.Value}, nil),
			"max":   ofEvents(query.Max{Field: usage.Value}, Amount.greater),
		},
		usage.Gauge: {
			"last": {
				whole:  ofLevels(valueName, query.Sum{Field: usage.Value}, holds(usage.ClosesWindow)),
				bucket: ofLevels(valueName, query.Sum{Field: usage.Value}, holds(usage.ClosesBucket)),
				exists: &ofLevels(existsName, query.Count{}, holds(usage.ClosesWindow))[0],
				amount: integer, combine: Amount.plus,
			},
			"max": {
				whole:  ofLevels(valueName, query.Peak{Level: level, First: usage.WindowFrom, Last: usage.WindowTo}, nil),
				bucket: ofLevels(valueName, query.Peak{Level: level, First: usage.BucketFrom, Last: usage.BucketTo}, nil),
				amount: integer, combine: Amount.greater,
			},
			"integral": {whole: integral, bucket: integral, amount: integralOf},
		},
	}

	level    = query.Level{Value: usage.Value, From: query.Time, Until: usage.Until}
	accrued  = query.Level{Value: usage.Value, From: query.Time, Until: usage.AccruedUntil}
	integral = append(ofLevels(highName, query.Integral{Level: accrued, High: true}, nil), ofLevels(valueName, query.Integral{Level: accrued}, nil)...)
)

func ofEvents(measure query.Measure, combine func(a, b Amount) Amount) aggregate {
	metrics := []query.Metric{{Name: valueName, Measure: measure}}
	return aggregate{whole: metrics, bucket: metrics, amount: integer, combine: combine}
}

func ofLevels(name string, measure query.Measure, filter query.Filter) []query.Metric {
	return []query.Metric{{Name: name, Measure: measure, Grain: usage.Levels, Filter: filter}}
}

func holds(flag query.Field) query.Filter {
	return query.In{Field: flag, Values: []query.Value{query.IntValue(1)}}
}

func integer(result query.Result) Amount { return amountOf(result.Metrics[valueName].Int()) }

func integralOf(result query.Result) Amount {
	return Amount{query.JoinIntegral(result.Metrics[highName], result.Metrics[valueName])}
}
