package query

import (
	"strconv"

	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Sum adds a field's values up. The sum of none is 0.
type Sum struct{ Field Field }

// Kind implements Measure.
func (m Sum) Kind() Kind { return m.Field.Kind }

// States implements Measure.
func (m Sum) States(row Row) []State {
	if m.Field.Kind == Int && m.Field.Small {
		return []State{{Partial: row.foldAs(m.Field, "sum", "Int64"), Merge: "sum", Type: "Int64"}}
	}
	if m.Field.Kind == Int {
		// A sum of Int64 would wrap without a word.
		return []State{{Partial: row.foldAs(m.Field, "sum", "Int128"), Merge: "sum", Type: "Int128"}}
	}
	if m.Field.Scale > 0 {
		return Sum{m.Field.Units()}.States(row)
	}
	return []State{{Partial: row.foldAs(m.Field, "sum", "Float64"), Merge: "sum", Type: "Float64"}}
}

// Final implements Measure.
func (m Sum) Final(states []sqlast.Expr) sqlast.Expr {
	if m.Field.Scale > 0 {
		// Reading the digits rounds once, where a division would round twice.
		exponent := sqlast.TypeName("e-" + strconv.Itoa(int(m.Field.Scale)))
		return sqlast.Call("toFloat64", sqlast.Call("concat", sqlast.Call("toString", states[0]), exponent))
	}
	return states[0]
}
