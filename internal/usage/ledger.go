package usage

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/memo"
)

const (
	// cachedCells bounds the cells in memory, at 32 bytes each.
	cachedCells = 2_000_000
	wholeGate   = math.MaxInt32
)

// state is the records of a project that arrived before pin.
type state struct {
	*cells
	pin uint64
	// removals counts the times that this process has removed records of the project.
	removals uint64
}

// ledger numbers records as they arrive, and hands out states. Two things always hold:
//
//  1. Once a state is out, no record gets an arrival below its pin, and every
//     record that has one is stored. So "received before the pin" names the same
//     records for ever, which is what lets a report be run again.
//  2. From before an insert begins, ahead gives cells that count its rows. A
//     projection cannot apply a pin, so this is how a read learns whether one may
//     have shown it too much.
//
// The database's sole writer keeps the cells in memory, and a reader waits for
// nothing: during a commit it gets the state before it. Otherwise the cells are
// read from the table, behind a gate that each commit shuts.
type ledger struct {
	db    clickhouse.DB
	now   func() time.Time
	cache memo.Cache[uint64, *cells]

	// mutex guards the accounts, and ties the cache to them.
	mutex    sync.Mutex
	accounts map[uint64]*account
}

type account struct {
	// A reader takes one unit of the gate, and a change all of them.
	gate *semaphore.Weighted
	// clock is the least arrival that may yet be given out.
	clock    uint64
	removals uint64
	// During a commit, first is its first arrival, and after is the cells that it
	// will leave, if the cells are in memory. Otherwise they are zero.
	first uint64
	after *cells
}

func newLedger(db clickhouse.DB, now func() time.Time) *ledger {
	return &ledger{db: db, now: now, accounts: map[uint64]*account{}, cache: otter.Must(&otter.Options[uint64, *cells]{
		MaximumWeight: cachedCells,
		Weigher:       func(_ uint64, c *cells) uint32 { return uint32(c.size()) + 4 },
	})}
}

// locked runs step on the project's account, with its cells if they are in memory.
func (l *ledger) locked(projectID uint64, step func(*account, *cells)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.accounts[projectID] == nil {
		l.accounts[projectID] = &account{gate: semaphore.NewWeighted(wholeGate)}
	}
	cached, _ := l.cache.GetIfPresent(projectID)
	step(l.accounts[projectID], cached)
}

func (l *ledger) enter(ctx context.Context, projectID uint64, units int64) (leave func(), err error) {
	var gate *semaphore.Weighted
	l.locked(projectID, func(a *account, _ *cells) { gate = a.gate })
	return func() { gate.Release(units) }, gate.Acquire(ctx, units)
}

// pinned pins the cells. The clock never goes back, even if the machine's does.
func (a *account) pinned(c *cells, now time.Time) state {
	if a.first != 0 {
		return state{c, a.first, a.removals}
	}
	a.clock = max(a.clock, c.lastArrival+1, uint64(now.UnixMicro()))
	return state{c, a.clock, a.removals}
}

// present holds every acknowledged record, and no part of a commit under way.
func (l *ledger) present(ctx context.Context, projectID uint64) (present state, err error) {
	l.locked(projectID, func(a *account, cached *cells) {
		if cached != nil {
			present = a.pinned(cached, l.now())
		}
	})
	if present.cells != nil {
		return present, nil
	}
	return l.settled(ctx, projectID)
}

// settled waits out any commit under way, so its pin is no earlier than the call.
func (l *ledger) settled(ctx context.Context, projectID uint64) (settled state, err error) {
	leave, err := l.enter(ctx, projectID, 1)
	if err != nil {
		return state{}, err
	}
	defer leave()
	current, cached := l.cache.GetIfPresent(projectID)
	if !cached {
		if current, err = l.load(ctx, projectID); err != nil {
			return state{}, err
		}
	}
	l.locked(projectID, func(a *account, _ *cells) { settled = a.pinned(current, l.now()) })
	return settled, nil
}

// A removal that a crash interrupted goes on in the engine, with nobody left to say when it ends.
const removingSQL = `
SELECT count() > 0
FROM system.mutations
WHERE database = currentDatabase() AND table = 'usage' AND NOT is_done AND command LIKE '%DELETE WHERE%'`

func (l *ledger) load(ctx context.Context, projectID uint64) (*cells, error) {
	if !l.db.Exclusive() {
		return readCells(ctx, l.db, projectID)
	}
	var removing uint8
	statement := clickhouse.Statement{SQL: removingSQL, Tag: "usage.cells"}
	if _, err := l.db.Query(ctx, statement, func(result clickhouse.Row) error { return result.Scan(&removing) }); err != nil {
		return nil, err
	}
	read, err := readCells(ctx, l.db, projectID)
	if err == nil && removing == 0 {
		l.cache.Set(projectID, read)
	}
	return read, err
}

// ahead counts every record that a statement which has ended can have seen.
func (l *ledger) ahead(ctx context.Context, projectID uint64) (ahead *cells, err error) {
	l.locked(projectID, func(a *account, cached *cells) {
		if ahead = cached; a.after != nil {
			ahead = a.after
		}
	})
	if ahead != nil {
		return ahead, nil
	}
	settled, err := l.settled(ctx, projectID)
	return settled.cells, err
}

// add numbers rows and has insert store them. It runs in the project's lane, after present.
func (l *ledger) add(ctx context.Context, projectID uint64, rows []row, insert func() error) error {
	leave, err := l.enter(ctx, projectID, wholeGate)
	if err != nil {
		return err
	}
	defer leave()
	var before, after *cells
	var first uint64
	l.locked(projectID, func(a *account, cached *cells) {
		before, first = cached, max(a.clock, uint64(l.now().UnixMicro()))
		a.first, a.clock = first, first+uint64(len(rows))
	})
	for i := range rows {
		rows[i].arrival = first + uint64(i)
	}
	if before != nil {
		after = before.with(rows)
		l.locked(projectID, func(a *account, _ *cells) { a.after = after })
	}

	err = insert()
	l.locked(projectID, func(a *account, _ *cells) {
		a.first, a.after = 0, nil
		if err == nil && after != nil {
			l.cache.Set(projectID, after)
		} else {
			// Any part of the rows may be there, and only the table knows which.
			l.cache.Invalidate(projectID)
		}
	})
	return err
}

// removed retires the project's cells, once a removal has ended in any way.
func (l *ledger) removed(projectID uint64) {
	leave, _ := l.enter(context.Background(), projectID, wholeGate) // Only a context can fail it.
	defer leave()
	l.locked(projectID, func(a *account, _ *cells) {
		a.removals++
		l.cache.Invalidate(projectID)
	})
}
