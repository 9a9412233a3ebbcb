package usage

import (
	"github.com/griddlehq/griddle/internal/query"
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
	aggregateNames = map[Type][]string{Event: {"sum", "count", "min", "max"}, Gauge: {"last", "max", "integral"}}
	aggregates     = map[Type]map[string]aggregate{
		Event: {
			"sum":   ofEvents(query.Sum{Field: Value}, Amount.plus),
			"count": ofEvents(query.Count{}, nil),
			"min":   ofEvents(query.Min{Field: Value}, nil),
			"max":   ofEvents(query.Max{Field: Value}, Amount.greater),
		},
		Gauge: {
			"last": {
				whole:  ofLevels(valueName, query.Sum{Field: Value}, holds(closesWindow)),
				bucket: ofLevels(valueName, query.Sum{Field: Value}, holds(closesBucket)),
				exists: &ofLevels(existsName, query.Count{}, holds(closesWindow))[0],
				amount: integer, combine: Amount.plus,
			},
			"max": {
				whole:  ofLevels(valueName, query.Peak{Level: level, First: windowFrom, Last: windowTo}, nil),
				bucket: ofLevels(valueName, query.Peak{Level: level, First: bucketFrom, Last: bucketTo}, nil),
				amount: integer, combine: Amount.greater,
			},
			"integral": {whole: integral, bucket: integral, amount: integralOf},
		},
	}

	level    = query.Level{Value: Value, From: query.Time, Until: until}
	accrued  = query.Level{Value: Value, From: query.Time, Until: accruedUntil}
	integral = append(ofLevels(highName, query.Integral{Level: accrued, High: true}, nil), ofLevels(valueName, query.Integral{Level: accrued}, nil)...)
)

func ofEvents(measure query.Measure, combine func(a, b Amount) Amount) aggregate {
	metrics := []query.Metric{{Name: valueName, Measure: measure}}
	return aggregate{whole: metrics, bucket: metrics, amount: integer, combine: combine}
}

func ofLevels(name string, measure query.Measure, filter query.Filter) []query.Metric {
	return []query.Metric{{Name: name, Measure: measure, Grain: levelsGrain, Filter: filter}}
}

func holds(flag query.Field) query.Filter {
	return query.In{Field: flag, Values: []query.Value{query.IntValue(1)}}
}

func integer(result query.Result) Amount { return amountOf(result.Metrics[valueName].Int()) }

func integralOf(result query.Result) Amount {
	return Amount{query.JoinIntegral(result.Metrics[highName], result.Metrics[valueName])}
}
