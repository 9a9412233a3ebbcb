package metering

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/model/query"
)

// OrderBy is one term of a ranking.
type OrderBy struct {
	Field     string `json:"field" doc:"value, or a name in the rows' group."`
	Direction string `json:"direction,omitempty" enum:"asc,desc" doc:"The default is desc for value, else asc."`
}

// parseOrder gives the terms, and then the value, descending. The keys break ties.
// A term's Metric is valueName, or else it ranks by a key.
func parseOrder(terms []OrderBy, keys []query.Field) (order []query.Order, err error) {
	if len(terms) > len(keys)+1 {
		return nil, query.Invalidf("order_by", "has more terms than the rows have fields")
	}
	for i, term := range terms {
		switch key := slices.Index(keys, query.Field{Name: term.Field}); {
		case term.Field == valueName:
			order = append(order, query.Order{Metric: valueName, Descending: term.Direction != "asc"})
		case key >= 0:
			order = append(order, query.Order{Key: key, Descending: term.Direction == "desc"})
		default:
			return nil, query.Invalidf(fmt.Sprintf("order_by[%d].field", i), "%q is neither value nor a name in the rows' group", term.Field)
		}
	}
	return append(order, query.Order{Metric: valueName, Descending: true}), nil
}

// ranking is the question's order, with the value spelled as the aggregate's metrics.
func (q *question) ranking(how aggregate) (order []query.Order) {
	for _, term := range q.order {
		if term.Metric == "" {
			order = append(order, term)
			continue
		}
		for _, metric := range how.whole {
			order = append(order, query.Order{Metric: metric.Name, Descending: term.Descending})
		}
	}
	return order
}

// compare ranks two rows as the statement does.
func (q *question) compare(x, y Row) (order int) {
	byKey := func(key query.Field) int { return cmp.Compare(x.Group[key.Name], y.Group[key.Name]) }
	for _, term := range q.order {
		next := x.Value.compare(y.Value)
		if term.Metric == "" {
			next = byKey(q.keys[term.Key])
		}
		if term.Descending {
			next = -next
		}
		order = cmp.Or(order, next)
	}
	for _, key := range q.keys {
		order = cmp.Or(order, byKey(key))
	}
	return order
}
