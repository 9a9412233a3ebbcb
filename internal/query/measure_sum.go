package query

import (
	"math"

	"github.com/griddlehq/griddle/internal/sqlast"
)

// Sum adds a field's values up. The sum of none is 0.
type Sum struct{ Field Field }

// Kind implements Measure.
func (m Sum) Kind() Kind { return m.Field.Kind }

// States implements Measure.
func (m Sum) States(row Row) []State {
	if m.Field.Kind == Int {
		// A sum of Int64 would wrap without a word.
		return []State{{Partial: row.foldAs(m.Field, "sum", "Int128"), Merge: "sum", Type: "Int128"}}
	}
	if m.Field.Scale > 0 {
		units := func(value sqlast.Expr) sqlast.Expr {
			return sqlast.Call("toInt128", sqlast.Call("round", sqlast.Op(value, sqlast.Times, m.unitsInOne())))
		}
		return []State{{Partial: row.Fold(m.Field, "sum", units), Merge: "sum", Type: "Int128"}}
	}
	return []State{{Partial: row.foldAs(m.Field, "sum", "Float64"), Merge: "sum", Type: "Float64"}}
}

// Final implements Measure.
func (m Sum) Final(states []sqlast.Expr) sqlast.Expr {
	if m.Field.Scale > 0 {
		return sqlast.Op(sqlast.Call("toFloat64", states[0]), sqlast.Over, m.unitsInOne())
	}
	return states[0]
}

func (m Sum) unitsInOne() sqlast.Expr { return sqlast.Float(math.Pow10(int(m.Field.Scale))) }
