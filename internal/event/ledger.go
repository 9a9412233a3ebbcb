package event

import (
	"context"
	"math"
	"sync"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/memo"
)

// cachedCells bounds the cells in memory, at 40 bytes each.
const cachedCells = 2_000_000

// ledger hands out each project's Cells, and never those of half a commit.
//
// The database's sole writer keeps them in memory and folds each commit in once
// it has succeeded. Readers then run no statement and wait for nothing: during a
// commit they get the state before it, whose LastArrival hides the new rows.
//
// Otherwise the cells are read from the table, behind a gate that is shut while
// a change could be seen in part.
type ledger struct {
	db    clickhouse.DB
	cache memo.Cache[uint64, *Cells]

	mutex    sync.Mutex
	accounts map[uint64]*account
}

// account is what is kept of a project for as long as the process runs.
type account struct {
	// A reader takes one unit of the gate, and a change all of them.
	gate *semaphore.Weighted
	// lastArrival is the latest one given out, or 0. Only the lane uses it.
	lastArrival uint64
}

const wholeGate = math.MaxInt32

func newLedger(db clickhouse.DB) *ledger {
	return &ledger{
		db:       db,
		accounts: map[uint64]*account{},
		cache: otter.Must(&otter.Options[uint64, *Cells]{
			MaximumWeight: cachedCells,
			Weigher:       func(_ uint64, cells *Cells) uint32 { return uint32(len(cells.All)) + 4 },
		}),
	}
}

func (l *ledger) account(projectID uint64) *account {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.accounts[projectID] == nil {
		l.accounts[projectID] = &account{gate: semaphore.NewWeighted(wholeGate)}
	}
	return l.accounts[projectID]
}

func (l *ledger) cells(ctx context.Context, projectID uint64) (*Cells, error) {
	if cells, cached := l.cache.GetIfPresent(projectID); cached {
		return cells, nil
	}
	gate := l.account(projectID).gate
	if err := gate.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer gate.Release(1)
	if cells, cached := l.cache.GetIfPresent(projectID); cached {
		return cells, nil
	}
	cells, err := readCells(ctx, l.db, projectID)
	if err == nil && l.db.Exclusive() {
		l.cache.Set(projectID, &Cells{All: cells.All, LastArrival: cells.LastArrival})
	}
	return cells, err
}

// add runs insert, which stores rows, from the project's lane.
func (l *ledger) add(ctx context.Context, projectID uint64, rows []*row, insert func() error) error {
	return l.behindGate(ctx, projectID, func() error {
		if err := insert(); err != nil {
			// Any part of the rows may be there, and only the table knows which.
			l.cache.Invalidate(projectID)
			return err
		}
		if before, cached := l.cache.GetIfPresent(projectID); cached {
			l.cache.Set(projectID, before.with(rows))
		}
		return nil
	})
}

// remove runs erase, and forgets the cells. Readers wait for it, as no arrival
// can pin a state whose rows are going.
func (l *ledger) remove(ctx context.Context, projectID uint64, erase func() error) error {
	return l.behindGate(ctx, projectID, func() error {
		l.cache.Invalidate(projectID)
		return erase()
	})
}

func (l *ledger) behindGate(ctx context.Context, projectID uint64, change func() error) error {
	gate := l.account(projectID).gate
	if err := gate.Acquire(ctx, wholeGate); err != nil {
		return err
	}
	defer gate.Release(wholeGate)
	return change()
}
