package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/model/query"
)

// Limits on the groupings of one request.
const (
	maxDepth = 5
	maxLimit = 10_000
	// maxGroups bounds what the innermost level could list, which is the product of all levels' sizes.
	maxGroups = 100_000
)

// keyName is what order_by calls a group's key.
const keyName = "key"

// Grouping splits rows by a field's values, by time or by ranges.
type Grouping struct {
	Field    string    `json:"field,omitempty" doc:"With interval, the default is the time of the rows."`
	Interval string    `json:"interval,omitempty" doc:"minute or 1m, 5m, 15m, 30m, hour, day, week, month, quarter or year, on the local clock."`
	Ranges   []Range   `json:"ranges,omitempty" doc:"A group for each. They may overlap."`
	OrderBy  []OrderBy `json:"order_by,omitempty" doc:"The default is the first measure for values, and the key for times and ranges."`
	Limit    *int      `json:"limit,omitempty" doc:"The default is 10 for values, and all for times and ranges."`
	Measures []Measure `json:"measures,omitempty" doc:"The default is those of the level above."`
}

// OrderBy is one term of a level's order. Ties go by the key, ascending.
type OrderBy struct {
	Field     string `json:"field" doc:"The name of one of the level's measures, or key."`
	Direction string `json:"direction,omitempty" doc:"asc or desc. The default is desc, but asc for key."`
}

// level is the request's own measures, or a Grouping that has been checked.
type level struct {
	measures []measure
	below    *level

	split
	order []query.Order
	limit int
}

// levels gives the root, from which the others hang.
func (t *translator) levels(request Request) (root *level, err error) {
	if len(request.GroupBy) > maxDepth {
		return nil, query.Invalidf("group_by", "takes at most %d groupings, not %d", maxDepth, len(request.GroupBy))
	}
	count, _ := t.measures("", []Measure{{Op: "count"}})
	root = &level{measures: count}
	if request.Measures != nil {
		if root.measures, err = t.measures("measures", request.Measures); err != nil {
			return nil, err
		}
	}
	if len(root.measures) == 0 && len(request.GroupBy) == 0 {
		return nil, query.Invalidf("measures", "ask for a measure, or for a grouping in group_by")
	}

	above, groups := root, 1
	for i, spec := range request.GroupBy {
		path, inherited := fmt.Sprintf("group_by[%d]", i), above.measures
		if len(inherited) == 0 {
			inherited = count
		}
		if above.below, err = t.level(path, spec, inherited); err != nil {
			return nil, err
		}
		above = above.below
		if groups *= cmp.Or(above.limit, len(above.every)); groups > maxGroups {
			return nil, query.Invalidf(path, "the levels down to this one could list %d groups, and the most is %d; "+
				"lower a limit, or choose a longer interval", groups, maxGroups)
		}
	}
	return root, nil
}

func (t *translator) level(path string, spec Grouping, inherited []measure) (l *level, err error) {
	l = &level{measures: inherited}
	if len(spec.Measures) > 0 {
		if l.measures, err = t.measures(path+".measures", spec.Measures); err != nil {
			return nil, err
		}
	}
	if l.split, err = t.split(path, spec); err != nil {
		return nil, err
	}
	l.limit = l.defaultLimit
	if spec.Limit != nil {
		if l.limit = *spec.Limit; l.limit < 1 || l.limit > maxLimit {
			return nil, query.Invalidf(path+".limit", "takes 1 to %d, not %d", maxLimit, l.limit)
		}
	}
	if spec.Limit != nil || len(spec.OrderBy) > 0 {
		// Only groups that have rows are ranked.
		if l.every != nil {
			l.limit = min(cmp.Or(l.limit, len(l.every)), len(l.every))
		}
		l.every = nil
	}
	if len(spec.OrderBy) == 0 && spec.Interval == "" && spec.Ranges == nil {
		spec.OrderBy = []OrderBy{{Field: l.measures[0].Name}}
	}
	l.order, err = l.ordering(path+".order_by", spec.OrderBy)
	return l, err
}

func (l *level) ordering(path string, terms []OrderBy) (order []query.Order, err error) {
	names := []string{keyName}
	for _, m := range l.measures {
		names = append(names, m.Name)
	}
	if len(terms) > len(names) {
		return nil, query.Invalidf(path, "has more terms than there is to order by")
	}
	for i, term := range terms {
		switch {
		case !slices.Contains(names, term.Field):
			return nil, query.Invalidf(fmt.Sprintf("%s[%d].field", path, i), "%q is not one of %s", term.Field, strings.Join(names, ", "))
		case !slices.Contains([]string{"", "asc", "desc"}, term.Direction):
			return nil, query.Invalidf(fmt.Sprintf("%s[%d].direction", path, i), "%q is neither asc nor desc", term.Direction)
		case term.Field == keyName:
			order = append(order, query.Order{Descending: term.Direction == "desc"})
		default:
			order = append(order, query.Order{Metric: term.Field, Descending: term.Direction != "asc"})
		}
	}
	return order, nil
}

// groupsName is the model's name for the one grouping under each node.
const groupsName = "groups"

func (l *level) node() (node query.Node) {
	for _, m := range l.measures {
		node.Metrics = append(node.Metrics, m.Metric)
	}
	if below := l.below; below != nil {
		grouping := query.Grouping{
			Name: groupsName, Keys: []query.Key{below.key}, KeepMissing: below.keepMissing,
			Order: below.order, Limit: below.limit, Node: below.node(),
		}
		for _, m := range below.measures {
			if m.adds {
				grouping.Totals = append(grouping.Totals, m.Name)
			}
		}
		node.Groupings = []query.Grouping{grouping}
	}
	return node
}
