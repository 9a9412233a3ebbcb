package embedded

import (
	"context"
	"fmt"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Insert implements clickhouse.DB. Once begun it is not cancelled, but runs to
// its end, which is soon. Killed while it commits, it could fail and yet have
// stored some of its partitions.
func (db *DB) Insert(ctx context.Context, batch clickhouse.Batch) error {
	if err := db.insert(ctx, batch); err != nil {
		return fmt.Errorf("insert into %s: %w", batch.Table, err)
	}
	return nil
}

func (db *DB) insert(ctx context.Context, batch clickhouse.Batch) error {
	if err := db.inFlight.Begin(ctx); err != nil {
		return err
	}
	defer db.inFlight.End()
	block, err := newBlock(batch.Columns)
	if err != nil || block.Rows() == 0 {
		return err
	}
	conn, err := db.connect(tagged(clickhouse.WholeBlock(), batch.Tag))
	if err != nil {
		return err
	}
	defer conn.close()

	sql := insertSQL(batch)
	stream := chdb.beginInsert(*conn.handle, sql, len(sql), format, len(format))
	defer chdb.destroyInsert(stream)
	if err := parseError(chdb.insertError(stream)); err != nil {
		return err
	}
	// If the engine refuses data, finishing tells why.
	err = encode(block, func(data []byte) bool { return chdb.appendInsert(stream, data, len(data)) == 0 })
	if err != nil {
		chdb.cancelInsert(stream)
		return err
	}
	outcome := chdb.finishInsert(stream)
	defer chdb.destroyResult(outcome)
	return outcome.err()
}

func insertSQL(batch clickhouse.Batch) string {
	names := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		names[i] = sqlparse.QuoteName(column.Name)
	}
	return "INSERT INTO " + sqlparse.QuoteName(batch.Table) + " (" + strings.Join(names, ", ") + ")"
}
