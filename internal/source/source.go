// Package source is the contract between the ladder and the tables that it reads.
package source

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/query"
)

// Source is one project's rows of one table, in one state: it holds every write
// that was acknowledged before it was made, and all its scans see the same rows,
// unless it is Foreign.
// It is safe for concurrent use.
type Source interface {
	// Project is the id of the project whose rows these are.
	Project() uint64
	// AsOf is an instant before which every acknowledged write is in this state.
	AsOf() time.Time
	// Identity tells this source from the project's others. It changes with the
	// project's epoch, and with anything else that changes what the rows mean.
	Identity() string
	// Definition says what a field means, in words that change when that does.
	Definition(query.Field) string
	// Tiers lists the tiers that apply, cheapest first. The last is the
	// reference, which never declines.
	Tiers() []Tier
	// Extent is a window that holds all the rows.
	Extent() calendar.Window
	// Rows is at least the number of rows in the window, and 0 only if there are none.
	Rows(calendar.Window) uint64
	// Fingerprint gives, for any window, a number that changes whenever the query's answer over it could.
	Fingerprint(*query.Query) func(calendar.Window) uint64
	// Plan says how a tier reads the rows, or fails with *Declined.
	Plan(context.Context, Request) (Plan, error)
	// Intact fails with mvcc.ErrOvertaken if a scan that has ended may have missed rows that were removed meanwhile.
	Intact(context.Context) error
	// Refresh gives the same source in its present state.
	Refresh(context.Context) (Source, error)
}

// Pinned is a source whose scans leave out every write that came after it was
// made, however much later they run. Only removing rows can change what they find.
type Pinned interface {
	Source
	Pinned()
}

// Request asks a source for a query's rows in part of its window.
type Request struct {
	Tier  Tier
	Query *query.Query
	// Windows are in order and do not touch. There may be none.
	Windows []calendar.Window
	// Forced means that the tier must serve if it can, whatever it costs.
	Forced bool
	// Edges means that buckets serve the rest, so the windows may be too small to be worth a probe.
	Edges bool
	// AsksHeld says that the caller will ask the plan's Held, so the source may stake more on it.
	AsksHeld bool
	// Trace runs any statement that planning needs.
	Trace *Trace
}

// Plan is the scans that read a request's windows, one or more for each grain.
type Plan struct {
	Tier     Tier
	Scans    []pancake.Scan
	Segments []Segment
	// Held, unless nil, is asked once the scans have run whether they saw the
	// source's state and no more. If they may not have, the source plans again.
	Held func(context.Context) (bool, error)
}

// Segment is a piece of a window, and the tier that reads it.
type Segment struct {
	calendar.Window
	Tier Tier `json:"tier"`
}

// Segments labels windows with a tier.
func Segments(tier Tier, windows []calendar.Window) []Segment {
	segments := make([]Segment, len(windows))
	for i, window := range windows {
		segments[i] = Segment{window, tier}
	}
	return segments
}

// Cheapest plans with the first tier that scans and does not decline. It also
// says why those before it did. The reference cannot be switched off.
func Cheapest(ctx context.Context, src Source, request Request, off []Tier) (Plan, []Declined, error) {
	var skipped []Declined
	tiers := slices.DeleteFunc(slices.Clone(src.Tiers()), func(tier Tier) bool { return tier == Cache || tier == Precompute })
	for i, tier := range tiers {
		if i < len(tiers)-1 && slices.Contains(off, tier) {
			skipped = append(skipped, Declined{tier, Disabled})
			continue
		}
		request.Tier = tier
		plan, err := src.Plan(ctx, request)
		declined, ok := errors.AsType[*Declined](err)
		if !ok {
			return plan, skipped, err
		}
		skipped = append(skipped, *declined)
	}
	return Plan{}, skipped, errors.New("BUG: the reference tier declined")
}
