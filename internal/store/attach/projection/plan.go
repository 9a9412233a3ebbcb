package projection

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/parts"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// Plan plans the rollup tier over a table's projections.
func Plan(ctx context.Context, projections []*Projection, snapshot *parts.Snapshot, request source.Request) (source.Plan, error) {
	if len(projections) > 0 && snapshot.Opaque != "" {
		return source.Plan{}, rollup.Decline(snapshot.Opaque)
	}
	extent := snapshot.Extent()
	usable := slices.DeleteFunc(slices.Clone(projections), func(p *Projection) bool {
		// The hour of a time that wraps is taken for another's.
		return p.table.Time.Wraps(extent) || p.hourly && !p.table.Time.KeepsToHours(request.Query.Window)
	})
	if len(usable) == 0 {
		return source.Plan{}, rollup.Decline(source.NoRollup)
	}
	return rollup.Plan(usable, extent, nil, request, func(chosen *Projection, split rollup.Split) ([]pancake.Scan, error) {
		var refolds []refold
		for _, metric := range rollup.MetricsOf(request.Query.Node) {
			each, _ := chosen.refolds(metric.Measure)
			refolds = append(refolds, each...)
		}
		if safe, err := chosen.isSafe(ctx, snapshot, refolds, request.Query.Window); err != nil {
			return nil, err
		} else if !safe {
			return nil, rollup.Decline(source.MeasureNotHeld)
		}
		scans := []pancake.Scan{chosen.scan(split.Rolled, request.Query, refolds)}
		if len(split.Raw) > 0 {
			scans = append(scans, snapshot.Scan(split.Raw, request.Query.Filter))
		}
		return scans, nil
	})
}

// A risk counts a value's size in units of 2^riskShift, so that a sum of Int64 is safe while their risks come to less than maxRisk.
const (
	riskShift = 32
	maxRisk   = 1 << (63 - riskShift)
)

// isSafe reports whether the stored aggregates of the window are what a scan would give.
// The engine's sum of 64-bit integers wraps without a word, and a NaN spoils any aggregate.
func (p *Projection) isSafe(ctx context.Context, snapshot *parts.Snapshot, refolds []refold, window calendar.Window) (bool, error) {
	need := parts.Need{Window: window, Patient: true}
	for _, r := range refolds {
		if !r.risky {
			continue
		}
		value := sqlast.Expr(sqlast.Name(r.of))
		risk := sqlast.Call("bitShiftRight", sqlast.Call("abs", value), sqlast.Int(riskShift))
		if p.table.Fields[r.of].Field.Field.Kind == query.Float {
			risk = sqlast.Call("if", sqlast.Not(sqlast.Call("isFinite", value)), sqlast.Int(maxRisk), sqlast.Int(0))
		}
		need.Sums = append(need.Sums, parts.SumOf(sqlast.Call("toUInt64", sqlast.Call("ifNull", risk, sqlast.Int(0)))))
	}
	present, met, err := snapshot.With(ctx, need)
	if errors.Is(err, parts.ErrRedefined) {
		return false, nil
	}
	return met && !slices.ContainsFunc(need.Sums, func(risk parts.Sum) bool {
		// A stored sum is of one hour at most, whose rows each lost under one unit to the shift.
		_, total, known := present.Total(risk, window)
		return !known || total >= maxRisk/2
	}), err
}

// scan reads whole hours. Its inner query is in the projection's own words,
// which is what makes the engine use it, and the pancake folds those rows again.
func (p *Projection) scan(hours []calendar.Window, q *query.Query, refolds []refold) pancake.Scan {
	const start = sqlast.Name("_rolled_start")
	within := schema.AnyOf(hours, func(window calendar.Window) sqlast.Expr {
		return sqlast.And(
			sqlast.Op(p.start, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Seconds(window.From))),
			sqlast.Op(p.start, sqlast.Less, sqlast.Bind(clickhouse.Seconds(window.To))))
	})
	inner := sqlast.Select{
		Columns: []sqlast.Expr{sqlast.As(p.start, start)}, From: p.table.Name(), GroupBy: []sqlast.Expr{start},
		Where: sqlast.And(within, p.table.RowFilter.Early, query.Condition(q.Filter, p.table.Row)), Settings: schema.Settings(),
	}
	maps.Copy(inner.Settings, rollup.Prefer(p.Name))
	read := q.Fields("")
	for _, key := range p.keys {
		if slices.ContainsFunc(read, func(of query.Field) bool { return of.Name == key }) {
			inner.Columns, inner.GroupBy = append(inner.Columns, sqlast.Name(key)), append(inner.GroupBy, sqlast.Name(key))
		}
	}

	row := func(of query.Field) sqlast.Expr {
		if of == query.Time {
			return schema.Millis(start, "DateTime", "")
		}
		return p.table.Row(of)
	}
	folds := map[string]sqlast.Aggregate{}
	for i, r := range refolds {
		if identity := sqlast.Identity(r.state.Partial); folds[identity].Function == "" {
			name := sqlast.Name("_stored" + strconv.Itoa(i))
			inner.Columns, folds[identity] = append(inner.Columns, sqlast.As(r.from.fold(), name)), r.fold(name)
		}
	}
	return pancake.Scan{From: inner, Row: row, Partial: func(state query.State) sqlast.Aggregate { return folds[sqlast.Identity(state.Partial)] }}
}
