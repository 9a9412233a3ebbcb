package rollup

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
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
		return source.Plan{}, Decline(source.DataChanged)
	}
	rollups, err := m.rollupsOf(ctx, rows.Table)
	if err != nil {
		return source.Plan{}, err
	}
	candidates := make([]tableRollup, len(rollups))
	for i, each := range rollups {
		candidates[i] = tableRollup{rows.Table, each}
	}
	var rolled []calendar.Window
	plan, err := Plan(candidates, rows.Extent, rows.Moving, request, func(chosen tableRollup, split Split) ([]pancake.Scan, error) {
		m.countUse(rows.Table.Name, chosen.field)
		rolled = split.Rolled
		return rows.scans(chosen, split, request), nil
	})
	plan.Unpinned = rolled
	return plan, err
}

func (r Rows) scans(chosen tableRollup, split Split, request source.Request) []pancake.Scan {
	name := string(projections.Name(chosen.field))
	where := sqlast.And(r.Where, split.rolledCondition(r.Table), query.Condition(request.Query.Filter, chosen.row))
	scans := []pancake.Scan{{From: r.Table.Name, Where: where, Row: chosen.row, Settings: Prefer(name)}}
	if len(split.Raw) == 0 {
		return scans
	}
	edges := r.scan(split.rawCondition(r.Table, request.Windows), request.Query.Filter)
	// No projection can serve the edges, but only a whole statement can switch them
	// off. Naming one keeps the engine from trying each, which took a quarter of a read.
	edges.Settings = clickhouse.Settings{"preferred_optimize_projection_name": name, "optimize_move_to_prewhere": "0"}
	return append(scans, edges)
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

// tableRollup is a rollup as a Projection of its table.
type tableRollup struct {
	table *Table
	*rollup
}

func (r tableRollup) HasKey(field query.Field) bool {
	return field.Name == r.field || r.table.inScope(field)
}

// FilterFields leaves out a metric's own filter, which must be part of a stored aggregate.
func (tableRollup) FilterFields(q *query.Query) []query.Field { return query.FieldsOf(q.Filter) }

func (r tableRollup) Holds(metric query.Metric) bool {
	return all(metric.Measure.States(r.table.RawRow), func(state query.State) bool {
		return r.holds[sqlast.Identity(state.Partial.Where(query.Condition(metric.Filter, r.table.RawRow)))]
	})
}

// row names nothing but the rollup's keys and measures, which is what makes the engine use it.
func (r tableRollup) row(field query.Field) sqlast.Expr {
	switch {
	case field == query.Time:
		return sqlast.Op(sqlast.Call("toInt64", r.table.Hour), sqlast.Times, sqlast.Int(1000))
	case field.Name == r.field:
		if column, derived := r.table.keyColumn(field); derived {
			return column
		}
	}
	return r.table.Row(field)
}

func (t *Table) inScope(field query.Field) bool {
	if field == query.Time {
		return false
	}
	column, bare := t.Row(field).(sqlast.Name)
	return bare && slices.Contains(t.Scope, column)
}
