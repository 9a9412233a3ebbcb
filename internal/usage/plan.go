package usage

import (
	"context"
	"slices"
	"sync"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/mvcc"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/source"
)

// maxReplans is how often writes may spoil the reads of one snapshot before it gives up on projections.
const maxReplans = 8

// newest is the latest contents that a snapshot's reads have seen.
//
// A raw scan names the snapshot's last arrival. A projection cannot, so it may read
// only hours that have no later record. That is checked twice: when planning, against
// these contents, and after the statement, against the present ones. If the second
// check fails, the read is planned again with those hours raw. So a batch is one
// state, and no answer is cached under a fingerprint that is not its own.
type newest struct {
	mutex    sync.Mutex
	contents *mvcc.Contents
	replans  int
}

// moving lists the hours of the query's metrics, within the window, that only a raw scan can read.
func (s *Source) moving(q *query.Query, window calendar.Window) []calendar.Window {
	s.newest.mutex.Lock()
	defer s.newest.mutex.Unlock()
	if s.newest.replans >= maxReplans {
		return []calendar.Window{window}
	}
	return s.newest.contents.Unsettled(s.lastArrival(), metricsOf(q, s.newest.contents), window)
}

// held is the second check, for a plan that reads those windows from projections.
func (s *Source) held(q *query.Query, projected []calendar.Window) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		ahead, err := s.store.Changes.Ahead(ctx, s.project.ID)
		if err != nil {
			return false, err
		}
		metrics := metricsOf(q, ahead)
		spoiled := slices.ContainsFunc(projected, func(window calendar.Window) bool { return len(ahead.Unsettled(s.lastArrival(), metrics, window)) > 0 })

		s.newest.mutex.Lock()
		defer s.newest.mutex.Unlock()
		if ahead.LastArrival >= s.newest.contents.LastArrival {
			s.newest.contents = ahead
		}
		if spoiled {
			s.newest.replans++
		}
		return !spoiled, nil
	}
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
		return s.planLevels(q)
	}

	spelled, err := s.tableFor(ctx, request)
	if err != nil {
		return source.Plan{}, err
	}
	rows := rollup.Rows{Table: spelled, Where: s.owned(), Pin: s.arrived(), Extent: s.Extent(), Moving: s.moving(q, q.Window)}
	plan, err := s.store.rollups.Plan(ctx, rows, request)
	if plan.Tier == source.Rollup {
		var projected []calendar.Window
		for _, segment := range plan.Segments {
			if segment.Tier == source.Rollup {
				projected = append(projected, segment.Window)
			}
		}
		plan.Held = s.held(q, projected)
	}
	return plan, err
}
