package explore_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/api/explore"
	"github.com/griddlehq/griddle/internal/model/query"
)

// The model answers a request from rows in memory, by the words of docs/reference/query.md.

// row has a field's values as JSON decodes them. A missing one has none.
type row struct {
	at     time.Time
	fields map[string][]any
}

type object = map[string]any

type model struct {
	from, to time.Time
	zone     *time.Location
}

func (m model) answer(rows []row, request explore.Request) object {
	rows = where(rows, func(r row) bool { return !r.at.Before(m.from) && r.at.Before(m.to) && passes(r, request.Filters) })
	return m.node(rows, request.Measures, request.GroupBy)
}

func where(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

func passes(r row, filters []query.FilterSpec) bool {
	return !slices.ContainsFunc(filters, func(filter query.FilterSpec) bool { return !passesOne(r, filter) })
}

func passesOne(r row, filter query.FilterSpec) bool {
	if filter.Any != nil {
		return slices.ContainsFunc(filter.Any, func(one query.FilterSpec) bool { return passesOne(r, one) })
	}
	found := slices.ContainsFunc(r.fields[filter.Field], func(value any) bool {
		if filter.Op == "gte" {
			return value.(float64) >= number(filter.Values[0])
		}
		return slices.Contains(filter.Values, query.Scalar(fmt.Sprint(value)))
	})
	return found != (filter.Op == "is_not")
}

func number(text query.Scalar) float64 {
	parsed, _ := strconv.ParseFloat(string(text), 64)
	return parsed
}

func measure(rows []row, spec explore.Measure) any {
	rows = where(rows, func(r row) bool { return passes(r, spec.Filters) })
	if spec.Field == "" {
		return float64(len(rows))
	}
	var values []any
	var sum float64
	for _, r := range rows {
		for _, value := range r.fields[spec.Field] {
			addend, _ := value.(float64)
			values, sum = append(values, value), sum+addend
		}
	}
	slices.SortFunc(values, compare)
	switch count := len(values); {
	case spec.Op == "count":
		return float64(count)
	case spec.Op == "distinct":
		return float64(len(slices.Compact(values)))
	case spec.Op == "sum":
		return sum
	case count == 0:
		return nil
	case spec.Op == "min":
		return values[0]
	case spec.Op == "max":
		return values[count-1]
	case spec.Op == "mean":
		return sum / float64(count)
	default:
		return values[min(int(*spec.Percentile)*count/100, count-1)]
	}
}

func compare(a, b any) int {
	if first, isNumber := a.(float64); isNumber {
		return cmp.Compare(first, b.(float64))
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

// nullsLast compares in a direction.
func nullsLast(a, b any, descending bool) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	case descending:
		return compare(b, a)
	default:
		return compare(a, b)
	}
}

// group is sorted by rank and shown as key.
type group struct {
	rank, key any
	rows      []row
}

func (m model) split(rows []row, spec explore.Grouping) (groups []group) {
	switch {
	case spec.Interval != "":
		days := map[string]int{"day": 1, "week": 7}[spec.Interval]
		year, month, day := m.from.In(m.zone).Date()
		if days == 7 {
			day -= (int(m.from.In(m.zone).Weekday()) + 6) % 7
		}
		for start := time.Date(year, month, day, 0, 0, 0, 0, m.zone); start.Before(m.to); start = start.AddDate(0, 0, days) {
			inside := where(rows, func(r row) bool { return !r.at.Before(start) && r.at.Before(start.AddDate(0, 0, days)) })
			groups = append(groups, group{float64(start.Unix()), start.Format(time.RFC3339), inside})
		}
	case spec.Ranges != nil:
		for i, bounds := range spec.Ranges {
			holds := func(value any) bool {
				return (bounds.From == "" || value.(float64) >= number(bounds.From)) && (bounds.To == "" || value.(float64) < number(bounds.To))
			}
			inside := where(rows, func(r row) bool { return slices.ContainsFunc(r.fields[spec.Field], holds) })
			groups = append(groups, group{float64(i), string(bounds.From + ".." + bounds.To), inside})
		}
	default:
		keys := map[any]bool{nil: true}
		for _, r := range rows {
			for _, value := range r.fields[spec.Field] {
				keys[value] = true
			}
		}
		for key := range maps.Keys(keys) {
			groups = append(groups, group{key, key, where(rows, func(r row) bool {
				return slices.Contains(r.fields[spec.Field], key) || key == nil && len(r.fields[spec.Field]) == 0
			})})
		}
	}
	return groups
}

func rank(groups []group, spec explore.Grouping, measures []explore.Measure) {
	order := spec.OrderBy
	if order == nil && spec.Interval == "" && spec.Ranges == nil {
		order = []explore.OrderBy{{Field: measures[0].Name, Direction: "desc"}}
	}
	slices.SortFunc(groups, func(a, b group) (by int) {
		for _, term := range order {
			first, second := a.rank, b.rank
			if at := slices.IndexFunc(measures, func(m explore.Measure) bool { return m.Name == term.Field }); at >= 0 {
				first, second = measure(a.rows, measures[at]), measure(b.rows, measures[at])
			}
			by = cmp.Or(by, nullsLast(first, second, term.Direction == "desc"))
		}
		return cmp.Or(by, nullsLast(a.rank, b.rank, false))
	})
}

func (m model) node(rows []row, measures []explore.Measure, groupings []explore.Grouping) object {
	values := object{}
	for _, spec := range measures {
		values[spec.Name] = measure(rows, spec)
	}
	if len(groupings) == 0 {
		return object{"measures": values}
	}
	spec := groupings[0]
	if spec.Measures != nil {
		measures = spec.Measures
	}
	all := m.split(rows, spec)
	filled := slices.DeleteFunc(slices.Clone(all), func(g group) bool { return len(g.rows) == 0 })
	listed, limit := filled, 10
	if spec.Interval != "" || spec.Ranges != nil {
		if limit = len(all); spec.Limit == nil && spec.OrderBy == nil {
			listed = all
		}
	}
	if spec.Limit != nil {
		limit = *spec.Limit
	}
	rank(listed, spec, measures)
	limit = min(limit, len(listed))

	groups := []any{}
	for _, g := range listed[:limit] {
		below := m.node(g.rows, measures, groupings[1:])
		below["key"] = g.key
		groups = append(groups, below)
	}
	return object{
		"measures": values, "groups": groups, "group_count": float64(len(filled)),
		"total": addUp(listed, measures), "others": addUp(listed[limit:], measures),
	}
}

func addUp(groups []group, measures []explore.Measure) object {
	sums := object{}
	for _, spec := range measures {
		if spec.Op == "count" || spec.Op == "sum" {
			var sum float64
			for _, g := range groups {
				sum += measure(g.rows, spec).(float64)
			}
			sums[spec.Name] = sum
		}
	}
	return sums
}
