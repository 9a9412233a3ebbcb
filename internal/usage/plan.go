package usage

import (
	"context"
	"slices"
	"sync"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/source"
)

// maxUpsets is how often writes may spoil the reads of one state before it gives up on projections.
const maxUpsets = 8

// lookout keeps a state's reads within that state.
//
// A raw scan names the pin. A projection cannot, so it may read only hours that
// have no record from the pin on. That is checked twice: when planning, against
// the newest cells seen so far, and after the statement, against the ledger's.
// If the second check fails, the read is planned again with those hours raw. So a
// batch is one state, and no answer is cached under a fingerprint that is not its own.
type lookout struct {
	mutex  sync.Mutex
	cells  *cells
	upsets int
}

// moving lists the hours of the query's metrics, within the window, that only a raw scan can read.
func (s *Source) moving(q *query.Query, window calendar.Window) []calendar.Window {
	s.lookout.mutex.Lock()
	newest, upsets := s.lookout.cells, s.lookout.upsets
	s.lookout.mutex.Unlock()
	if upsets >= maxUpsets {
		return []calendar.Window{window}
	}
	return newest.since(s.pin(), metricsOf(q, newest), window)
}

// held is the second check, for a plan that reads those windows from projections.
func (s *Source) held(q *query.Query, projected []calendar.Window) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		newest, err := s.store.ledger.ahead(ctx, s.project.ID)
		if err != nil {
			return false, err
		}
		metrics := metricsOf(q, newest)
		upset := slices.ContainsFunc(projected, func(window calendar.Window) bool { return len(newest.since(s.pin(), metrics, window)) > 0 })

		s.lookout.mutex.Lock()
		defer s.lookout.mutex.Unlock()
		if newest.lastArrival >= s.lookout.cells.lastArrival {
			s.lookout.cells = newest
		}
		if upset {
			s.lookout.upsets++
		}
		return !upset, nil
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
