package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Min is the least of a field's values, and null without any.
type Min struct{ Field Field }

// Kind implements Measure.
func (m Min) Kind() Kind { return m.Field.Kind }

// States implements Measure.
func (m Min) States(row Row) []State { return extreme("min", m.Field, row) }

// Final implements Measure.
func (Min) Final(states []sqlast.Expr) sqlast.Expr { return states[0] }

// Max is the greatest of a field's values, and null without any.
type Max struct{ Field Field }

// Kind implements Measure.
func (m Max) Kind() Kind { return m.Field.Kind }

// States implements Measure.
func (m Max) States(row Row) []State { return extreme("max", m.Field, row) }

// Final implements Measure.
func (Max) Final(states []sqlast.Expr) sqlast.Expr { return states[0] }

// extreme is null for no rows, as a part's 0 would beat the other parts' values.
func extreme(function string, field Field, row Row) []State {
	partial := row.foldAs(field, function+"OrNull", field.Type())
	return []State{{Partial: partial, Merge: function, Type: "Nullable(" + field.Type() + ")"}}
}
