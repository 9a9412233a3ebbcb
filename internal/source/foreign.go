package source

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/query"
)

// Foreign is a source over a table that others write to. It cannot be pinned: a
// scan finds the rows as they are when it runs, which is the source's state or a
// later one. That is fresh enough to answer with. To keep a result under the
// state's fingerprint, or to combine two scans of one row, ask Held afterwards.
type Foreign interface {
	Source
	// Watch readies the source to fingerprint some queries, which may take a scan.
	// Refresh keeps it ready.
	Watch(context.Context, Watch) (Watched, error)
	// Follows reports whether the window's rows have only been added to or merged
	// since an earlier state, and so cannot have gone and come back.
	Follows(earlier Source, window calendar.Window) bool
}

// Watch says what a Foreign source is to fingerprint.
type Watch struct {
	Queries      []*query.Query
	MaxStaleness time.Duration
	// Patient lets it take as long as it must. Otherwise it may decline as NotSurveyed.
	Patient bool
}

// Watched is a source whose Fingerprint serves the queries that it was asked to watch.
type Watched struct {
	Source
	// Declines has the tiers that cannot rely on the fingerprint.
	Declines map[Tier]Reason
	// Since is zero if the fingerprint is exact. Otherwise it misses the changes after this instant.
	Since time.Time
}

// Held reports whether the query's scans of a window, run between two states of a source, saw the first.
func Held(before, after Source, q *query.Query, window calendar.Window) bool {
	if foreign, ok := after.(Foreign); ok && !foreign.Follows(before, window) {
		return false
	}
	return after.Identity() == before.Identity() && after.Fingerprint(q)(window) == before.Fingerprint(q)(window)
}
