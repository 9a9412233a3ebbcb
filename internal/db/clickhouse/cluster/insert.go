package cluster

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Insert implements clickhouse.DB. It is atomic only within a shard.
func (db *DB) Insert(ctx context.Context, batch clickhouse.Batch) error {
	key := keyOf(batch.Table)
	if key.column == "" {
		return db.shards[db.slots[0]].writer().Insert(ctx, batch)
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
		position := db.slots[value%uint64(len(db.slots))]
		rows[position] = append(rows[position], row)
	}
	var group errgroup.Group
	for position, s := range db.shards {
		group.Go(func() error { return s.writer().Insert(ctx, pick(batch, rows[position])) })
	}
	return group.Wait()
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
