package query

import (
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Share deals a field's values into Parts by their hashes, and keeps the rows that have one in that Part, counted from 0.
type Share struct {
	Field       Field
	Part, Parts int
}

// Condition implements Filter.
func (f Share) Condition(row Row) sqlast.Expr {
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		hash := sqlast.Call("cityHash64", sqlast.Cast(value, f.Field.Kind.Type()))
		part := sqlast.Call("modulo", hash, sqlast.Bind(clickhouse.Uint(uint64(f.Parts))))
		return sqlast.Op(part, sqlast.Equal, sqlast.Bind(clickhouse.Uint(uint64(f.Part))))
	})
}
