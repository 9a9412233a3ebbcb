// Package rollup reads a plain table through hourly projections, and manages them.
//
// A rollup is a projection keyed by the table's scope, the hour and one field.
// It lives inside each part, so it cannot disagree with the rows, and the engine
// reads the rows of any part that lacks it. What this package decides therefore
// bears on speed alone, but for one rule: an hour is read whole only if it lies
// in the window, and in one bucket of every chart.
package rollup

import (
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Table describes a MergeTree that neither replaces nor collapses its rows.
type Table struct {
	Name sqlast.Name
	// Scope lists the columns that come before the hour in the key of every
	// rollup. A field that is spelled as one of them needs no rollup of its own.
	Scope []sqlast.Name
	// Time is a DateTime64(3). Hour is a DateTime, the start of Time's UTC hour;
	// for a time that a DateTime cannot hold, it is the first or last hour that it can.
	Time, Hour sqlast.Name
	// Field finds a field by the name that a user gave.
	Field query.Resolver
	// Row spells every field but query.Time. A rollup on one that is not spelled
	// as a bare column gets a materialized column.
	Row query.Row
	// Stored, unless nil, gives the one column that Row computes a field from. A
	// rollup is then keyed by that, and needs no column of its own.
	Stored func(query.Field) (sqlast.Name, bool)
	// Measures are what a new rollup holds. Their SQL may bind no value. A rollup
	// that was made when there were fewer goes on serving those that it has.
	Measures []query.Measure
}

// RawRow spells the fields of a raw row, query.Time among them.
func (t *Table) RawRow(field query.Field) sqlast.Expr {
	if field == query.Time {
		return sqlast.Call("toUnixTimestamp64Milli", t.Time)
	}
	return t.Row(field)
}

// aggregates lists the partial states of the table's measures, once each.
func (t *Table) aggregates() []sqlast.Expr {
	var all []sqlast.Expr
	seen := map[string]bool{}
	for _, measure := range t.Measures {
		for _, state := range measure.States(t.RawRow) {
			if identity := sqlast.Identity(state.Partial); !seen[identity] {
				seen[identity] = true
				all = append(all, state.Partial)
			}
		}
	}
	return all
}

// keyColumn is the column that a rollup on the field is keyed by, and whether it exists only for that.
func (t *Table) keyColumn(field query.Field) (column sqlast.Name, derived bool) {
	if column, bare := t.Row(field).(sqlast.Name); bare {
		return column, false
	}
	if t.Stored != nil {
		if column, only := t.Stored(field); only {
			return column, false
		}
	}
	return DerivedColumn(field.Name), true
}

func (t *Table) scopeKeys() []sqlast.Expr {
	keys := make([]sqlast.Expr, len(t.Scope))
	for i, column := range t.Scope {
		keys[i] = column
	}
	return keys
}

const (
	projections sqlast.Naming = "rollup"
	// maxFieldBytes keeps a projection's name, which is a folder's, within 255 bytes.
	maxFieldBytes = 100
)

// DerivedColumn names the column that a rollup on the field gets, if it needs one.
func DerivedColumn(field string) sqlast.Name { return "key_of_" + projections.Name(field) }
