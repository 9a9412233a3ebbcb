package schema

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Settings undo what a user's profile could do to make a part read differently from one moment to the next.
func Settings() clickhouse.Settings {
	return clickhouse.Settings{"final": "0", "apply_mutations_on_fly": "0"}
}

// Scan reads windows raw, and allows for the times at which key expressions wrap.
// extent holds all the rows, or is empty if their times are not known.
func (t *Table) Scan(windows []calendar.Window, filter query.Filter, extent calendar.Window) pancake.Scan {
	if extent.Empty() {
		return t.scan(windows, filter)
	}
	// A window that is open at one end can bound the keys once it is cut to where there are rows.
	cut := make([]calendar.Window, len(windows))
	for i, window := range windows {
		cut[i] = window.Intersect(keyRange.Span(extent))
	}
	scan := t.scan(calendar.Coalesce(cut), filter)
	if slices.ContainsFunc(cut, t.Time.Wraps) {
		// A key such as toDate(time) files 1960 under 2139, and the engine would prune by it.
		scan.Where = sqlast.Call("identity", scan.Where)
	}
	return scan
}

func (t *Table) scan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	if t.Merging {
		return t.finalScan(windows, filter)
	}
	within := AnyOf(windows, func(window calendar.Window) sqlast.Expr {
		return sqlast.And(t.Time.bounds(t.Time.looseTerms, window), t.Time.Within(window))
	})
	return pancake.Scan{From: t.Name(), Where: sqlast.And(within, query.Condition(filter, t.Row)), Row: t.Row, Settings: Settings()}
}

// finalScan reads the rows that stand. Only a condition on the sort key is the
// same for all versions of a row, and may prune. Any other, applied first, would
// bring an old version back, so identity hides it from every index.
func (t *Table) finalScan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	before := []sqlast.Expr{AnyOf(windows, func(window calendar.Window) sqlast.Expr { return t.Time.bounds(t.Time.sortTerms, window) })}
	var after []sqlast.Expr
	place := func(condition sqlast.Expr, onKey bool) {
		if onKey {
			before = append(before, condition)
		} else if !sqlast.IsTrue(condition) {
			after = append(after, sqlast.Call("identity", condition))
		}
	}
	place(AnyOf(windows, t.Time.Within), t.Time.inSortKey)
	for _, conjunct := range query.Conjuncts(filter) {
		place(conjunct.Condition(t.Row), !slices.ContainsFunc(query.FieldsOf(conjunct), func(of query.Field) bool {
			return !slices.ContainsFunc(t.sortKey, func(term string) bool { return sqlparse.IsColumn(term, t.FieldOf(of).Column.Name) })
		}))
	}

	from, settings := t.Name(), Settings()
	from.Final = true
	// A row's versions can lie in any partition, but sums are kept apart by theirs: each day has its own.
	settings["do_not_merge_across_partitions_select_final"] = "0"
	if strings.HasSuffix(t.Engine, "SummingMergeTree") || strings.HasSuffix(t.Engine, "AggregatingMergeTree") {
		settings["do_not_merge_across_partitions_select_final"] = "1"
	}
	settings["optimize_move_to_prewhere_if_final"] = "0"
	settings["use_skip_indexes_if_final"] = "0"
	return pancake.Scan{From: from, Where: sqlast.And(append(before, after...)...), Row: t.Row, Settings: settings}
}

// AnyOf is the condition that a row is in one of the windows.
func AnyOf(windows []calendar.Window, condition func(calendar.Window) sqlast.Expr) sqlast.Expr {
	conditions := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		conditions[i] = sqlast.And(condition(window))
	}
	return sqlast.Or(conditions...)
}
