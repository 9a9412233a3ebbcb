package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Direction says which way a value sorts. Nulls come last unless NullsFirst, whatever the direction.
type Direction struct{ Descending, NullsFirst bool }

// Compare orders two values of one kind.
func (d Direction) Compare(a, b Value) int {
	switch {
	case a.IsNull() && b.IsNull():
		return 0
	case a.IsNull() || b.IsNull():
		if a.IsNull() == d.NullsFirst {
			return -1
		}
		return 1
	case d.Descending:
		return b.compare(a)
	default:
		return a.compare(b)
	}
}

// Sort is one term of an order of rows. Its operand has at most one value a row.
type Sort struct {
	Operand
	Direction
}

// Orderings rank by the term, given how it is spelled. ClickHouse puts nulls last in both directions.
func (s Sort) Orderings(value sqlast.Expr) []sqlast.Ordering {
	byValue := sqlast.Ordering{By: value, Descending: s.Descending}
	if s.NullsFirst && s.Field.Nullable {
		return []sqlast.Ordering{{By: sqlast.Call("isNotNull", value)}, byValue}
	}
	return []sqlast.Ordering{byValue}
}

// Past keeps the rows that an order puts after some values, one for each of its terms.
type Past struct {
	Order []Sort
	Marks []Value
}

// Condition implements Filter.
func (f Past) Condition(row Row) sqlast.Expr {
	values, directions := make([]sqlast.Expr, len(f.Order)), make([]Direction, len(f.Order))
	for i, term := range f.Order {
		values[i], directions[i] = term.Expr(row), term.Direction
	}
	return After(values, directions, f.Marks)
}

// After is the condition that values, sorted by each in turn, come after the marks. It is never null.
func After(values []sqlast.Expr, directions []Direction, marks []Value) sqlast.Expr {
	var after sqlast.Expr = sqlast.Bool(false)
	for i := len(values) - 1; i >= 0; i-- {
		value, direction := values[i], directions[i]
		beyond, same := sqlast.And(sqlast.Bool(direction.NullsFirst), sqlast.Call("isNotNull", value)), sqlast.Call("isNull", value)
		if !marks[i].IsNull() {
			mark, further := sqlast.Bind(marks[i].Param()), sqlast.Greater
			if direction.Descending {
				further = sqlast.Less
			}
			beyond = sqlast.Call("ifNull", sqlast.Op(value, further, mark), sqlast.Bool(!direction.NullsFirst))
			same = sqlast.Call("ifNull", sqlast.Op(value, sqlast.Equal, mark), sqlast.Bool(false))
		}
		after = sqlast.Or(beyond, sqlast.And(same, after))
	}
	return after
}

// Reversed sorts the other way round from value. Nulls stay last.
func Reversed(value sqlast.Expr, kind Kind) sqlast.Expr {
	switch kind {
	case Float:
		return sqlast.Call("negate", value)
	case String:
		// The terminator, below every hex digit, puts a prefix after what extends it.
		return sqlast.Call("bitNot", sqlast.Call("concat", sqlast.Call("hex", value), sqlast.Call("char", sqlast.Int(1))))
	default:
		return sqlast.Call("bitNot", value)
	}
}
