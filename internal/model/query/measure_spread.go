package query

import (
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// SumOfSquares adds up the squares of a field's values.
type SumOfSquares struct{ Field Field }

// Kind implements Measure.
func (SumOfSquares) Kind() Kind { return Float }

// States implements Measure.
func (m SumOfSquares) States(row Row) []State {
	square := func(value sqlast.Expr) sqlast.Expr {
		value = sqlast.Call("toFloat64", value)
		return sqlast.Op(value, sqlast.Times, value)
	}
	return []State{{Partial: row.Fold(m.Field, "sum", square), Merge: "sum", Type: "Float64"}}
}

// Final implements Measure.
func (SumOfSquares) Final(states []sqlast.Expr) sqlast.Expr { return states[0] }

// Variance is that of a field's values as a population, or as a sample. It is null with too few.
type Variance struct {
	Field  Field
	Sample bool
}

// Kind implements Measure.
func (Variance) Kind() Kind { return Float }

// States implements Measure.
func (m Variance) States(row Row) []State {
	return append(Mean{m.Field}.States(row), SumOfSquares{m.Field}.States(row)...)
}

// Final implements Measure.
func (m Variance) Final(states []sqlast.Expr) sqlast.Expr {
	finals := finalsOf(states, Sum{m.Field}, Count{m.Field}, SumOfSquares{m.Field})
	sum, count, squares := finals[0], finals[1], finals[2]
	freedom := count
	if m.Sample {
		freedom = sqlast.Op(count, sqlast.Minus, sqlast.Int(1))
	}
	// Rounding can leave a variance of 0 just below it.
	excess := sqlast.Call("greatest", sqlast.Op(squares, sqlast.Minus, sqlast.Op(sqlast.Op(sum, sqlast.Times, sum), sqlast.Over, count)), sqlast.Int(0))
	return sqlast.Call("if", sqlast.Op(freedom, sqlast.Greater, sqlast.Int(0)), sqlast.Op(excess, sqlast.Over, freedom), sqlast.Null)
}

// Band is the mean plus so many standard deviations.
type Band struct {
	Variance
	Sigmas float64
}

// Final implements Measure.
func (m Band) Final(states []sqlast.Expr) sqlast.Expr {
	width := sqlast.Op(sqlast.Call("sqrt", m.Variance.Final(states)), sqlast.Times, sqlast.Bind(clickhouse.Float(m.Sigmas)))
	return sqlast.Op(finalsOf(states, Mean{m.Field})[0], sqlast.Plus, width)
}
