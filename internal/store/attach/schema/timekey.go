package schema

import (
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// TimeKey is a column of the sort or partition key that seems to be derived from the time, as in
// day Date DEFAULT toDate(ts). A definition proves nothing, since an insert can give the column any
// value. So a scan bounds it only where the rows have been counted and none Strays.
type TimeKey struct {
	name   sqlast.Name
	derive monotonic
	// Strays is the condition that a row's value is not what its time gives, in any zone that may have been used.
	Strays sqlast.Expr
}

// findTimeKeys takes a column's default for its derivation. A time without one is tried as the row's day or second.
func (t *Table) findTimeKeys(partitionKey []string) {
	c := t.Time
	if !c.HasHours() {
		return
	}
	var named []string
	for _, term := range slices.Concat(t.sortKey, partitionKey) {
		_, names := sqlparse.Names(term)
		named = append(named, names...)
	}
	slices.Sort(named)
	for _, name := range slices.Compact(named) {
		column, known := t.columns[name]
		// In a merging table, any other column can differ between the versions of a row.
		if !known || name == t.Spec.Time || column.Volatile || statementAlias.MatchString(name) || t.Merging && !t.sortsBy(name) {
			continue
		}
		typeName, _, nullable := Bare(column.Type)
		derive, _ := c.Monotonic(column.expression)
		if derive == nil || sqlparse.IsColumn(column.expression, t.Spec.Time) {
			derive = map[string]monotonic{"Date": apply("toDate"), "Date32": apply("toDate32"), "DateTime": apply("toDateTime"), "DateTime64": asItIs}[typeName]
		} else if derivesTime := isTime(typeName); !derivesTime && typeName != "UInt64" && !narrowInteger.MatchString(typeName) {
			continue
		}
		if derive != nil && !nullable {
			key := TimeKey{name: sqlast.Name(name), derive: derive}
			key.Strays = sqlast.Not(key.between(c, c.Name, c.Name))
			t.TimeKeys = append(t.TimeKeys, key)
		}
	}
}

func (k TimeKey) between(c TimeColumn, first, last sqlast.Expr) sqlast.Expr {
	return sqlast.And(
		sqlast.Op(k.name, sqlast.GreaterOrEqual, c.overZones("least", k.derive, first)),
		sqlast.Op(k.name, sqlast.LessOrEqual, c.overZones("greatest", k.derive, last)))
}

// keyBounds holds for every row in the window that strays from none of the keys.
func (c TimeColumn) keyBounds(keys []TimeKey, window calendar.Window) sqlast.Expr {
	if !keyRange.Contains(window) {
		return nil
	}
	var conditions []sqlast.Expr
	for _, key := range keys {
		conditions = append(conditions, key.between(c, instant(window.From), instant(c.lastIn(window))))
	}
	return sqlast.And(conditions...)
}
