package aggs

import (
	"math"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

// numberAxis has steps of one width. A step's key is its start without the offset.
type numberAxis struct {
	steps            query.Operand
	interval, offset float64
}

func takeNumberAxis(options *wire.Options, v values) numberAxis {
	if !options.Has("interval") {
		options.Check(dsl.Illegal("[histogram] needs an [interval]"))
	}
	axis := numberAxis{interval: options.Float("interval", 0), offset: options.Float("offset", 0)}
	if axis.interval <= 0 {
		options.Malformed("needs an [interval] above 0")
	}
	interval, offset := query.Constant(query.FloatValue(axis.interval)), query.Constant(query.FloatValue(axis.offset))
	whole := query.Apply(query.RoundDown, query.Apply(query.Divide, query.Apply(query.Subtract, query.Current(query.Float), offset), interval))
	axis.steps = v.Computed(query.Apply(query.Multiply, whole, interval))
	return axis
}

func (a numberAxis) key() query.Key { return a.steps.Key(query.ByField{Field: a.steps.Field}) }

func (a numberAxis) stepOf(bound query.Value) query.Value {
	return query.FloatValue(math.Floor((bound.Float()-a.offset)/a.interval) * a.interval)
}

func (a numberAxis) next(step query.Value) query.Value {
	return query.FloatValue((math.Round(step.Float()/a.interval) + 1) * a.interval)
}

func (a numberAxis) stepsBetween(first, last query.Value) float64 {
	return (last.Float() - first.Float()) / a.interval
}

func (a numberAxis) start(step query.Value) query.Value {
	return query.FloatValue(step.Float() + a.offset)
}

func readFloat(given wire.Value) (query.Value, error) {
	number, err := given.Float()
	return query.FloatValue(number), err
}

func histogram(p *parser, d *definition) aggregation {
	v := p.takeValues(d.Options, numbers)
	axis := takeNumberAxis(d.Options, v)
	hard, extended := takeBounds(d, readFloat)
	if hard.given() {
		axis.steps = axis.steps.Where(func(step query.Field) query.Filter { return query.Between{Field: step, Low: hard.low, High: hard.high} })
	}
	return p.series(d, "histogram", axis, extended, func(bucket *result.Bucket) {
		key := wire.Double(bucket.Key[0].Float())
		if bucket.Label = key.String(); v.format != nil {
			bucket.Label = v.format(float64(key))
			bucket.Members = wire.One("key_as_string", wire.String(bucket.Label))
		}
		bucket.Members = bucket.Members.With("key", key)
	})
}
