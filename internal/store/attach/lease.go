package attach

import (
	"context"
	"maps"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/attach/parts"
)

// lease stands in for the fingerprint of a table whose changes cannot be seen.
// Whatever is stored under it was read after since, so it may be served for as
// long after that as a request allows. Then the next request takes a new one.
type lease struct {
	since       time.Time
	fingerprint uint64
	// counted has the rows of covered by hour, if the table's parts cannot say.
	counted *mvcc.Totals
	covered calendar.Window
}

// leases holds a table's lease for each staleness that requests allow.
type leases struct {
	mutex sync.Mutex
	held  map[time.Duration]lease
	// policy is the row policy that they were taken under. No staleness shows rows that a new one hides.
	policy string
}

const maxLeases = 100

func (s *Source) takeLease(ctx context.Context, staleness time.Duration, window calendar.Window) (*lease, error) {
	taken := s.leases.current(staleness, s.snapshot.Policy)
	if s.snapshot.Opaque == "" || taken.counted != nil && taken.covered.Contains(window) {
		return &taken, nil
	}
	// The window may slide for as long as the lease lasts.
	taken.covered = taken.covered.Span(calendar.Window{From: window.From, To: window.To.Add(staleness)}).TouchedHours()
	var err error
	if taken.counted, err = parts.Count(ctx, s.store.db, s.table, taken.covered); err != nil {
		return nil, err
	}
	s.leases.mutex.Lock()
	defer s.leases.mutex.Unlock()
	if s.leases.held[staleness].fingerprint == taken.fingerprint {
		s.leases.held[staleness] = taken
	}
	return &taken, nil
}

func (l *leases) current(staleness time.Duration, policy string) lease {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if policy != l.policy {
		l.held, l.policy = nil, policy
	}
	maps.DeleteFunc(l.held, func(allowed time.Duration, held lease) bool { return time.Since(held.since) >= allowed })
	if held, found := l.held[staleness]; found {
		return held
	}
	if l.held == nil || len(l.held) >= maxLeases {
		l.held = map[time.Duration]lease{}
	}
	l.held[staleness] = lease{since: time.Now(), fingerprint: rand.Uint64()}
	return l.held[staleness]
}
