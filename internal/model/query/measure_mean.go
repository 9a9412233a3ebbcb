package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Mean is the average of a field's values, and null without any.
type Mean struct{ Field Field }

// Kind implements Measure.
func (Mean) Kind() Kind { return Float }

// States implements Measure.
func (m Mean) States(row Row) []State { return append(Sum(m).States(row), Count(m).States(row)...) }

// Final implements Measure.
func (m Mean) Final(states []sqlast.Expr) sqlast.Expr {
	return sqlast.Op(sqlast.Call("toFloat64", Sum(m).Final(states)), sqlast.Over, sqlast.Call("nullIf", states[1], sqlast.Int(0)))
}
