package mvcc

import (
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Forever is longer than any process runs, and short enough to be added to a time.
const Forever = 100 * 365 * 24 * time.Hour

// MaxAge is how long a copy of something that was read from the database may be used. On a
// server another process can change it, so that is onServer, which may be 0. Nobody else
// writes to the embedded engine, so there it is Forever.
func MaxAge(db clickhouse.DB, onServer time.Duration) time.Duration {
	if db.Exclusive() {
		return Forever
	}
	return onServer
}

// Stale reports whether a copy that was read at an instant is past its MaxAge. One that was never read always is.
func Stale(db clickhouse.DB, readAt time.Time, onServer time.Duration) bool {
	return time.Since(readAt) >= MaxAge(db, onServer)
}
