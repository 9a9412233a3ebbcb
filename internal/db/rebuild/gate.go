package rebuild

import (
	"context"
	"fmt"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Gate is a database whose writes to a table can be held. A rebuild holds them
// while it copies the last rows and exchanges the tables, so that no reader ever
// misses a row and no mutation falls between the two.
//
// It also deletes from the old table that a rebuild has kept whatever is deleted
// from the new one, so that an erasure leaves nothing behind.
type Gate struct {
	clickhouse.DB
	tables sync.Map
}

// String is that of the database behind the gate.
func (g *Gate) String() string { return fmt.Sprint(g.DB) }

// tableLocks are held one after the other, so that inserts go on while a rebuild waits for a mutation.
type tableLocks struct{ changes, inserts *semaphore.Weighted }

const allShares = math.MaxInt32

func (g *Gate) locksOf(table string) tableLocks {
	found, known := g.tables.Load(table)
	if !known {
		found, _ = g.tables.LoadOrStore(table, tableLocks{semaphore.NewWeighted(allShares), semaphore.NewWeighted(allShares)})
	}
	return found.(tableLocks)
}

func within(ctx context.Context, lock *semaphore.Weighted, share int64, work func() error) error {
	if err := lock.Acquire(ctx, share); err != nil {
		return err
	}
	defer lock.Release(share)
	return work()
}

// holding runs work while nothing writes to the table. A nil Gate holds nothing.
func (g *Gate) holding(ctx context.Context, table string, work func() error) error {
	if g == nil {
		return work()
	}
	l := g.locksOf(table)
	return within(ctx, l.changes, allShares, func() error { return within(ctx, l.inserts, allShares, work) })
}

// Insert implements clickhouse.DB.
func (g *Gate) Insert(ctx context.Context, batch clickhouse.Batch) error {
	return within(ctx, g.locksOf(batch.Table).inserts, 1, func() error { return g.DB.Insert(ctx, batch) })
}

// Query implements clickhouse.DB. It is never held.
func (g *Gate) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (stats clickhouse.Stats, err error) {
	err = acrossExchange(func() (err error) {
		stats, err = g.DB.Query(ctx, s, each)
		return err
	})
	return stats, err
}

// acrossExchange repeats a statement that looked its table up just as that changed its name.
func acrossExchange(run func() error) error {
	if err := run(); !clickhouse.HasCode(err, clickhouse.TableExchanged) {
		return err
	}
	return run()
}

// Exec implements clickhouse.DB.
func (g *Gate) Exec(ctx context.Context, s clickhouse.Statement) error {
	target := sqlparse.TargetOf(s, "INSERT INTO", "ALTER TABLE", "DELETE FROM", "TRUNCATE TABLE", "UPDATE")
	table := target.Table
	if table == "" || target.Database != "" {
		return g.DB.Exec(ctx, s)
	}
	if target.Verb == "INSERT INTO" {
		return within(ctx, g.locksOf(table).inserts, 1, func() error {
			return acrossExchange(func() error { return g.DB.Exec(ctx, s) })
		})
	}
	return within(ctx, g.locksOf(table).changes, 1, func() error {
		// An UPDATE may be an erasure too, which blanks values.
		if mutation, _ := sqlparse.CutKeywords(target.Rest, "DELETE", "UPDATE"); mutation != "" || target.Verb == "DELETE FROM" {
			onOld := s
			onOld.SQL = target.Verb + " " + sqlparse.QuoteName(oldName(table)) + target.Rest
			if err := g.execIfKept(ctx, table, onOld); err != nil {
				return fmt.Errorf("erase from %s: %w", oldName(table), err)
			}
		}
		return g.DB.Exec(ctx, s)
	})
}

func (g *Gate) execIfKept(ctx context.Context, table string, s clickhouse.Statement) error {
	if uuid, err := (session{g.DB}).uuid(ctx, oldName(table)); err != nil || uuid == "" {
		return err
	}
	return g.DB.Exec(ctx, s)
}
