package text

import (
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Sloppy is a Phrase whose terms may be out of place: how far each lies from
// where the phrase would have it may differ between them by Slop.
type Sloppy struct {
	Phrase
	Slop int
}

// Condition implements query.Filter.
func (f Sloppy) Condition(row query.Row) sqlast.Expr {
	const value, words, start, word = sqlast.Name("_text"), sqlast.Name("_words"), sqlast.Name("_start"), sqlast.Name("_word")
	bind := func(text string) sqlast.Expr { return sqlast.Bind(clickhouse.String(text)) }
	exists := func(argument sqlast.Name, body, array sqlast.Expr) sqlast.Expr {
		return sqlast.Call("arrayExists", sqlast.Lambda{Argument: argument, Body: body}, array)
	}
	whole := f.Terms
	var placed []sqlast.Expr
	for i, term := range stored(f.Terms) {
		stretch := sqlast.Call("arraySlice", words, sqlast.Op(start, sqlast.Plus, sqlast.Int(i)), sqlast.Bind(clickhouse.Int(int64(f.Slop)+1)))
		if f.Prefix && i == len(f.Terms)-1 {
			whole, placed = whole[:i], append(placed, exists(word, sqlast.Call("startsWith", word, bind(term)), stretch))
		} else {
			placed = append(placed, sqlast.Call("has", stretch, bind(term)))
		}
	}
	// The padding lets a phrase start before the value does, as one in reverse order must.
	padding := sqlast.Call("arrayWithConstant", sqlast.Int(len(f.Terms)), bind(""))
	padded := sqlast.Call("arrayConcat", padding, sqlast.Call("splitByChar", bind(" "), value))
	inValue := exists(words, exists(start, sqlast.And(placed...), sqlast.Call("arrayEnumerate", words)), sqlast.Call("array", padded))
	return sqlast.And(Has{f.Field, whole, true}.Condition(row), exists(value, inValue, sqlast.Call("splitByString", bind("  "), row(f.Field))))
}
