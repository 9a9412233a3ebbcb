package query

import (
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Percentile is sorted[floor(Level*n)] of a field's n values, and null without any.
//
// Its state holds every value. With Sketch it counts them rounded to eight
// significant bits instead, which is within 0.4% and, unlike a t-digest, the
// same however the rows are cut.
type Percentile struct {
	Field Field
	Level float64
	// Levels holds Level. Measures with the same Levels share one state.
	Levels []float64
	Sketch bool
}

// nudge settles a Level*n that is whole. In floats 0.29*100 is below 29, and the sketch takes ceil(Level*n)-1.
const nudge = 1e-13

// Kind implements Measure.
func (Percentile) Kind() Kind { return Float }

// States implements Measure.
func (m Percentile) States(row Row) []State {
	function, element, convert := "quantilesExact", "Float64", convertTo("toFloat64")
	if m.Sketch {
		function, element, convert = "quantilesBFloat16", "Float32", nearestBFloat16
	}
	values := row.Fold(m.Field, function+"State", convert)
	for _, level := range m.Levels {
		values.Parameters = append(values.Parameters, sqlast.Float(min(level+nudge, 1)))
	}
	return slices.Concat([]State{{
		Partial: values,
		Merge:   function + "MergeState",
		Type:    "AggregateFunction(" + function + "(" + sqlast.Identity(values.Parameters...) + "), " + element + ")",
	}}, Min{m.Field}.States(row), Max{m.Field}.States(row))
}

// nearestBFloat16 adds half of the last place that the sketch keeps, as it cuts the rest off.
func nearestBFloat16(value sqlast.Expr) sqlast.Expr {
	bits := sqlast.Call("reinterpretAsUInt32", sqlast.Call("toFloat32", value))
	return sqlast.Call("reinterpretAsFloat32", sqlast.Call("toUInt32", sqlast.Op(bits, sqlast.Plus, sqlast.Int(1<<15))))
}

// Final implements Measure.
func (m Percentile) Final(states []sqlast.Expr) sqlast.Expr {
	ends := finalsOf(states[1:], Min{m.Field}, Max{m.Field})
	switch m.Level {
	case 0:
		return ends[0]
	case 1:
		return ends[1]
	}
	value := sqlast.Call("arrayElement", sqlast.Call("finalizeAggregation", states[0]), sqlast.Int(slices.Index(m.Levels, m.Level)+1))
	return sqlast.Call("min2", sqlast.Call("max2", value, ends[0]), ends[1])
}

// MedianDeviation is the median distance of a field's values from their median,
// and null without any. Its state holds every value.
type MedianDeviation struct{ Field Field }

// Kind implements Measure.
func (MedianDeviation) Kind() Kind { return Float }

// States implements Measure.
func (m MedianDeviation) States(row Row) []State {
	return []State{{Partial: row.Fold(m.Field, "groupArray", convertTo("toFloat64")), Merge: "groupArrayArray", Type: "Array(Float64)"}}
}

// Final implements Measure.
func (MedianDeviation) Final(states []sqlast.Expr) sqlast.Expr {
	const value = sqlast.Name("_value")
	median := func(values sqlast.Expr) sqlast.Expr {
		return sqlast.Call("arrayReduce", sqlast.TypeName("quantileExactOrNull(0.5)"), values)
	}
	// A lambda would compute the median again for each value.
	medians := sqlast.Call("arrayWithConstant", sqlast.Call("length", states[0]), sqlast.Call("assumeNotNull", median(states[0])))
	return median(sqlast.Call("arrayMap", sqlast.Lambda{Argument: value, Body: sqlast.Call("abs", value)}, sqlast.Op(states[0], sqlast.Minus, medians)))
}

// PercentileRank is the percentage of a field's values that lie below Value, with half of those that equal it.
// It is null without any.
type PercentileRank struct {
	Field Field
	Value float64
}

// Kind implements Measure.
func (PercentileRank) Kind() Kind { return Float }

// States implements Measure.
func (m PercentileRank) States(row Row) []State {
	states := Count{m.Field}.States(row)
	for _, side := range []sqlast.Operator{sqlast.Less, sqlast.Greater} {
		lies := func(value sqlast.Expr) sqlast.Expr {
			return sqlast.Op(value, side, sqlast.Bind(FloatValue(m.Value).Param()))
		}
		states = append(states, State{Partial: row.Fold(m.Field, "sum", lies), Merge: "sum", Type: "UInt64"})
	}
	return states
}

// Final implements Measure.
func (PercentileRank) Final(states []sqlast.Expr) sqlast.Expr {
	count, below, above := states[0], states[1], states[2]
	halves := sqlast.Op(sqlast.Op(below, sqlast.Plus, count), sqlast.Minus, above)
	return sqlast.Op(sqlast.Op(halves, sqlast.Times, sqlast.Int(50)), sqlast.Over, sqlast.Call("nullIf", count, sqlast.Int(0)))
}
