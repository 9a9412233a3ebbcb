package aggs

import (
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/pipeline"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

func filter(p *parser, d *definition) aggregation {
	var body wire.Object
	for _, member := range d.Rest() {
		body = body.With(member.Name, member.Raw())
	}
	keep, err := p.unmarkedQuery(wire.From("filter", body))
	d.Check(err)
	return p.below(d, pipeline.Single).narrowedTo("filter", keep)
}

func missing(p *parser, d *definition) aggregation {
	v := p.takeValues(d.Options, anyValues)
	return p.below(d, pipeline.Single).narrowedTo("missing", query.Not{Filter: v.Filter(query.Exists{Field: v.Field})})
}

// global is one bucket of all the documents, whatever the query.
func global(p *parser, d *definition) aggregation {
	if p.depth > 0 {
		d.Check(dsl.ShardFailure("aggregation_execution_exception", "a [global] aggregation can stand only at the top"))
	}
	p.global = true
	below := p.below(d, pipeline.Single)
	p.global = false
	prefix := p.askEverywhere(below.node())
	return aggregation{answer: func(r *reader, _ rows) (*result.Aggregation, error) {
		bucket, err := below.single(r, r.everywhere(prefix))
		return &result.Aggregation{Type: "global", Single: bucket}, err
	}}
}

// unmarkedQuery parses a query whose terms are not to be highlighted.
func (p *parser) unmarkedQuery(body wire.Value) (keep query.Filter, err error) {
	p.Unmarked(func() { keep, err = p.Query(body) })
	return keep, err
}

// narrowedTo is the level as one bucket, of the rows that pass a filter.
func (l *level) narrowedTo(answerType string, keep query.Filter) aggregation {
	return aggregation{
		asks: narrowed(l.node(), keep),
		answer: func(r *reader, rows rows) (*result.Aggregation, error) {
			bucket, err := l.single(r, rows)
			return &result.Aggregation{Type: answerType, Single: bucket}, err
		},
		rank: func(key string, rest result.Path) (query.Metric, bool) {
			if key != "" {
				rest = append(result.Path{{Name: key}}, rest...)
			}
			metric, found := l.rank(rest)
			metric.Filter = query.All{keep, metric.Filter}
			return metric, found
		},
	}
}

// narrowed asks node of only the rows that pass a filter. A group that has none of them is left out.
func narrowed(node query.Node, keep query.Filter) query.Node {
	node = query.Node{Metrics: slices.Clone(node.Metrics), Groupings: slices.Clone(node.Groupings)}
	for i, metric := range node.Metrics {
		node.Metrics[i].Filter = query.All{keep, metric.Filter}
	}
	for i := range node.Groupings {
		grouping := &node.Groupings[i]
		grouping.Node = narrowed(grouping.Node, keep)
		if len(grouping.AtLeast) == 0 {
			grouping.AtLeast = atLeast(1)
		}
	}
	return node
}

func atLeast(documents int) []query.Floor {
	return []query.Floor{{Metric: docCount, Value: int64(documents)}}
}
