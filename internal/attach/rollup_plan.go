package attach

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

func (s *Source) planRollup(ctx context.Context, request source.Request) (source.Plan, error) {
	decline := func(reason source.Reason) (source.Plan, error) {
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: reason}
	}
	t := s.table
	if len(t.projections) == 0 {
		return decline(source.NoRollup)
	}
	if s.state.opaque != "" {
		return decline(s.state.opaque)
	}
	if t.clock.typeName == "DateTime64" && !s.Extent().Empty() && !secondsRange.Contains(s.Extent()) {
		// The hour of such a time wraps into another's.
		return decline(source.NoRollup)
	}
	usable := slices.DeleteFunc(slices.Clone(t.projections), func(p *projection) bool {
		return p.hourly && !t.clock.keepsToHours(request.Query.Window)
	})
	if len(usable) == 0 {
		return decline(source.NoRollup)
	}
	return rollup.Plan(usable, s.Extent(), nil, request, func(chosen *projection, split rollup.Split) ([]pancake.Scan, error) {
		var refolds []refold
		for _, metric := range rollup.MetricsOf(request.Query.Node) {
			each, _ := chosen.refolds(metric.Measure)
			refolds = append(refolds, each...)
		}
		if safe, err := s.isSafe(ctx, refolds, request.Query.Window); err != nil {
			return nil, err
		} else if !safe {
			return nil, rollup.Decline(source.MeasureNotHeld)
		}
		scans := []pancake.Scan{chosen.scan(split.Rolled, request.Query, refolds)}
		if len(split.Raw) > 0 {
			scans = append(scans, s.scan(split.Raw, request.Query.Filter))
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
func (s *Source) isSafe(ctx context.Context, refolds []refold, window calendar.Window) (bool, error) {
	wanted := need{window: window, patient: true}
	for _, r := range refolds {
		if !r.risky {
			continue
		}
		value := sqlast.Expr(sqlast.Name(r.of))
		risk := sqlast.Call("bitShiftRight", sqlast.Call("abs", value), sqlast.Int(riskShift))
		if s.table.fields[r.of].Field.Field.Kind == query.Float {
			risk = sqlast.Call("if", sqlast.Not(sqlast.Call("isFinite", value)), sqlast.Int(maxRisk), sqlast.Int(0))
		}
		each := tallyOf(sqlast.Call("toUInt64", sqlast.Call("ifNull", risk, sqlast.Int(0))))
		if !slices.ContainsFunc(wanted.tallies, func(known tally) bool { return known.key == each.key }) {
			wanted.tallies = append(wanted.tallies, each)
		}
	}
	s.ledger.want(wanted.tallies)
	present, met, err := s.ledger.ready(ctx, s.table, s.state, wanted)
	if errors.Is(err, errRedefined) {
		return false, nil
	}
	return met && !slices.ContainsFunc(wanted.tallies, func(risk tally) bool {
		// A stored sum is of one hour at most, whose rows each lost under one unit to the shift.
		total, known := present.total(risk, window)
		return !known || total.sum >= maxRisk/2
	}), err
}

// scan reads whole hours. Its inner query is in the projection's own words,
// which is what makes the engine use it, and the pancake folds those rows again.
func (p *projection) scan(hours []calendar.Window, q *query.Query, refolds []refold) pancake.Scan {
	const start = sqlast.Name("_rolled_start")
	within := anyOf(hours, func(window calendar.Window) sqlast.Expr {
		return sqlast.And(
			sqlast.Op(p.start, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Seconds(window.From))),
			sqlast.Op(p.start, sqlast.Less, sqlast.Bind(clickhouse.Seconds(window.To))))
	})
	inner := sqlast.Select{
		Columns: []sqlast.Expr{sqlast.As(p.start, start)}, From: p.table.name(), GroupBy: []sqlast.Expr{start},
		Where: sqlast.And(within, query.Condition(q.Filter, p.table.row)), Settings: p.table.settings(),
	}
	maps.Copy(inner.Settings, rollup.Prefer(p.name))
	read := q.Fields("")
	for _, key := range p.keys {
		if slices.ContainsFunc(read, func(of query.Field) bool { return of.Name == key }) {
			inner.Columns, inner.GroupBy = append(inner.Columns, sqlast.Name(key)), append(inner.GroupBy, sqlast.Name(key))
		}
	}

	row := func(of query.Field) sqlast.Expr {
		if of == query.Time {
			return millis(start, "DateTime", "")
		}
		return p.table.row(of)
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
