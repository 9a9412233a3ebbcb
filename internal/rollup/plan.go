package rollup

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Rows is the part of a table that a source stands for.
type Rows struct {
	Table *Table
	// Where may name only the table's Scope columns. It may be nil.
	Where sqlast.Expr
	// Extent holds all the rows. Left empty, it is taken to be any time.
	Extent calendar.Window
	// Pin, unless nil, leaves out rows that are newer than the source's state. No
	// rollup can apply it, so Moving lists the hours that have such rows, and
	// those are read raw. See source.Plan's Unpinned for rows that come after planning.
	Pin    sqlast.Expr
	Moving []calendar.Window
}

// Plan is source.Source's Plan for the tiers rollup and raw.
func (m *Manager) Plan(ctx context.Context, rows Rows, request source.Request) (source.Plan, error) {
	if request.Tier != source.Rollup {
		return rows.Raw(request), nil
	}
	if request.Pinned {
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: source.DataChanged}
	}
	rollups, err := m.rollupsOf(ctx, rows.Table)
	if err != nil {
		return source.Plan{}, err
	}
	cut, reason := rows.split(request)
	if reason != "" {
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: reason}
	}
	chosen, reason := choose(rows.Table, rollups, request.Query)
	if reason != "" {
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: reason}
	}
	m.countUse(rows.Table.Name, chosen.field)

	row, preferred := rows.Table.rolledRow(chosen), string(projections.Name(chosen.field))
	plan := source.Plan{Tier: source.Rollup, Segments: cut.segments(), Scans: []pancake.Scan{{
		From:  rows.Table.Name,
		Where: sqlast.And(rows.Where, cut.rolledCondition(rows.Table), query.Condition(request.Query.Filter, row)),
		Row:   row,
		Settings: clickhouse.Settings{
			"preferred_optimize_projection_name": preferred,
			// It would rewrite isNotNull and length into what no projection holds.
			"optimize_functions_to_subcolumns": "0",
		},
	}}}
	for _, segment := range plan.Segments {
		if segment.Tier == source.Rollup {
			plan.Unpinned = append(plan.Unpinned, segment.Window)
		}
	}
	if len(cut.edges)+len(cut.rawHours) > 0 {
		edges := rows.scan(cut.rawCondition(rows.Table, request.Windows), request.Query.Filter)
		// No projection can serve the edges, but only a whole statement can switch them
		// off. Naming one keeps the engine from trying each, which took a quarter of a read.
		edges.Settings = clickhouse.Settings{"preferred_optimize_projection_name": preferred, "optimize_move_to_prewhere": "0"}
		plan.Scans = append(plan.Scans, edges)
	}
	return plan, nil
}

// Raw plans one plain scan.
func (r Rows) Raw(request source.Request) source.Plan {
	return source.Plan{
		Tier:     source.Raw,
		Scans:    []pancake.Scan{r.scan(r.Table.Within(request.Windows...), request.Query.Filter)},
		Segments: source.Segments(source.Raw, request.Windows),
	}
}

func (r Rows) scan(within sqlast.Expr, filter query.Filter) pancake.Scan {
	row := r.Table.RawRow
	return pancake.Scan{From: r.Table.Name, Where: sqlast.And(r.Where, within, r.Pin, query.Condition(filter, row)), Row: row}
}

// rolledRow names nothing but the rollup's keys and measures, which is what makes the engine use it.
func (t *Table) rolledRow(chosen *rollup) query.Row {
	return func(field query.Field) sqlast.Expr {
		switch {
		case field == query.Time:
			return sqlast.Op(sqlast.Call("toInt64", t.Hour), sqlast.Times, sqlast.Int(1000))
		case field.Name == chosen.field:
			if column, derived := t.keyColumn(field); derived {
				return column
			}
		}
		return t.Row(field)
	}
}

// choose finds a rollup that has the query's fields and measures. Beside the
// scope, the groupings and the filter may name one field between them.
func choose(table *Table, rollups []*rollup, q *query.Query) (*rollup, source.Reason) {
	if len(rollups) == 0 {
		return nil, source.NoRollup
	}
	candidates := slices.Clone(rollups)
	covers := func(fields []query.Field) bool {
		for _, field := range fields {
			if !table.inScope(field) {
				candidates = slices.DeleteFunc(candidates, func(r *rollup) bool { return r.field != field.Name })
			}
		}
		return len(candidates) > 0
	}
	if grouped := groupedFields(q.Node); !covers(grouped) || slices.ContainsFunc(grouped, func(f query.Field) bool { return f.Multi }) {
		return nil, source.FieldNotCovered
	}
	if !covers(query.FieldsOf(q.Filter)) {
		return nil, source.FilterNotCovered
	}
	at := slices.IndexFunc(candidates, func(r *rollup) bool { return r.holdsAll(q.Node, table.RawRow) })
	if at < 0 {
		return nil, source.MeasureNotHeld
	}
	return candidates[at], ""
}

func (t *Table) inScope(field query.Field) bool {
	if field == query.Time {
		return false
	}
	column, bare := t.Row(field).(sqlast.Name)
	return bare && slices.Contains(t.Scope, column)
}

func (r *rollup) holdsAll(node query.Node, row query.Row) bool {
	for _, metric := range node.Metrics {
		for _, state := range metric.Measure.States(row) {
			if !r.holds[sqlast.Identity(state.Partial.Where(query.Condition(metric.Filter, row)))] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(node.Groupings, func(below query.Grouping) bool { return !r.holdsAll(below.Node, row) })
}

// groupedFields lists what the keys read, but for the buckets of a chart, which split deals with.
func groupedFields(node query.Node) (fields []query.Field) {
	note := func(field query.Field) sqlast.Expr {
		fields = append(fields, field)
		return sqlast.Name(field.Name)
	}
	for _, key := range keysOf(node) {
		if _, isChart := gridOf(key); !isChart {
			key.Expr(note, calendar.Window{})
		}
	}
	return fields
}

func keysOf(node query.Node) (keys []query.Key) {
	for _, grouping := range node.Groupings {
		keys = slices.Concat(keys, grouping.Keys, keysOf(grouping.Node))
	}
	return keys
}

func gridOf(key query.Key) (calendar.Grid, bool) {
	byTime, ok := key.(query.ByTime)
	return byTime.Grid, ok && byTime.Field == query.Time
}
