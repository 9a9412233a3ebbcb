package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// NumberIn reads a text field as a float. A row whose text is not a finite number has no value.
func NumberIn(field Field) Operand {
	return Derived(Field{Kind: Float, Nullable: true}, func(row Row) sqlast.Expr {
		number := sqlast.Call("toFloat64OrNull", sqlast.Cast(row(field), "Nullable(String)"))
		return sqlast.Call("if", sqlast.Call("isFinite", number), number, sqlast.Null)
	})
}
