package schema

import (
	"slices"
	"strconv"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
)

// StaleAfter is the delay from which a replica counts as behind. The engine measures it in
// whole seconds, so a part that is a moment old can already show a delay of 1.
const StaleAfter = 2 * time.Second

// Settings undo what a user's profile could do to make a part read differently from one moment to the next.
func Settings() clickhouse.Settings {
	return clickhouse.Settings{"final": "0", "apply_mutations_on_fly": "0"}
}

// Known is what a snapshot of the table can tell a scan.
type Known struct {
	// Extent holds all the rows, or is empty if their times are not known.
	Extent calendar.Window
	// TimeKeys are those from which no row in the scan's windows strays.
	TimeKeys []TimeKey
	// Behind means that some shard has only stale replicas, and that the reader accepts one.
	Behind bool
}

// Scan reads windows raw.
func (t *Table) Scan(windows []calendar.Window, filter query.Filter, known Known) pancake.Scan {
	from := t.Name()
	from.Final = t.Merging
	return pancake.Scan{From: from, Where: t.Where(windows, filter, known, t.Merging), Row: t.Row, Narrow: t.narrow(filter), Settings: t.scanSettings(known)}
}

// Where picks the rows of a scan with or without FINAL, and allows for the times at which key expressions wrap.
func (t *Table) Where(windows []calendar.Window, filter query.Filter, known Known, final bool) (where sqlast.Expr) {
	wraps := false
	if !known.Extent.Empty() {
		// A window that is open at one end can bound the keys once it is cut to where there are rows.
		cut := make([]calendar.Window, len(windows))
		for i, window := range windows {
			cut[i] = window.Intersect(keyRange.Span(known.Extent))
		}
		windows, wraps = calendar.Coalesce(cut), slices.ContainsFunc(cut, t.Time.Wraps)
	}
	if final {
		where = t.whereFinal(windows, filter, known.TimeKeys)
	} else {
		where = sqlast.And(AnyOf(windows, func(window calendar.Window) sqlast.Expr {
			return sqlast.And(t.Time.bounds(t.Time.looseTerms, window), t.Time.keyBounds(known.TimeKeys, window), t.Time.Within(window))
		}), t.RowFilter.Early, t.condition(nil, filter))
	}
	if wraps {
		// A key such as toDate(time) files 1960 under 2139, and the engine would prune by it.
		return sqlast.Call("identity", where)
	}
	return where
}

// whereFinal picks among the rows that stand. Only a condition on the sort key is the
// same for all versions of a row, and may prune. Any other, applied first, would
// bring an old version back, so identity hides it from every index.
func (t *Table) whereFinal(windows []calendar.Window, filter query.Filter, keys []TimeKey) sqlast.Expr {
	var onKey, offKey query.All
	for _, conjunct := range query.Conjuncts(filter) {
		if slices.ContainsFunc(query.FieldsOf(conjunct), func(of query.Field) bool {
			column := t.FieldOf(of).Column
			return column.Alias || column.Nest != "" || !t.sortsBy(column.Name)
		}) {
			offKey = append(offKey, conjunct)
		} else {
			onKey = append(onKey, conjunct)
		}
	}
	before := sqlast.And(AnyOf(windows, func(window calendar.Window) sqlast.Expr {
		return sqlast.And(t.Time.bounds(t.Time.sortTerms, window), t.Time.keyBounds(keys, window))
	}), t.RowFilter.Early, onKey.Condition(t.Row))
	after := sqlast.And(t.RowFilter.late, t.condition(nil, offKey))
	if within := AnyOf(windows, t.Time.Within); t.Time.inSortKey {
		before = sqlast.And(before, within)
	} else {
		after = sqlast.And(within, after)
	}
	if t.family == "VersionedCollapsingMergeTree" && !t.Spec.Proxied {
		// Its FINAL keeps a cancellation whose row has not come.
		after = sqlast.And(sqlast.Op(t.sign, sqlast.Greater, sqlast.Int(0)), after)
	}
	if sqlast.IsTrue(after) {
		return before
	}
	return sqlast.And(before, sqlast.Call("identity", after))
}

// sortsBy reports whether a column, as it is, is a term of the sort key.
func (t *Table) sortsBy(column string) bool {
	return slices.ContainsFunc(t.sortKey, func(term string) bool { return sqlparse.IsColumn(term, column) })
}

func (t *Table) scanSettings(known Known) clickhouse.Settings {
	settings := Settings()
	if t.fronts {
		// This reads with FINAL whichever of the tables behind it can be.
		settings["final"] = "1"
	}
	if t.Merging || t.fronts {
		// A row's versions can lie in any partition, but sums are kept apart by theirs: each day has its own.
		// Where the engine is not known, keeping them apart gives what merges would leave.
		settings["do_not_merge_across_partitions_select_final"] = "0"
		if t.fronts || t.family == "SummingMergeTree" || t.family == "AggregatingMergeTree" {
			settings["do_not_merge_across_partitions_select_final"] = "1"
		}
		settings["optimize_move_to_prewhere_if_final"] = "0"
		settings["use_skip_indexes_if_final"] = "0"
	}
	return settings.With(t.ShardSettings(known.Behind))
}

// ShardSettings make a Distributed table read every shard, and a stale replica only if that is allowed and there is no other.
func (t *Table) ShardSettings(allowStale bool) clickhouse.Settings {
	if !t.IsDistributed() {
		return nil
	}
	settings := clickhouse.Settings{
		"skip_unavailable_shards":                            "0",
		"max_replica_delay_for_distributed_queries":          strconv.Itoa(int(StaleAfter.Seconds())),
		"fallback_to_stale_replicas_for_distributed_queries": "0",
	}
	if allowStale {
		settings["fallback_to_stale_replicas_for_distributed_queries"] = "1"
	}
	return settings
}

// AnyOf is the condition that a row is in one of the windows.
func AnyOf(windows []calendar.Window, condition func(calendar.Window) sqlast.Expr) sqlast.Expr {
	conditions := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		conditions[i] = sqlast.And(condition(window))
	}
	return sqlast.Or(conditions...)
}
