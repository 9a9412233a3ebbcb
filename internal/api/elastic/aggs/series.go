package aggs

import (
	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/pipeline"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

// axis is the steps of a histogram. A step is known by its groups' key.
type axis interface {
	key() query.Key
	// stepOf is the step that a bound falls in.
	stepOf(bound query.Value) query.Value
	next(step query.Value) query.Value
	// stepsBetween is about how many steps lie between two.
	stepsBetween(first, last query.Value) float64
	// start is where a step begins, which is its bucket's key.
	start(step query.Value) query.Value
}

// bounds are the least and the greatest value. Either may be null.
type bounds struct{ low, high query.Value }

func (b bounds) given() bool { return !b.low.IsNull() || !b.high.IsNull() }

// takeBounds reads hard_bounds, past which there are no buckets, and extended_bounds, up to which there are empty ones.
func takeBounds(d *definition, read func(wire.Value) (query.Value, error)) (hard, extended bounds) {
	above := func(a, b query.Value) bool { return !a.IsNull() && !b.IsNull() && a.Float() > b.Float() }
	take := func(name string) (b bounds) {
		options := d.Take(name).Settings()
		b.low, b.high = wire.Read(options, options.Take("min"), b.low, read), wire.Read(options, options.Take("max"), b.high, read)
		if above(b.low, b.high) {
			options.Malformed("has its [min] above its [max]")
		}
		d.Check(options.Close())
		return b
	}
	hard, extended = take("hard_bounds"), take("extended_bounds")
	if above(hard.low, extended.low) || above(extended.high, hard.high) {
		d.Check(dsl.Illegal("[extended_bounds] have to be inside [hard_bounds]"))
	}
	return hard, extended
}

// series is a bucket for each step that has documents and, with a min_doc_count of 0, for each between them and the extended bounds.
func (p *parser) series(d *definition, answerType string, axis axis, extended bounds, describe func(*result.Bucket)) aggregation {
	least, keyed := d.Int("min_doc_count", 0, 0), d.Bool("keyed", false)
	low, high := extended.low, extended.high
	if d.Failed() {
		return aggregation{}
	}
	var ends []query.Value
	for _, bound := range []query.Value{low, high} {
		if !bound.IsNull() {
			ends = append(ends, axis.stepOf(bound))
		}
	}
	if least == 0 && len(ends) == 2 && axis.stepsBetween(ends[0], ends[1]) > 2*MaxBuckets {
		d.Check(TooManyBuckets())
	}
	below := p.below(d, map[bool]pipeline.Parent{true: pipeline.Series, false: pipeline.GappedSeries}[least == 0])
	order := below.takeOrder(d)
	grouping := query.Grouping{Keys: []query.Key{axis.key()}, Node: below.node()}
	if least > 1 {
		grouping.AtLeast = atLeast(least)
	}

	return aggregation{asks: grouped(grouping), answer: func(r *reader, parent rows) (*result.Aggregation, error) {
		groups := parent.groups().Rows
		if least == 0 && (len(groups) > 0 || len(ends) == 2) {
			groups = filled(axis, groups, low, high, r.left+1)
		}
		buckets := make([]*result.Bucket, len(groups))
		for i, group := range groups {
			own, start := parent.of(group), axis.start(group.Key[0])
			if start.Kind() == query.Int {
				own.millis = axis.start(axis.next(group.Key[0])).Int() - start.Int()
			}
			var err error
			if buckets[i], err = below.bucket(r, own); err != nil {
				return nil, err
			}
			buckets[i].Key = []query.Value{start}
			describe(buckets[i])
		}
		if len(order) > 1 || order[0].Descending {
			if err := sortBuckets(buckets, order); err != nil {
				return nil, err
			}
		}
		return below.list(answerType, buckets, keyed)
	}}
}

// filled adds an empty group for each missing step. It stops once there are limit groups.
func filled(axis axis, groups []query.Group, low, high query.Value, limit int) (all []query.Group) {
	before := func(a, b query.Value) bool { return query.Direction{}.Compare(a, b) < 0 }
	var step query.Value
	if !low.IsNull() {
		step = axis.stepOf(low)
	}
	fillUpTo := func(end query.Value) {
		for ; before(step, end) && len(all) < limit; step = axis.next(step) {
			all = append(all, query.Group{Key: []query.Value{step}})
		}
	}
	for _, group := range groups {
		fillUpTo(group.Key[0])
		all, step = append(all, group), axis.next(group.Key[0])
	}
	if !high.IsNull() {
		fillUpTo(axis.next(axis.stepOf(high)))
	}
	return all
}
