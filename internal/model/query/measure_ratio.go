package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Ratio is one measure divided by another, and null where that is 0.
type Ratio struct{ Over, Under Measure }

// Kind implements Measure.
func (Ratio) Kind() Kind { return Float }

// States implements Measure.
func (m Ratio) States(row Row) []State { return append(m.Over.States(row), m.Under.States(row)...) }

// Final implements Measure.
func (m Ratio) Final(states []sqlast.Expr) sqlast.Expr {
	finals := finalsOf(states, m.Over, m.Under)
	return sqlast.Op(finals[0], sqlast.Over, sqlast.Call("nullIf", finals[1], sqlast.Int(0)))
}

// AsFloat is a measure's result as a float, which no sum overflows.
type AsFloat struct{ Measure }

// Kind implements Measure.
func (AsFloat) Kind() Kind { return Float }

// Final implements Measure.
func (m AsFloat) Final(states []sqlast.Expr) sqlast.Expr { return finalsOf(states, m.Measure)[0] }

// finalsOf gives the results, as floats, of measures whose states follow each other.
func finalsOf(states []sqlast.Expr, measures ...Measure) []sqlast.Expr {
	finals := make([]sqlast.Expr, len(measures))
	for i, measure := range measures {
		count := len(measure.States(func(field Field) sqlast.Expr { return sqlast.Name(field.Name) }))
		finals[i], states = sqlast.Call("toFloat64", measure.Final(states[:count])), states[count:]
	}
	return finals
}
