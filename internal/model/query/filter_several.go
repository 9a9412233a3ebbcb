package query

import (
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Several keeps the rows that pass at least Count of the filters.
type Several struct {
	Filters []Filter
	Count   int
}

// Condition implements Filter.
func (f Several) Condition(row Row) sqlast.Expr {
	switch {
	case f.Count <= 0 || f.Count > len(f.Filters):
		return sqlast.Bool(f.Count <= 0)
	case f.Count == 1:
		return Any(f.Filters).Condition(row)
	case f.Count == len(f.Filters):
		return All(f.Filters).Condition(row)
	}
	passed := sqlast.Call("countEqual", sqlast.Call("array", conditions(f.Filters, row)...), sqlast.Int(1))
	return sqlast.Op(passed, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Int(int64(f.Count))))
}
