package cluster

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Insert implements clickhouse.DB. It is atomic only within a shard. Where that has replicas,
// rows of a failed insert can still appear, but under a lock not once its next holder has begun.
func (db *DB) Insert(ctx context.Context, batch clickhouse.Batch) error {
	key := keyOf(batch.Table)
	if key.column == "" || len(db.shards) == 1 {
		return db.insertOn(ctx, db.shards[db.slots[0]], batch)
	}
	at := slices.IndexFunc(batch.Columns, func(column clickhouse.Column) bool { return column.Name == key.column })
	if at < 0 {
		return fmt.Errorf("BUG: an insert into %s lacks the shard key %s", batch.Table, key.column)
	}
	keys, err := key.values(batch.Columns[at].Values)
	if err != nil {
		return err
	}
	rows := make([][]int, len(db.shards))
	for row, value := range keys {
		position := db.positionOf(value)
		rows[position] = append(rows[position], row)
	}
	return inParallel(db.shards, func(s *shard) error {
		if len(rows[s.position]) == 0 {
			return nil
		}
		return db.insertOn(ctx, s, pick(batch, rows[s.position]))
	})
}

func (db *DB) positionOf(key uint64) int { return db.slots[key%uint64(len(db.slots))] }

func (db *DB) insertOn(ctx context.Context, s *shard, batch clickhouse.Batch) error {
	return db.write(ctx, write{shard: s, table: batch.Table, isBatch: true,
		send: func(ctx context.Context, _ route, writer *replica) error { return writer.local.Insert(ctx, batch) }})
}

func pick(batch clickhouse.Batch, rows []int) clickhouse.Batch {
	batch.Columns = slices.Clone(batch.Columns)
	for i, column := range batch.Columns {
		all := reflect.ValueOf(column.Values)
		picked := reflect.MakeSlice(all.Type(), len(rows), len(rows))
		for to, from := range rows {
			picked.Index(to).Set(all.Index(from))
		}
		batch.Columns[i].Values = picked.Interface()
	}
	return batch
}
