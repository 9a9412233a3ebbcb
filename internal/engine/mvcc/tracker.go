// Package mvcc knows what a table holds and what has changed in it. It numbers
// rows as they arrive, hands out snapshots with their fingerprints, and removes rows.
//
// Three things always hold:
//
//  1. A snapshot has every acknowledged commit, and no part of any other that is
//     under way. A scan under its Visible finds those rows, however much later it runs.
//  2. A removal takes effect at one instant. It is first recorded, which hides its
//     rows from new snapshots, and only then deleted, part by part, from the disk.
//  3. That deletion first waits a while for this process's older snapshots. One
//     that it overtakes all the same fails Since, and its read starts again.
//
// The database's only writer keeps all this in memory, and a reader runs no
// statement. Processes that share a database also keep a journal there, from which
// each catches up with the others at a cost that does not grow with the history.
//
// A Tracker does all that for one table. Versions has the same parts for rows that lie in many tables and can be replaced.
package mvcc

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// cachedCells bounds a tracker's cells in memory, at 40 bytes each.
const cachedCells = 2_000_000

// ErrOvertaken fails a read whose snapshot has lost rows to a removal, or was taken on another replica. On a new snapshot it may succeed.
var ErrOvertaken = errors.New("rows were removed while they were being read")

// Lane runs a step while no commit to the project's rows runs, in any process. An ingest.Writer is one.
type Lane interface {
	Exclusive(ctx context.Context, projectID uint64, step func(context.Context) error) error
}

// Tracker follows one table. A process has one for each. It is safe for concurrent use.
type Tracker struct {
	ownTables
	table *Table
	lane  Lane
	now   func() time.Time

	readers     readers
	generations atomic.Uint64

	// mutex guards the projects, and ties the cache to them.
	mutex    sync.Mutex
	projects map[uint64]*project
	cache    memo.Cache[uint64, *Contents]
}

// project is what is kept of one for as long as the process runs.
type project struct {
	id uint64
	// loading is held to read all the cells, and to change the rows meanwhile.
	loading *semaphore.Weighted
	// following is held to read the journal, and deleting to finish removals.
	following, deleting *semaphore.Weighted

	clock clock
	// underWay is the commit that has begun and is not in the contents, if any.
	underWay *commit
	// followed is an instant by which the contents had all that the journal did.
	followed time.Time
	// lastRemoval is the id of the latest removal, and lastDeleted of the latest that may have reached the disk.
	lastRemoval, lastDeleted uint64
}

// commit is an insert of the rows numbered from first on.
type commit struct {
	first uint64
	// own is false for another process's.
	own bool
	// after is the contents that it will leave. Of another process's, only the hours are known.
	after *Contents
}

// NewTracker makes a Tracker on a migrated database.
func NewTracker(db clickhouse.DB, table *Table, lane Lane, now func() time.Time) *Tracker {
	return &Tracker{ownTables: newOwnTables(db, table.Name), table: table, lane: lane, now: now, projects: map[uint64]*project{}, cache: otter.Must(&otter.Options[uint64, *Contents]{
		MaximumWeight: cachedCells,
		Weigher:       func(_ uint64, contents *Contents) uint32 { return uint32(min(contents.size(), cachedCells/2)) + 4 },
	})}
}

func (t *Tracker) project(id uint64) *project {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.projects[id] == nil {
		t.projects[id] = &project{id: id, loading: semaphore.NewWeighted(1), following: semaphore.NewWeighted(1), deleting: semaphore.NewWeighted(1)}
	}
	return t.projects[id]
}

// locked runs step with the project's contents, or nil if they are not in memory.
func (t *Tracker) locked(p *project, step func(*Contents)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	contents, _ := t.cache.GetIfPresent(p.id)
	step(contents)
}

func holding(ctx context.Context, lock *semaphore.Weighted, work func() error) error {
	if err := lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer lock.Release(1)
	return work()
}

// InMemory reports whether a project has been read or written lately, so that a snapshot of it costs little.
func (t *Tracker) InMemory(projectID uint64) bool {
	_, found := t.cache.GetIfPresent(projectID)
	return found
}

// Open is Latest for a user's read. Until ctx ends, a removal gives it some time to finish.
func (t *Tracker) Open(ctx context.Context, projectID uint64) (Snapshot, error) {
	context.AfterFunc(ctx, t.readers.enter(projectID))
	return t.Latest(ctx, projectID)
}

// Latest gives the project's rows as they are now. It does not wait for a commit under way.
func (t *Tracker) Latest(ctx context.Context, projectID uint64) (Snapshot, error) {
	snapshot, _, err := t.latest(ctx, t.project(projectID), false)
	return snapshot, err
}

