package rollup

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// Uses names the rollup that has all of a query's fields and measures, or would if it were added now.
func (t *Table) Uses(q *query.Query) []source.Use {
	field, alone := SoleField(q, t.inScope)
	if !alone {
		return nil
	}
	fresh := &rollup{field: field.Name, holds: map[string]bool{}}
	for _, aggregate := range t.aggregates() {
		fresh.holds[sqlast.Identity(aggregate)] = true
	}
	if !all(MetricsOf(q.Node), tableRollup{t, fresh}.Holds) {
		return nil
	}
	return []source.Use{{Kind: source.Rollable, Table: string(t.Name), Field: field.Name}}
}

// Fields lists those that the table has a rollup on, the smallest rollup first.
func (m *Manager) Fields(ctx context.Context, table *Table) (fields []string, err error) {
	rollups, err := m.rollupsOf(ctx, table)
	for _, each := range rollups {
		fields = append(fields, each.field)
	}
	return fields, err
}

// SoleField finds the field that a query groups and filters by, beside those that
// every rollup has. It is zero if there is none, and false if one rollup cannot have them all.
func SoleField(q *query.Query, inEvery func(query.Field) bool) (sole query.Field, alone bool) {
	for _, field := range slices.Concat(groupedFields(q.Node), query.FieldsOf(q.Filter)) {
		switch {
		case field == sole || inEvery(field):
		case sole != (query.Field{}) || field.Multi || field == query.Time:
			return query.Field{}, false
		default:
			sole = field
		}
	}
	return sole, true
}
