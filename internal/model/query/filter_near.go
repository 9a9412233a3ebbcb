package query

import (
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Near keeps the rows in which a value is at most Edits away from Text, and begins with Prefix.
type Near struct {
	Field        Field
	Text, Prefix string
	Edits        int
	// Swaps counts two neighbouring ASCII characters that changed places as one edit.
	Swaps bool
}

// Condition implements Filter.
func (f Near) Condition(row Row) sqlast.Expr {
	text, edits := sqlast.Bind(clickhouse.String(f.Text)), sqlast.Bind(clickhouse.Int(int64(f.Edits)))
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		// What is cut off is too long to be near, and the distance takes quadratic time.
		short := sqlast.Call("leftUTF8", value, sqlast.Bind(clickhouse.Int(int64(len(f.Text)+f.Edits+1))))
		distance := sqlast.Call("editDistanceUTF8", short, text)
		if f.Swaps {
			distance = sqlast.Call("least", distance, sqlast.Call("damerauLevenshteinDistance", short, text))
		}
		return sqlast.And(sqlast.Call("startsWith", value, sqlast.Bind(clickhouse.String(f.Prefix))), sqlast.Op(distance, sqlast.LessOrEqual, edits))
	})
}
