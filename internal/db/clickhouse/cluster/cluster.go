// Package cluster spreads Griddle's tables over the shards of a ClickHouse
// cluster, behind the same interface as one server.
//
// Every host has two databases. NAME_local holds its rows. NAME holds a
// Distributed table of the same name over each, so the SQL that reads is the same
// as anywhere else. The rest goes to the hosts themselves, not through ON CLUSTER
// or a Distributed insert:
//
//   - An insert is cut up here, and each shard's piece has that shard's own answer.
//   - A change of a table is made on every shard before its Distributed table shows it.
//     Griddle's changes are all safe to repeat, so one that a failure cut short is sent again.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// DB is a database on a cluster.
type DB struct {
	// DB is the DSN's host, which runs every read.
	*remote.DB
	name   string
	shards []*shard
	// slots has each shard's position as often as its weight says, as in a Distributed table.
	slots []int
}

var _ clickhouse.DB = (*DB)(nil)

type shard struct {
	number, weight uint32
	replicas       []host
}

// host is one server, in each of its two databases.
type host struct {
	address      string
	front, local *remote.DB
}

// writer takes the shard's inserts and changes, which replication brings to the others.
func (s *shard) writer() *remote.DB { return s.replicas[0].local }

func (db *DB) localName() string { return db.Database() + "_local" }

// String names the hosts of the DSN, the database and the cluster.
func (db *DB) String() string { return fmt.Sprintf("%s on the cluster %s", db.DB, db.name) }

// Query implements clickhouse.DB.
func (db *DB) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if show, _ := sqlparse.CutKeywords(s.SQL, "SHOW CREATE TABLE"); show != "" {
		return db.shards[0].writer().Query(ctx, s, each)
	}
	return db.DB.Query(ctx, db.overShards(s), each)
}

// Locked implements clickhouse.DB. The first shard keeps the locks, whichever host the DSN names.
func (db *DB) Locked(ctx context.Context, name string, work func(context.Context) error) error {
	return db.shards[0].writer().Locked(ctx, name, func(held context.Context) error {
		if err := inParallel(db.shards[1:], func(s *shard) error { return s.writer().AwaitInserts(held) }); err != nil {
			return err
		}
		return work(held)
	})
}

// Close implements clickhouse.DB.
func (db *DB) Close() error {
	failures := []error{db.DB.Close()}
	for _, h := range db.hosts() {
		for _, opened := range []*remote.DB{h.front, h.local} {
			if opened != nil {
				failures = append(failures, opened.Close())
			}
		}
	}
	return errors.Join(failures...)
}

func (db *DB) hosts() (all []host) {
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
