package ladder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/model/query"
)

const (
	maxListed            = 6
	maxDescriptionLength = 300
)

// describe words a query's shape for people, as "visitors, views by page where country is DE".
func describe(q *query.Query) string {
	var metrics, keys []string
	var walk func(query.Node)
	walk = func(node query.Node) {
		for _, metric := range node.Metrics {
			if !strings.HasPrefix(metric.Name, "_") && !slices.Contains(metrics, metric.Name) {
				metrics = append(metrics, metric.Name)
			}
		}
		for _, grouping := range node.Groupings {
			keys = append(keys, each(grouping.Keys, describeKey)...)
			walk(grouping.Node)
		}
	}
	walk(q.Node)

	text := listed(metrics)
	if len(keys) > 0 {
		text += " by " + listed(keys)
	}
	if filters := query.Conjuncts(q.Filter); len(filters) > 0 {
		text += " where " + strings.Join(each(filters, describeFilter), " and ")
	}
	if letters := []rune(text); len(letters) > maxDescriptionLength {
		text = string(letters[:maxDescriptionLength]) + "…"
	}
	return strings.TrimSpace(text)
}

func describeKey(key query.Key) string {
	if byTime, ok := key.(query.ByTime); ok {
		return byTime.Grid.Interval.Name()
	}
	return key.Shape().Name
}

func describeFilter(filter query.Filter) string {
	switch f := filter.(type) {
	case query.All:
		return joined(f, " and ")
	case query.Any:
		return joined(f, " or ")
	case query.Not:
		return "not " + describeFilter(f.Filter)
	case query.In:
		return f.Field.Name + " is " + listed(each(f.Values, describeValue))
	case query.Contains:
		return f.Field.Name + " contains " + f.Text
	case query.Matches:
		return f.Field.Name + " matches " + f.Pattern
	case query.Compare:
		return fmt.Sprintf("%s %s %s", f.Field.Name, f.Operator, describeValue(f.Value))
	case query.Exists:
		return f.Field.Name + " is set"
	default:
		return "a test of " + listed(each(query.FieldsOf(filter), func(field query.Field) string { return field.Name }))
	}
}

func describeValue(value query.Value) string {
	if value.String() == "" {
		return "empty"
	}
	return value.String()
}

func joined(filters []query.Filter, word string) string {
	if len(filters) == 1 {
		return describeFilter(filters[0])
	}
	return "(" + strings.Join(each(filters, describeFilter), word) + ")"
}

func listed(words []string) string {
	if len(words) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:maxListed], ", "), len(words)-maxListed)
	}
	return strings.Join(words, ", ")
}

func each[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}
