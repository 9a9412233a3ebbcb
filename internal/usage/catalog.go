package usage

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/catalog"
	"github.com/griddlehq/griddle/internal/query"
)

// Table is the records as they were sent. A gauge's are its samples, not its level.
func (s *Source) Table() *catalog.Table {
	fields := []catalog.Field{
		{Name: "time", Type: catalog.Time, Field: query.Time},
		{Name: "value", Type: catalog.Integer, Field: Value},
		catalog.Plain(Metric), catalog.Plain(Tenant), catalog.Plain(Resource),
	}
	dimensions := catalog.Family{Pattern: "DIMENSION", Find: func(name string) (catalog.Field, bool) {
		field, err := Field(name)
		return catalog.Plain(field), err == nil
	}}
	seen := func(ctx context.Context) (seen []catalog.Field, err error) {
		metrics, err := s.Metrics(ctx)
		var names []string
		for _, metric := range metrics {
			names = append(names, metric.Dimensions...)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if !slices.ContainsFunc(fields, func(field catalog.Field) bool { return field.Name == name }) {
				seen = append(seen, catalog.Plain(query.Field{Name: name}))
			}
		}
		return seen, err
	}
	return &catalog.Table{Source: s, Kind: catalog.Builtin, Fields: fields, Families: []catalog.Family{dimensions}, Seen: seen, Tenant: Tenant, Billed: true}
}
