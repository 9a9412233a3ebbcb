package cluster

import (
	"context"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

const (
	// evictionsTable is replicated within its shard. A stage only rises, so any process may write a row without a lock.
	evictionsTable = "evictions"

	createEvictionsSQL = `
CREATE TABLE IF NOT EXISTS evictions (id String, replica String, stage UInt32, since DateTime('UTC') DEFAULT now())
ENGINE = ReplacingMergeTree(stage)
ORDER BY id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_compressed_bytes_to_fsync_after_fetch = 1`
)

// eviction says that a replica may lack an acknowledged write.
type eviction struct {
	id, replica string
	stage       stage
}

type stage uint32

const (
	// out means that nobody reads the replica, and no write waits for it.
	out stage = iota + 1
	// rejoining means that writes wait for it again, while it fetches what it missed.
	rejoining
	// over means that it has done so.
	over
)

// record writes evictions at a stage through one replica, and returns once a majority has them.
func (db *DB) record(ctx context.Context, through *replica, evictions []eviction, reached stage) error {
	batch := clickhouse.Batch{Table: evictionsTable, Tag: "cluster.evict", Columns: []clickhouse.Column{
		clickhouse.ColumnOf("id", "String", evictions, func(e *eviction) string { return e.id }),
		clickhouse.ColumnOf("replica", "String", evictions, func(e *eviction) string { return e.replica }),
		clickhouse.ColumnOf("stage", "UInt32", evictions, func(*eviction) uint32 { return uint32(reached) }),
	}}
	return db.on(remote.Unfenced(ctx), through, func(ctx context.Context) error { return through.local.Insert(ctx, batch) })
}
