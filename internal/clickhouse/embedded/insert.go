package embedded

import (
	"context"
	"fmt"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// wholeBlock keeps the engine from cutting a batch up, which would let a failed
// or cancelled insert leave its first rows behind.
var wholeBlock = clickhouse.Settings{
	"async_insert":                "0",
	"max_insert_block_size":       "1000000000",
	"min_insert_block_size_rows":  "1000000000",
	"min_insert_block_size_bytes": "1000000000000",
}

// Insert implements clickhouse.DB.
func (db *DB) Insert(ctx context.Context, batch clickhouse.Batch) error {
	err := db.run(ctx, batch.Tag, wholeBlock, func(_ context.Context, settings clickhouse.Settings) error {
		block, err := newBlock(batch.Columns)
		if err != nil || block.Rows() == 0 {
			return err
		}
		conn, err := db.connect(settings)
		if err != nil {
			return err
		}
		defer conn.close()
		return conn.insert(insertSQL(batch), func(write func([]byte) bool) error { return encode(block, write) })
	})
	if err != nil {
		return fmt.Errorf("insert into %s: %w", batch.Table, err)
	}
	return nil
}

func insertSQL(batch clickhouse.Batch) string {
	names := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		names[i] = quote(column.Name, '`')
	}
	return "INSERT INTO " + quote(batch.Table, '`') + " (" + strings.Join(names, ", ") + ")"
}

// insert sends what produce writes. A write is false once the engine has given up.
func (c *connection) insert(sql string, produce func(write func([]byte) bool) error) error {
	stream := chdb.beginInsert(*c.handle, sql, len(sql), format, len(format))
	defer chdb.destroyInsert(stream)
	if err := parseError(chdb.insertError(stream)); err != nil {
		return err
	}
	if err := produce(func(data []byte) bool { return chdb.appendInsert(stream, data, len(data)) == 0 }); err != nil {
		chdb.cancelInsert(stream)
		return err
	}
	outcome := chdb.finishInsert(stream)
	defer chdb.destroyResult(outcome)
	return outcome.err()
}
