package query

import (
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// ByFilters puts a row in the group of each filter that it passes. The key is the filter's position.
type ByFilters []Filter

// Shape implements Key.
func (ByFilters) Shape() Field { return Field{Kind: Int, Multi: true} }

// Expr implements Key.
func (k ByFilters) Expr(row Row, _ calendar.Window) sqlast.Expr {
	const position, none = sqlast.Name("_position"), sqlast.Int(-1)
	positions := make([]sqlast.Expr, len(k))
	for i, filter := range k {
		positions[i] = sqlast.Call("if", Condition(filter, row), sqlast.Int(i), none)
	}
	passed := sqlast.Lambda{Argument: position, Body: sqlast.Op(position, sqlast.NotEqual, none)}
	return sqlast.Call("arrayFilter", passed, sqlast.Call("array", positions...))
}
