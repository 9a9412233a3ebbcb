package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Count is the number of rows or, given a field, of its values.
type Count struct{ Field Field }

// Kind implements Measure.
func (Count) Kind() Kind { return Int }

// Bound implements Bounded.
func (m Count) Bound() Measure { return m }

// States implements Measure.
func (m Count) States(row Row) []State {
	partial := sqlast.Fold("count")
	switch {
	case m.Field.Multi:
		partial = sqlast.Fold("sum", sqlast.Call("length", row(m.Field)))
	case m.Field.Nullable:
		partial = partial.Where(sqlast.Call("isNotNull", row(m.Field)))
	}
	return []State{{Partial: partial, Merge: "sum", Type: "UInt64"}}
}

// Final implements Measure.
func (Count) Final(states []sqlast.Expr) sqlast.Expr { return sqlast.Call("toInt64", states[0]) }
