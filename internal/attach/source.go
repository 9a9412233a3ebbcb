package attach

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Source is one state of an attached table.
type Source struct {
	store   *Store
	project project.Project
	table   *table
	ledger  *ledger
	state   *state
	leases  *leases
	// extent is worked out when it is first asked for.
	extent func() calendar.Window

	// watch is what the source is ready to fingerprint.
	watch source.Watch
	// lease, unless nil, stands in for a fingerprint.
	lease *lease
}

var _ source.Foreign = (*Source)(nil)

func (s *Source) setState(ctx context.Context, present *state) {
	s.state = present
	s.extent = sync.OnceValue(func() (extent calendar.Window) {
		if present.opaque != "" {
			counted, err := s.table.count(ctx, s.store.db, calendar.Always)
			if err != nil {
				// The scan that follows will report it.
				return calendar.Always
			}
			return counted.extent()
		}
		for _, p := range present.parts {
			extent = hull(extent, p.digest(census).extent())
		}
		return extent
	})
}

// Project implements source.Source.
func (s *Source) Project() uint64 { return s.project.ID }

// AsOf implements source.Source.
func (s *Source) AsOf() time.Time { return s.state.asOf }

// Identity implements source.Source. Which table bears the name is no part of it, as the fingerprint is of the rows.
func (s *Source) Identity() string {
	return fmt.Sprintf("attached %s epoch=%d time=%s %s", s.table.attachment.ID, s.project.Epoch, s.Definition(query.Time), s.table.versioning)
}

// Definition implements source.Source.
func (s *Source) Definition(of query.Field) string {
	found := s.table.fieldOf(of)
	return sqlast.Identity(found.value) + " of " + found.column.declared
}

// Tiers implements source.Source.
func (*Source) Tiers() []source.Tier {
	return []source.Tier{source.Cache, source.Precompute, source.Rollup, source.Raw}
}

// Extent implements source.Source.
func (s *Source) Extent() calendar.Window {
	if s.lease != nil && s.state.opaque != "" {
		return s.lease.counted.extent()
	}
	return s.extent()
}

// Rows implements source.Source. It counts every version of a row, in the hours that the window touches.
func (s *Source) Rows(window calendar.Window) uint64 {
	switch {
	case s.state.opaque == "":
		total, _ := s.state.total(census, window)
		return total.rows
	case s.lease != nil:
		return s.lease.counted.total(touchedBy(window)).rows
	default:
		return math.MaxInt64
	}
}

// Fingerprint implements source.Source. What it cannot know, it gives a number that matches no other.
func (s *Source) Fingerprint(q *query.Query) func(calendar.Window) uint64 {
	content := s.table.content(q)
	return func(window calendar.Window) uint64 {
		if s.lease != nil {
			return s.lease.fingerprint
		}
		if s.state.opaque == "" {
			if total, known := s.state.total(content, s.table.bearingOn(window)); known {
				return total.sum + total.rows
			}
		}
		return rand.Uint64()
	}
}

// versionsMove reports whether a new version of a row can replace one at any other time.
func (t *table) versionsMove() bool { return t.merging && t.clock.reach == anyDistance }

// bearingOn is the window in which a write can change the given one's rows.
func (t *table) bearingOn(window calendar.Window) calendar.Window {
	switch reach := t.clock.reach; {
	case !t.merging:
		return window
	case reach == anyDistance:
		return calendar.Always
	default:
		return calendar.Window{From: window.From.Add(-reach), To: window.To.Add(reach)}
	}
}

// Precomputes implements source.Source. Watch says where the table's changes cannot be followed.
func (*Source) Precomputes(*query.Query) (bool, source.Reason) { return true, "" }

// Since implements source.Source. Equal fingerprints are not enough: the rows must only have been
// added to or merged, or else they may have gone and come back.
func (s *Source) Since(ctx context.Context) (source.Changes, error) {
	present, err := s.reopen(ctx)
	return func(q *query.Query, window calendar.Window) bool {
		follows := present.ledger == s.ledger &&
			(present.lease != nil || present.state.opaque == "" && present.state.descendsFrom(s.state, present.table.bearingOn(window)))
		return !follows || source.Differences(s, present)(q, window)
	}, err
}

// Watch implements source.Foreign.
func (s *Source) Watch(ctx context.Context, watch source.Watch) (source.Watched, error) {
	watched := *s
	watch.MaxStaleness = max(watch.MaxStaleness, s.watch.MaxStaleness)
	watched.watch, watched.lease = watch, nil
	wanted, blind := need{patient: watch.Patient}, s.state.opaque
	for _, q := range watch.Queries {
		wanted.window = hull(wanted.window, q.Window)
		if content := s.table.content(q); content.key != census.key && !slices.ContainsFunc(wanted.tallies, func(of tally) bool { return of.key == content.key }) {
			wanted.tallies = append(wanted.tallies, content)
		}
		if blind == "" && slices.ContainsFunc(fieldsOf(q), func(of query.Field) bool { return s.table.fieldOf(of).column.alias }) {
			blind = source.ComputedOnRead
		}
	}
	declining := func(reason source.Reason, tiers ...source.Tier) (source.Watched, error) {
		declines := map[source.Tier]source.Reason{}
		for _, tier := range tiers {
			declines[tier] = reason
		}
		return source.Watched{Source: &watched, Declines: declines}, nil
	}

	switch versionsMove := s.table.versionsMove(); {
	case (blind != "" || versionsMove) && watch.MaxStaleness > 0:
		var err error
		if watched.lease, err = s.takeLease(ctx, watch.MaxStaleness, wanted.window); err != nil {
			return source.Watched{}, err
		}
		return source.Watched{Source: &watched, Since: watched.lease.since}, nil
	case blind != "":
		return declining(blind, source.Cache, source.Precompute)
	case versionsMove:
		return declining(source.VersionsMove, source.Precompute)
	}

	s.ledger.want(wanted.tallies)
	present, met, err := s.ledger.ready(ctx, s.table, s.state, wanted)
	if errors.Is(err, errRedefined) {
		return declining(source.DataChanged, source.Cache, source.Precompute)
	} else if err != nil {
		return source.Watched{}, err
	}
	if present != s.state {
		watched.setState(ctx, present)
	}
	switch {
	case present.opaque != "":
		return declining(present.opaque, source.Cache, source.Precompute)
	case !met:
		return declining(source.NotSurveyed, source.Cache, source.Precompute)
	default:
		return source.Watched{Source: &watched}, nil
	}
}

// Opener implements source.Source.
func (s *Source) Opener() source.Opener {
	earlier := &Source{store: s.store, project: s.project, table: s.table, watch: s.watch}
	return func(ctx context.Context) (source.Source, error) { return earlier.reopen(ctx) }
}

func (s *Source) reopen(ctx context.Context) (*Source, error) {
	owner, err := s.store.projects.Live(s.project.ID)
	if err != nil {
		return nil, err
	}
	attachment, err := s.store.registry.find(ctx, owner.ID, s.table.attachment.Name)
	if err != nil {
		return nil, err
	}
	present, err := s.store.follow(ctx, owner, attachment, need{})
	if err != nil {
		return nil, err
	}
	if len(s.watch.Queries) == 0 {
		return present, nil
	}
	for _, q := range s.watch.Queries {
		for _, of := range fieldsOf(q) {
			if present.table.fieldOf(of).Field.Field != of {
				return nil, refuse("column %q of %s changed while it was being read", s.table.fieldOf(of).column.name, s.table)
			}
		}
	}
	watched, err := present.Watch(ctx, s.watch)
	if err != nil {
		return nil, err
	}
	return watched.Source.(*Source), nil
}
