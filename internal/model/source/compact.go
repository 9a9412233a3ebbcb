package source

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Compacted is a source that keeps a second, narrower copy of its rows for the compact tier.
type Compacted interface {
	Source
	// Lacks reports whether Compact has anything to do.
	Lacks(context.Context, Compaction) (bool, error)
	// Compact takes one step, of a few seconds at most, and gives the windows that it built.
	// With none left to build, it drops the rows that are of no more use.
	Compact(context.Context, Compaction) ([]calendar.Window, error)
	// BusyFrom is the start of the first recent hour that changes too fast for a query's buckets to be worth building, if any.
	BusyFrom(*query.Query) (time.Time, bool)
}

// Compaction says which compact rows to build.
type Compaction struct {
	// Window has the days to look at.
	Window  calendar.Window
	Urgency Urgency
	// Built are the windows of the earlier steps. They are not built again, however fast they change.
	Built []calendar.Window
}

// Urgency says how far compact rows may lag behind hours that are still changing.
type Urgency int

// The urgencies.
const (
	// Routine builds what has stopped changing, and what lags far behind.
	Routine Urgency = iota
	// Viewed builds only what is still changing, and lets it lag less, as someone is reading it.
	Viewed
	// Requested builds everything, at any size.
	Requested
	// Unwanted builds nothing and keeps nothing, as the tier is switched off.
	Unwanted
)
