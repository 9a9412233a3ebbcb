package index

import (
	"slices"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// gathered has the values of an insert's rows, by the column that takes them.
type gathered map[column]*filling

// filling is one column's values, in the order of their rows.
type filling struct {
	column
	rowCount int
	values   []*mapping.Value
	rows     []int32
}

func gather(rows []*write) gathered {
	all := gathered{}
	// byField spares each value a look-up by path.
	byField := map[*Index][]*filling{}
	for position, w := range rows {
		fillings := byField[w.index]
		if fillings == nil {
			fillings = make([]*filling, len(w.index.Mapping.Fields))
			byField[w.index] = fillings
		}
		for i := range w.document.Values {
			value := &w.document.Values[i]
			if fillings[value.Field] == nil {
				fillings[value.Field] = all.of(w.index, w.index.Mapping.Fields[value.Field], len(rows))
			}
			f := fillings[value.Field]
			f.values, f.rows = append(f.values, value), append(f.rows, int32(position))
		}
	}
	return all
}

// of gives the column that takes an index's new values of a field.
func (g gathered) of(index *Index, field *mapping.Field, rowCount int) *filling {
	key := column{field.Path, field.Class, index.shape(field)&arrays != 0}
	if g[key] == nil {
		g[key] = &filling{column: key, rowCount: rowCount}
	}
	return g[key]
}

// lackedBy defines the columns that a table does not have yet.
func (g gathered) lackedBy(table columnSet) map[sqlast.Name]string {
	lacked := map[sqlast.Name]string{}
	for key, f := range g {
		if !table[key.name()] {
			lacked[key.name()] = key.definition(f.hardlyRepeats())
		}
	}
	return lacked
}

// minSample is the fewest values that say anything of a new column's cardinality.
const minSample = 100

// hardlyRepeats tells the likes of a trace id, for which a dictionary only costs.
func (f *filling) hardlyRepeats() bool {
	distinct := map[string]bool{}
	for _, value := range f.values {
		distinct[value.Text] = true
	}
	return len(f.values) >= minSample && len(distinct) > len(f.values)*9/10
}

func (g gathered) columns() []clickhouse.Column {
	columns := make([]clickhouse.Column, 0, len(g))
	for _, f := range g {
		switch {
		case f.class == mapping.Text:
			columns = append(columns, fill(f, "String", new(""), func(value *mapping.Value) string { return value.Text }))
		case f.class.Textual():
			columns = append(columns, fill(f, "String", new(noText), func(value *mapping.Value) string { return value.Text }))
		case f.class == mapping.Float:
			columns = append(columns, fill(f, "Float32", nil, func(value *mapping.Value) float32 { return float32(value.Float) }))
		case f.class == mapping.Boolean:
			columns = append(columns, fill(f, "UInt8", nil, func(value *mapping.Value) uint8 { return uint8(value.Int) }))
		case f.class == mapping.Double:
			columns = append(columns, fill(f, "Float64", nil, func(value *mapping.Value) float64 { return value.Float }))
		default:
			columns = append(columns, fill(f, "Int64", nil, func(value *mapping.Value) int64 { return value.Int }))
		}
	}
	return columns
}

// fill lays values out by row. A row without one gets missing, or else null.
func fill[V any](f *filling, valueType string, missing *V, unwrap func(*mapping.Value) V) clickhouse.Column {
	values := make([]V, len(f.values))
	for i, value := range f.values {
		values[i] = unwrap(value)
	}
	filled := clickhouse.Column{Name: string(f.name()), Type: valueType, Values: values}
	switch {
	case f.array:
		lists := make([][]V, f.rowCount)
		for i, row := range f.rows {
			lists[row] = values[i-len(lists[row]) : i+1]
		}
		filled.Type, filled.Values = "Array("+valueType+")", lists
	case len(values) == f.rowCount:
	case missing != nil:
		padded := slices.Repeat([]V{*missing}, f.rowCount)
		for i, row := range f.rows {
			padded[row] = values[i]
		}
		filled.Values = padded
	default:
		nullable := make([]*V, f.rowCount)
		for i, row := range f.rows {
			nullable[row] = &values[i]
		}
		filled.Type, filled.Values = "Nullable("+valueType+")", nullable
	}
	return filled
}
