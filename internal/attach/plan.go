package attach

import (
	"context"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/sqlparse"
)

// Plan implements source.Source.
func (s *Source) Plan(ctx context.Context, request source.Request) (source.Plan, error) {
	if request.Tier == source.Rollup {
		return s.planRollup(ctx, request)
	}
	return source.Plan{
		Tier:     source.Raw,
		Scans:    []pancake.Scan{s.scan(request.Windows, request.Query.Filter)},
		Segments: source.Segments(source.Raw, request.Windows),
	}, nil
}

// scan reads windows raw, and allows for the times at which key expressions wrap.
func (s *Source) scan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	if s.state.opaque != "" || s.Extent().Empty() {
		return s.table.scan(windows, filter)
	}
	// A window that is open at one end can bound the keys once it is cut to where there are rows.
	withRows, wraps := hull(keyRange, s.Extent()), false
	cut := make([]calendar.Window, len(windows))
	for i, window := range windows {
		cut[i] = window.Intersect(withRows)
		wraps = wraps || s.table.clock.typeName != "DateTime" && !cut[i].Empty() && !secondsRange.Contains(cut[i])
	}
	scan := s.table.scan(calendar.Coalesce(cut), filter)
	if wraps {
		// A key such as toDate(time) files 1960 under 2139, and the engine would prune by it.
		scan.Where = sqlast.Call("identity", scan.Where)
	}
	return scan
}

// settings undo what a user's profile could do to make a part read differently from one moment to the next.
func (t *table) settings() clickhouse.Settings {
	return clickhouse.Settings{"final": "0", "apply_mutations_on_fly": "0"}
}

func (t *table) scan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	if t.merging {
		return t.finalScan(windows, filter)
	}
	within := anyOf(windows, func(window calendar.Window) sqlast.Expr {
		return sqlast.And(t.clock.bounds(t.clock.looseTerms, window), t.clock.within(window))
	})
	return pancake.Scan{From: t.name(), Where: sqlast.And(within, query.Condition(filter, t.row)), Row: t.row, Settings: t.settings()}
}

// finalScan reads the rows that stand. Only a condition on the sort key is the
// same for all versions of a row, and may prune. Any other, applied first, would
// bring an old version back, so identity hides it from every index.
func (t *table) finalScan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	before := []sqlast.Expr{anyOf(windows, func(window calendar.Window) sqlast.Expr { return t.clock.bounds(t.clock.sortTerms, window) })}
	var after []sqlast.Expr
	place := func(condition sqlast.Expr, onKey bool) {
		if onKey {
			before = append(before, condition)
		} else if !sqlast.IsTrue(condition) {
			after = append(after, sqlast.Call("identity", condition))
		}
	}
	place(anyOf(windows, t.clock.within), t.clock.inSortKey)
	for _, conjunct := range query.Conjuncts(filter) {
		place(conjunct.Condition(t.row), !slices.ContainsFunc(query.FieldsOf(conjunct), func(of query.Field) bool {
			return !slices.ContainsFunc(t.sortKey, func(term string) bool { return sqlparse.IsColumn(term, t.fieldOf(of).column.name) })
		}))
	}

	from, settings := t.name(), t.settings()
	from.Final = true
	// A row's versions can lie in any partition, but sums are kept apart by theirs: each day has its own.
	settings["do_not_merge_across_partitions_select_final"] = "0"
	if strings.HasSuffix(t.engine, "SummingMergeTree") || strings.HasSuffix(t.engine, "AggregatingMergeTree") {
		settings["do_not_merge_across_partitions_select_final"] = "1"
	}
	settings["optimize_move_to_prewhere_if_final"] = "0"
	settings["use_skip_indexes_if_final"] = "0"
	return pancake.Scan{From: from, Where: sqlast.And(append(before, after...)...), Row: t.row, Settings: settings}
}

func anyOf(windows []calendar.Window, condition func(calendar.Window) sqlast.Expr) sqlast.Expr {
	conditions := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		conditions[i] = sqlast.And(condition(window))
	}
	return sqlast.Or(conditions...)
}
