package index

import (
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Sort is one term of a listing's order.
type Sort struct {
	Field      query.Field
	Descending bool
	// Mode picks one of several values. If it is empty, that is the first in the order's direction.
	Mode Mode
	// Missing, unless null, stands in for no value. Otherwise such documents come last, or first if MissingFirst.
	Missing      query.Value
	MissingFirst bool
}

// Mode turns an array into one value. The last three are for numbers, and round for whole ones.
type Mode string

// The modes.
const (
	Min    Mode = "min"
	Max    Mode = "max"
	Sum    Mode = "sum"
	Avg    Mode = "avg"
	Median Mode = "median"
)

func sortFields(sorts []Sort) []query.Field {
	fields := make([]query.Field, len(sorts))
	for i, sort := range sorts {
		fields[i] = sort.Field
	}
	return fields
}

// shape is that of the key.
func (s Sort) shape() query.Field {
	return query.Field{Kind: s.Field.Kind, Nullable: (s.Field.Nullable || s.Field.Multi) && s.Missing.IsNull()}
}

func (s Sort) key(row query.Row) sqlast.Expr {
	key := row(s.Field)
	if s.Field.Multi {
		key = sqlast.Call("if", sqlast.Call("empty", key), sqlast.Null, s.pick(key))
	}
	if (s.Field.Nullable || s.Field.Multi) && !s.Missing.IsNull() {
		key = sqlast.Call("ifNull", key, sqlast.Cast(sqlast.Bind(s.Missing.Param()), s.Field.Kind.Type()))
	}
	return key
}

func (s Sort) pick(values sqlast.Expr) sqlast.Expr {
	var middle sqlast.Expr
	switch {
	case s.Mode == Sum:
		return sqlast.Call("arraySum", values)
	case s.Mode == Avg:
		middle = sqlast.Call("arrayAvg", values)
	case s.Mode == Median:
		middle = sqlast.Call("arrayReduce", sqlast.TypeName("quantileExactInclusive(0.5)"), sqlast.Cast(values, "Array(Float64)"))
	case s.Mode == Max, s.Mode == "" && s.Descending:
		return sqlast.Call("arrayMax", values)
	default:
		return sqlast.Call("arrayMin", values)
	}
	if s.Field.Kind == query.Int {
		return sqlast.Call("accurateCastOrNull", sqlast.Call("floor", sqlast.Op(middle, sqlast.Plus, sqlast.Float(0.5))), sqlast.TypeName("Int64"))
	}
	return middle
}

// orderings rank by the key. ClickHouse puts nulls last in both directions.
func (s Sort) orderings(key sqlast.Expr) []sqlast.Ordering {
	byValue := sqlast.Ordering{By: key, Descending: s.Descending}
	if s.MissingFirst && s.shape().Nullable {
		return []sqlast.Ordering{{By: sqlast.Call("isNotNull", key)}, byValue}
	}
	return []sqlast.Ordering{byValue}
}

// after keeps the documents that an order puts after some values.
type after struct {
	sorts  []Sort
	values []query.Value
}

func (f after) Condition(row query.Row) sqlast.Expr {
	var condition sqlast.Expr = sqlast.Bool(false)
	for i := len(f.sorts) - 1; i >= 0; i-- {
		later, same := f.sorts[i].compare(row, f.values[i])
		condition = sqlast.Or(later, sqlast.And(same, condition))
	}
	return condition
}

// compare gives the conditions that a document's key comes after a value, and that it ties with it.
func (s Sort) compare(row query.Row, value query.Value) (later, same sqlast.Expr) {
	key := s.key(row)
	var missing sqlast.Expr = sqlast.Bool(false)
	if s.shape().Nullable {
		key, missing = sqlast.Call("assumeNotNull", key), sqlast.Call("isNull", key)
	}
	present := sqlast.Not(missing)
	if value.IsNull() {
		return sqlast.And(present, sqlast.Bool(s.MissingFirst)), missing
	}
	operator, operand := sqlast.Greater, sqlast.Bind(value.Param())
	if s.Descending {
		operator = sqlast.Less
	}
	later = sqlast.Or(sqlast.And(present, sqlast.Op(key, operator, operand)), sqlast.And(missing, sqlast.Bool(!s.MissingFirst)))
	return later, sqlast.And(present, sqlast.Op(key, sqlast.Equal, operand))
}
