package query

import "github.com/griddlehq/griddle/internal/sqlast"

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
	return []State{{Partial: row.foldAs(m.Field, "sum", "Float64"), Merge: "sum", Type: "Float64"}}
}

// Final implements Measure.
func (Sum) Final(states []sqlast.Expr) sqlast.Expr { return states[0] }
