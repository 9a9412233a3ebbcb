package usage

import (
	"context"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// A raw scan names the snapshot's last arrival. A projection cannot, so it may read only
// hours that have no later record. That is checked when planning, and again by the ladder
// after the statement, which then has the read planned again with those hours raw.

// moving lists the hours of the query's metrics, within the window, that only a raw scan can read.
func (s *Source) moving(known *mvcc.Contents, q *query.Query, window calendar.Window) []calendar.Window {
	return known.Unsettled(s.lastArrival(), metricsOf(q, known), window)
}

// Since implements source.Source.
func (s *Source) Since(ctx context.Context) (source.Changes, error) {
	ahead, err := s.store.Changes.Since(ctx, s.snapshot)
	if err != nil {
		return nil, err
	}
	s.newest.Store(ahead)
	return func(q *query.Query, window calendar.Window) bool { return len(s.moving(ahead, q, window)) > 0 }, nil
}

// Plan implements source.Source.
func (s *Source) Plan(ctx context.Context, request source.Request) (source.Plan, error) {
	q := request.Query
	switch {
	case request.Tier == source.Rollup && readsLevels(q):
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: source.Gauge}
	case request.Tier == source.Rollup && !s.received.After.IsZero():
		return source.Plan{}, &source.Declined{Tier: source.Rollup, Reason: source.FilterNotCovered}
	case readsLevels(q):
		return s.planLevels(q, request.Pinned)
	}

	spelled, err := s.tableFor(ctx, request)
	if err != nil {
		return source.Plan{}, err
	}
	rows := rollup.Rows{Table: spelled, Where: s.owned(), Pin: s.arrived(), Extent: s.Extent(), Moving: s.moving(s.newest.Load(), q, q.Window)}
	return s.store.rollups.Plan(ctx, rows, request)
}
