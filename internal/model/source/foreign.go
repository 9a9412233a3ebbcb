package source

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/model/query"
)

// Foreign is a source over a table that others write to. It cannot be pinned: a
// scan finds the rows as they are when it runs, which is the source's state or a
// later one. That is fresh enough to answer with, but a result is kept under the
// state's fingerprint only if Since shows no change.
type Foreign interface {
	Source
	// Watch readies the source to fingerprint some queries, which may take a scan.
	// Its Opener keeps it ready.
	Watch(context.Context, Watch) (Watched, error)
	// Explain words a failure of a scan that the table's owner can mend, and gives any other as it is.
	Explain(error) error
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
	// Behind is zero unless even a scan may miss the writes after this instant, as that of a lagging replica does.
	Behind time.Time
}
