// Package cluster spreads Griddle's tables over the shards and replicas of a
// ClickHouse cluster, behind the same interface as one server.
//
// Every host has two databases. NAME_local holds its rows. NAME holds a
// Distributed table of the same name over each, so the SQL that reads is the same
// as anywhere else. The rest goes to the hosts themselves, not through ON CLUSTER,
// and no row passes through a Distributed table on its way to a replicated one:
//
//   - An insert is cut up here, and each shard's piece has that shard's own answer.
//   - A change of a table is made on every shard before its Distributed table shows it.
//     Griddle's changes are all safe to repeat, so one that a failure cut short is sent again.
//
// Where a shard has replicas, four things always hold:
//
//  1. A write is acknowledged once a majority has it, and so has every replica that is not evicted (confirm.go).
//  2. A read takes one replica of each shard that is not evicted, and no other (view.go, route.go).
//  3. A lock lies on a majority. Its holder starts once every write of the holders
//     before it has either met rule 1 or can no longer land (lock.go, intents.go).
//  4. An eviction ends only when the replica has caught up (repair.go).
//
// ClickHouse's own select_sequential_consistency needs the quorum inserts of a table to
// run one at a time, knows nothing of mutations, and fails a read on a replica that lags.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// DB is a database on a cluster.
type DB struct {
	dsn, name, database string
	location            string
	shards              []*shard
	// slots has each shard's position as often as its weight says, as in a Distributed table.
	slots []int
	// home is the shard of the DSN's host. One of its replicas runs every read.
	home *shard

	inFlight   *clickhouse.InFlight
	background sync.WaitGroup

	// mutex guards the rest, and what the shards and replicas have of their state.
	mutex sync.Mutex
	// changed is closed and replaced whenever that state changes.
	changed   chan struct{}
	lastRoute []*replica
	failovers uint64
}

var _ clickhouse.DB = (*DB)(nil)

type shard struct {
	position int
	number   uint32
	replicas []*replica
	// recorded has the instant at which each eviction was first seen on a majority.
	recorded map[string]time.Time
}

func (s *shard) replicated() bool { return len(s.replicas) > 1 }

func (s *shard) majority() int { return len(s.replicas)/2 + 1 }

func (db *DB) replicated() bool { return slices.ContainsFunc(db.shards, (*shard).replicated) }

func (db *DB) localName() string { return db.database + "_local" }

// String names the hosts of the DSN, the database and the cluster.
func (db *DB) String() string { return fmt.Sprintf("%s on the cluster %s", db.location, db.name) }

// Exclusive is false: other servers may write to the same database.
func (db *DB) Exclusive() bool { return false }

// Query implements clickhouse.DB. A read that loses its replica before the first row moves to another.
func (db *DB) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (stats clickhouse.Stats, err error) {
	show, _ := sqlparse.CutKeywords(s.SQL, "SHOW CREATE TABLE")
	begun := false
	deliver := func(row clickhouse.Row) error {
		begun = true
		return each(row)
	}
	err = db.rerouting(ctx, func(via route) (repeatable bool, err error) {
		on, statement := via.coordinator.front, db.pinned(via, db.overShards(s))
		if show != "" {
			on, statement = via.replicas[0].local, s
		}
		err = db.whileAnswering(ctx, via.replicas, func(ctx context.Context) (err error) {
			stats, err = on.Query(ctx, statement, deliver)
			return err
		})
		stats.Failovers = via.failovers
		return !begun, strayed(err)
	})
	return stats, err
}

// Close implements clickhouse.DB.
func (db *DB) Close() error {
	db.inFlight.Close()
	db.background.Wait()
	var failures []error
	for _, r := range db.hosts() {
		failures = append(failures, closeAll(r.front, r.local))
	}
	return errors.Join(failures...)
}

func closeAll(opened ...*remote.DB) (err error) {
	for _, db := range opened {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}

func (db *DB) hosts() (all []*replica) {
	for _, s := range db.shards {
		all = slices.Concat(all, s.replicas)
	}
	return all
}

// inParallel waits for all, even after one has failed.
func inParallel[T any](items []T, work func(T) error) error {
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}

// pause waits so long, unless the context ends first.
func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