// Settled is Latest once the queued commits have ended, so its AsOf is no earlier than the call, on any process.
func (t *Tracker) Settled(ctx context.Context, projectID uint64) (Snapshot, error) {
	settled := make(chan Snapshot, 1)
	err := t.lane.Exclusive(ctx, projectID, func(ctx context.Context) error {
		snapshot, err := t.InLane(ctx, projectID)
		settled <- snapshot
		return err
	})
	if err != nil {
		return Snapshot{}, err
	}
	return <-settled, nil
}

// IsSettled reports whether every row that arrived before an instant is sure to be in the snapshot.
// Another process can have numbered rows that it has yet to announce.
func (t *Tracker) IsSettled(snapshot Snapshot, before time.Time) bool {
	return before.UnixMicro() <= int64(snapshot.LastArrival) || t.db.Exclusive() && !before.After(snapshot.AsOf)
}

// InLane is Latest for a caller in the project's lane. It also has whatever a commit that failed has left.
func (t *Tracker) InLane(ctx context.Context, projectID uint64) (Snapshot, error) {
	snapshot, _, err := t.latest(ctx, t.project(projectID), true)
	return snapshot, err
}

// Since gives contents that have a cell for every row that a statement which has ended can have seen, even
// of a commit under way. It fails with ErrOvertaken unless those statements found all of the snapshot's rows.
func (t *Tracker) Since(ctx context.Context, snapshot Snapshot) (ahead *Contents, err error) {
	p := t.project(snapshot.projectID)
	_, ahead, err = t.latest(ctx, p, false)
	t.locked(p, func(*Contents) {
		if p.lastDeleted > snapshot.LastRemoval || ahead != nil && ahead.Failovers != snapshot.Failovers {
			err = ErrOvertaken
		}
	})
	return ahead, err
}

// Intact fails with ErrOvertaken if a part of a stream has lost rows. A long export does not fail for a removal that took nothing from it.
func (t *Tracker) Intact(ctx context.Context, snapshot Snapshot, stream string, window calendar.Window) error {
	if _, err := t.Since(ctx, snapshot); !errors.Is(err, ErrOvertaken) {
		return err
	}
	where := sqlast.And(snapshot.Visible(), inHours(snapshot.Streams[stream].Touching(window).Hours()))
	left, err := t.readCells(ctx, snapshot.projectID, where)
	if err == nil && left.Streams()[stream].Touching(window).Rows() != snapshot.Streams[stream].Touching(window).Rows() {
		return ErrOvertaken
	}
	return err
}

func (t *Tracker) latest(ctx context.Context, p *project, inLane bool) (snapshot Snapshot, ahead *Contents, err error) {
	for called := time.Now(); ; {
		if !t.db.Exclusive() {
			if err := holding(ctx, p.following, func() error { return t.follow(ctx, p, called, inLane) }); err != nil {
				return Snapshot{}, nil, err
			}
		}
		t.locked(p, func(contents *Contents) {
			if contents != nil && (t.db.Exclusive() || p.caughtUp(called, inLane)) {
				snapshot, ahead = t.snapshot(p, contents)
			}
		})
		if snapshot.Contents != nil {
			return snapshot, ahead, nil
		}
		if err := holding(ctx, p.loading, func() error { return t.load(ctx, p) }); err != nil {
			return Snapshot{}, nil, err
		}
	}
}

// snapshot dates the contents.
func (t *Tracker) snapshot(p *project, contents *Contents) (_ Snapshot, ahead *Contents) {
	now := t.now()
	p.clock.pass(contents.LastArrival)
	next := p.clock.reserve(now, 0)
	if p.underWay == nil {
		return Snapshot{contents, time.UnixMicro(int64(next))}, contents
	}
	asOf := time.UnixMicro(int64(p.underWay.first))
	if !p.underWay.own && now.Sub(asOf) > time.Minute {
		// Its process has probably died, and time must not stand still until the next commit.
		asOf = now
	}
	return Snapshot{contents, asOf}, p.underWay.after
}

// reserve takes so many arrivals, and gives the first. It runs in the lane, after InLane.
func (t *Tracker) reserve(p *project, count int) uint64 { return p.clock.reserve(t.now(), count) }

// clock numbers arrivals by the microsecond, so that those of a failed write are not
// given out again after a restart. It never goes back, even if the machine's time does.
type clock struct{ next uint64 }

func (c *clock) pass(arrival uint64) { c.next = max(c.next, arrival+1) }

func (c *clock) reserve(now time.Time, count int) (first uint64) {
	first = max(c.next, uint64(now.UnixMicro()))
	c.next = first + uint64(count)
	return first
}
