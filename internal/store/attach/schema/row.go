package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Compute gives each row a field that no column holds, unless one does. Call it before the table is shared.
func (t *Table) Compute(of query.Field, value sqlast.Expr) {
	if t.Fields[of.Name].Field.Field != of {
		t.computed[of] = Field{Field: fields.Field{Name: of.Name, Field: of}, Value: value}
	}
}

// FieldOf gives back a field that Find gave or Compute made, or that of the time column.
func (t *Table) FieldOf(of query.Field) Field {
	if of == query.Time {
		return t.Fields[t.Spec.Time]
	}
	found, ok := t.computed[of]
	if !ok {
		found, ok = t.Find(of.Name)
	}
	if !ok {
		// A build can outlast the column that it reads. The engine then says that it is gone.
		return Field{Value: sqlast.Name(of.Name)}
	}
	if found.units != nil && of == found.Field.Field.Units() {
		found.Field.Field, found.Value, found.from = of, found.units, found.ToUnits
	}
	return found
}

// Row implements query.Row.
func (t *Table) Row(of query.Field) sqlast.Expr { return t.FieldOf(of).Value }

// Hash is a 64-bit hash of some of a row's fields.
func (t *Table) Hash(hashed []query.Field) sqlast.Expr {
	var values []sqlast.Expr
	for _, of := range hashed {
		found := t.FieldOf(of)
		value := found.Value
		if found.unchecked != nil {
			// Whole parts are hashed, and that must not fail on a row that the query leaves out.
			value = found.unchecked
		}
		if of.Nullable {
			// What lies under a null is arbitrary.
			values = append(values, sqlast.Call("isNull", value))
			value = sqlast.Call("ifNull", value, sqlast.Call("defaultValueOfArgumentType", sqlast.Call("assumeNotNull", value)))
		}
		values = append(values, value)
	}
	return sqlast.Call("cityHash64", values...)
}

// FieldsOf lists what a query reads, query.Time first and the rest by name.
func FieldsOf(q *query.Query) []query.Field {
	read := slices.DeleteFunc(append(q.Fields(""), query.FieldsOf(q.Filter)...), func(f query.Field) bool { return f == query.Time })
	slices.SortFunc(read, func(a, b query.Field) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return append([]query.Field{query.Time}, slices.Compact(read)...)
}

// FieldSet is the fields as /query and /sources see them.
func (t *Table) FieldSet() fields.Set {
	set := fields.Set{Unusable: t.unusable}
	for _, name := range t.Listed {
		set.Listed = append(set.Listed, t.Fields[name].Field)
	}
	for _, container := range t.Containers {
		set.Families = append(set.Families, fields.Family{Pattern: container.Name + ".KEY", Find: func(name string) (fields.Field, bool) {
			found, ok := t.Find(name)
			return found.Field, ok
		}})
	}
	return set
}
