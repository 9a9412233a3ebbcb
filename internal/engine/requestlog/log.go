// Package requestlog keeps a table of every read, build and shadow read. It
// tells an operator why a query was slow, and the warmers what is in demand.
//
// The log never holds a request up. Entries wait in memory for the next Flush,
// and are dropped, and counted, when too many are waiting.
package requestlog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	maxWaiting = 10_000
	// maxFieldBytes is well past the longest name that a column or a rollup can be made for.
	maxFieldBytes = 256
)

// Log is safe for concurrent use.
type Log struct {
	// Observe, unless nil, is shown every entry. It is set before the first.
	Observe func(Entry)

	db  clickhouse.DB
	now func() time.Time
	// writing is held through an insert, so that neither an erasure nor a report overtakes one.
	writing sync.Mutex

	mutex   sync.Mutex
	waiting []Entry
	dropped map[uint64]uint64 // by project
	erased  map[uint64]bool
	// redacted is when each project's entries last were, by the real clock.
	redacted map[uint64]time.Time
}

// New opens the log in a migrated database.
func New(db clickhouse.DB, now func() time.Time) *Log {
	return &Log{db: db, now: now, dropped: map[uint64]uint64{}, erased: map[uint64]bool{}, redacted: map[uint64]time.Time{}}
}

// Record adds an entry, at the present time.
func (l *Log) Record(entry Entry) {
	if l.Observe != nil {
		l.Observe(entry)
	}
	entry.time = l.now()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Since(l.redacted[entry.Project]) < entry.Elapsed {
		entry.Description = ""
	}
	switch {
	case l.erased[entry.Project]:
	case len(l.waiting) == maxWaiting:
		l.dropped[entry.Project]++
	default:
		l.waiting = append(l.waiting, entry)
	}
}

// Flush writes the waiting entries. If that fails, they are dropped.
func (l *Log) Flush(ctx context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mutex.Lock()
	entries := l.waiting
	l.waiting = nil
	l.mutex.Unlock()
	if len(entries) == 0 {
		return nil
	}
	// The entries are everyone's, so one caller's hanging up must not lose them.
	if err := l.db.Insert(context.WithoutCancel(ctx), batchOf(entries)); err != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		for _, entry := range entries {
			l.dropped[entry.Project]++
		}
		return fmt.Errorf("write the request log: %w", err)
	}
	return nil
}

// EraseProject deletes a project's entries, and takes no more for it.
func (l *Log) EraseProject(ctx context.Context, project uint64) error {
	l.writing.Lock()
	l.mutex.Lock()
	l.erased[project] = true
	l.waiting = slices.DeleteFunc(l.waiting, func(entry Entry) bool { return entry.Project == project })
	l.mutex.Unlock()
	l.writing.Unlock()

	err := l.db.Exec(ctx, clickhouse.Statement{
		SQL:      "ALTER TABLE requests DELETE WHERE project_id = {project:UInt64}",
		Params:   clickhouse.Params{"project": clickhouse.Uint(project)},
		Settings: clickhouse.Settings{"mutations_sync": "2"},
		Tag:      "requestlog/erase",
	})
	if err != nil {
		return fmt.Errorf("erase the request log: %w", err)
	}
	return nil
}
