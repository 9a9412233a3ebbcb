package query

import "github.com/griddlehq/griddle/internal/db/sqlast"

// Between keeps the rows in which one value of the field lies within both
// bounds. A null bound is open.
type Between struct {
	Field               Field
	Low, High           Value
	AboveLow, BelowHigh bool
}

// Condition implements Filter.
func (f Between) Condition(row Row) sqlast.Expr {
	if f.Low.IsNull() && f.High.IsNull() {
		return Exists{f.Field}.Condition(row)
	}
	return row.Test(f.Field, func(value sqlast.Expr) sqlast.Expr {
		side := func(bound Value, strictly bool, strict, loose sqlast.Operator) sqlast.Expr {
			switch {
			case bound.IsNull():
				return nil
			case strictly:
				return sqlast.Op(value, strict, sqlast.Bind(bound.Param()))
			default:
				return sqlast.Op(value, loose, sqlast.Bind(bound.Param()))
			}
		}
		return sqlast.And(side(f.Low, f.AboveLow, sqlast.Greater, sqlast.GreaterOrEqual), side(f.High, f.BelowHigh, sqlast.Less, sqlast.LessOrEqual))
	})
}
