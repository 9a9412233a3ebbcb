package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Measure turns rows into a number in three steps: rows fold into partial
// states, states merge, and merged states give the result. The result must not
// depend on how the rows were cut into parts, since each tier cuts differently.
type Measure interface {
	// Kind is the kind of the result.
	Kind() Kind
	// States are the partial forms. Equal states of different measures are computed once.
	States(Row) []State
	// Final is the result, from the merged states in the order of States.
	Final(states []sqlast.Expr) sqlast.Expr
}

// State is one partial form of a measure.
type State struct {
	// Partial folds rows into a value of Type.
	Partial sqlast.Aggregate
	// Merge names the function that folds such values into one, of the same
	// Type. It takes Partial's parameters.
	Merge string
	// Type is the ClickHouse type. Its default value must be the state of no rows.
	Type string
}

// Merged folds a column of partial states.
func (s State) Merged(states sqlast.Expr) sqlast.Aggregate {
	return sqlast.Aggregate{Function: s.Merge, Parameters: s.Partial.Parameters, Arguments: []sqlast.Expr{states}}
}

// Bounded is a measure that never exceeds a count, whose state is the first of
// its own. A ranking by it can leave out the groups whose bound is too low.
type Bounded interface {
	Measure
	Bound() Measure
}

// convertTo applies a conversion function, such as toInt128.
func convertTo(function string) func(sqlast.Expr) sqlast.Expr {
	return func(value sqlast.Expr) sqlast.Expr { return sqlast.Call(function, value) }
}

// OfNoRows is a measure's result where there are no rows: 0 for counts and sums, else null.
func OfNoRows(measure Measure) Value {
	switch measure := Underlying(measure).(type) {
	case AsFloat:
		if !OfNoRows(measure.Measure).IsNull() {
			return FloatValue(0)
		}
	case Count, Distinct, Sum, SumOfSquares:
		return Value{kind: measure.Kind(), present: true}
	}
	return Value{}
}
