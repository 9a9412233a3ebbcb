package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Coded is what a Row gives for text that its table holds as an integer code. As an
// expression it is the text, looked up for each row, so it can stand wherever text does.
// Filters and keys do better: they work on the code, and look at each text only once.
type Coded struct {
	sqlast.Expr
	Code       sqlast.Expr
	Dictionary Dictionary
}

// Dictionary gives the text of codes. Several codes may have the same text.
type Dictionary interface {
	// Names lists codes and their texts under those column names. A code may come more than once.
	Names(code, text sqlast.Name) sqlast.Query
	// Test is the condition that test holds for the value's text.
	Test(value Coded, test func(text sqlast.Expr) sqlast.Expr) sqlast.Expr
	// OneOf is the condition that the value's text is in the list, which is not empty.
	OneOf(value Coded, list []Value) sqlast.Expr
}
