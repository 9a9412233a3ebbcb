package usage

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/tables"
)

// Fields are those of the records as they were sent. A gauge's are its samples, not its level.
var Fields = fields.Set{
	Listed: append([]fields.Field{
		{Name: "time", Type: fields.Time, Field: query.Time, Only: fields.Query},
		{Name: "value", Type: fields.Integer, Field: Value},
		fields.Plain(Metric), fields.Plain(Tenant), fields.Plain(Resource),
	}, dimensionFields(fields.Search, columnDimensions)...),
	Families: []fields.Family{{Pattern: "DIMENSION", Find: func(name string) (fields.Field, bool) {
		field, err := Field(name)
		return fields.Plain(field), err == nil
	}}},
}

func dimensionFields(routes fields.Routes, names []string) (listed []fields.Field) {
	for _, name := range names {
		listed = append(listed, fields.Only(routes, query.Field{Name: name})...)
	}
	return listed
}

// Table is the source's records, for /query.
func (s *Source) Table() *tables.Table {
	own := Fields.On(fields.Query)
	seen := func(ctx context.Context) ([]fields.Field, error) {
		metrics, err := s.Metrics(ctx)
		var names []string
		for _, metric := range metrics {
			names = append(names, metric.Dimensions...)
		}
		slices.Sort(names)
		return dimensionFields(fields.Query, slices.DeleteFunc(slices.Compact(names), func(name string) bool {
			return slices.ContainsFunc(own.Listed, func(field fields.Field) bool { return field.Name == name })
		})), err
	}
	return &tables.Table{Source: s, Kind: tables.Builtin, Fields: own, Seen: seen, Tenant: Tenant, Billed: true}
}
