package usage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Source is one state of a project's records. Its zero grain is the records
// themselves, of both types; levelsGrain is what the gauges' samples mean.
type Source struct {
	store   *Store
	project project.Project
	// tenant, unless it is "", is the only one whose records there are.
	tenant   string
	state    state
	received arrivals
	lookout  *lookout
}

var _ source.Pinned = (*Source)(nil)

// arrivals keeps the records that arrived in [After, Before). A zero bound is none.
type arrivals struct{ After, Before time.Time }

// Open gives a project's records as they are now. Unless tenant is "", it pins
// the source: no query, listing or report on it can see another's.
func (s *Store) Open(ctx context.Context, p project.Project, tenant string) (*Source, error) {
	present, err := s.ledger.present(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	return &Source{store: s, project: p, tenant: tenant, state: present, lookout: &lookout{cells: present.cells}}, nil
}

// narrowed gives the source as if only those records had come.
func (s *Source) narrowed(ctx context.Context, received arrivals) (*Source, error) {
	view := *s
	view.received = received
	// A commit that was under way may hold records from before the cut-off. Another server's can have begun at any time.
	if !received.Before.IsZero() && !received.Before.After(time.Now()) && (received.Before.After(s.AsOf()) || !s.store.db.Exclusive()) {
		return view.settled(ctx)
	}
	return &view, nil
}

// settled gives the source in a state that no commit is under way in, on any server.
func (s *Source) settled(ctx context.Context) (*Source, error) {
	settled := *s
	read := func(ctx context.Context) (err error) {
		settled.state, err = s.store.ledger.settled(ctx, s.project.ID)
		settled.lookout = &lookout{cells: settled.state.cells}
		return err
	}
	if s.store.db.Exclusive() {
		return &settled, read(ctx)
	}
	return &settled, s.store.writer.Exclusive(ctx, s.project.ID, read)
}

// Refresh implements source.Source.
func (s *Source) Refresh(ctx context.Context) (source.Source, error) {
	present, exists := s.store.projects.ByID(s.project.ID)
	if !exists {
		return nil, fmt.Errorf("project %s %w", s.project.Name, project.ErrNotFound)
	}
	refreshed, err := s.store.Open(ctx, present, s.tenant)
	if err != nil {
		return nil, err
	}
	return refreshed.narrowed(ctx, s.received)
}

// Pinned implements source.Pinned.
func (*Source) Pinned() {}

// Project implements source.Source.
func (s *Source) Project() uint64 { return s.project.ID }

// AsOf implements source.Source. The state is exactly the records received before it.
func (s *Source) AsOf() time.Time { return time.UnixMicro(int64(s.state.pin)) }

// Identity implements source.Source.
func (s *Source) Identity() string {
	identity := fmt.Sprintf("usage epoch=%d removals=%d tenant=%q", s.project.Epoch, s.state.removals, s.tenant)
	if !s.received.After.IsZero() {
		identity += fmt.Sprint(" after=", arrivalAt(s.received.After))
	}
	if !s.received.Before.IsZero() {
		identity += fmt.Sprint(" before=", arrivalAt(s.received.Before))
	}
	return identity
}

// Definition implements source.Source. No setting bears on a field.
func (*Source) Definition(field query.Field) string { return field.Name }

// Tiers implements source.Source. Precomputed buckets would only repeat the rollups.
func (*Source) Tiers() []source.Tier { return []source.Tier{source.Cache, source.Rollup, source.Raw} }

// Extent implements source.Source.
func (s *Source) Extent() calendar.Window { return s.state.extent() }

// Rows implements source.Source. It counts every tenant's records in the hours that the window touches.
func (s *Source) Rows(window calendar.Window) (rows uint64) {
	for _, metric := range s.state.metrics {
		for _, cell := range metric.touching(window) {
			rows += cell.count
		}
	}
	return rows
}

// Fingerprint implements source.Source.
func (s *Source) Fingerprint(q *query.Query) func(calendar.Window) uint64 {
	metrics, carriesForward, accrues := metricsOf(q, s.state.cells), readsLevels(q), slices.Contains(q.Fields(levelsGrain), accruedUntil)
	return func(window calendar.Window) (fingerprint uint64) {
		if carriesForward {
			window.From = calendar.Always.From
		}
		if accrues {
			fingerprint = uint64(s.accruesUntil(window))
		}
		return fingerprint + s.state.fingerprint(metrics, window)
	}
}

// metricsOf lists the metrics that the query's filter can keep.
func metricsOf(q *query.Query, known *cells) []string {
	for _, filter := range query.Conjuncts(q.Filter) {
		if in, ok := filter.(query.In); ok && in.Field == Metric {
			names := make([]string, len(in.Values))
			for i, value := range in.Values {
				names[i] = value.String()
			}
			return names
		}
	}
	return known.names()
}

func readsLevels(q *query.Query) bool { return slices.Contains(q.Grains(), levelsGrain) }

// arrivalAt is the first arrival that is not before t.
func arrivalAt(t time.Time) uint64 { return uint64(max(t.Add(time.Microsecond-1).UnixMicro(), 0)) }

// pin is the first arrival that the source leaves out.
func (s *Source) pin() uint64 {
	if s.received.Before.IsZero() {
		return s.state.pin
	}
	return min(s.state.pin, arrivalAt(s.received.Before))
}

func (s *Source) owned() sqlast.Expr { return owned(s.project.ID, s.tenant) }

// arrived is the condition that a raw row is of this state.
func (s *Source) arrived() sqlast.Expr {
	if s.received.After.IsZero() {
		return arrivedBefore(s.pin())
	}
	return sqlast.And(arrivedBefore(s.pin()), sqlast.Not(arrivedBefore(arrivalAt(s.received.After))))
}
