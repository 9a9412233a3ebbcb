package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
)

const backfillPoll = 100 * time.Millisecond

type size struct{ rows, bytes uint64 }

func (t *Tuner) tableSizes(ctx context.Context) (map[sqlast.Name]size, error) {
	const sql = "SELECT table, sum(rows), sum(bytes_on_disk) FROM system.parts WHERE database = currentDatabase() AND active GROUP BY table"
	sizes := map[sqlast.Name]size{}
	_, err := t.query(ctx, clickhouse.Statement{SQL: sql}, "size", func(row clickhouse.Row) error {
		var name string
		var of size
		err := row.Scan(&name, &of.rows, &of.bytes)
		sizes[sqlast.Name(name)] = of
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("size up the tables: %w", err)
	}
	return sizes, nil
}

// storage is what an addition takes.
type storage struct {
	size
	// missing counts the table's rows that it does not hold yet.
	missing uint64
}

// A compact part keeps its columns in one file and does not say how it divides,
// so its rows are counted at the rate of the others, or else at a byte each.
const columnStorageSQL = `
SELECT sumIf(part_rows, held) AS stored,
    toUInt64(stored * ifNotFinite(sum(bytes) / sumIf(part_rows, bytes > 0), 1)),
    sumIf(part_rows, NOT held)
FROM
(
    SELECT any(rows) AS part_rows, max(column = {column:String}) AS held, sumIf(column_bytes_on_disk, column = {column:String}) AS bytes
    FROM system.parts_columns
    WHERE database = currentDatabase() AND table = {table:String} AND active
    GROUP BY name
)`

func (t *Tuner) columnStorage(ctx context.Context, table, column sqlast.Name) (s storage, err error) {
	_, err = t.scan(ctx, clickhouse.Statement{SQL: columnStorageSQL, Params: clickhouse.Params{
		"table": clickhouse.String(string(table)), "column": clickhouse.String(string(column)),
	}}, "size", &s.rows, &s.bytes, &s.missing)
	return s, err
}

// measureSize fills in an addition's storage.
func (t *Tuner) measureSize(ctx context.Context, a *addition) (err error) {
	if a.kind == Column {
		a.storage, err = t.columnStorage(ctx, a.table, a.on.columns.Column(a.field))
		return err
	}
	listing, err := t.Rollups.List(ctx, a.on.rollups)
	if err != nil {
		return err
	}
	status, _ := listing.Find(a.field)
	key, err := t.columnStorage(ctx, a.table, rollup.DerivedColumn(a.field))
	a.storage = storage{size{status.Rows, status.Bytes + key.bytes}, listing.Rows - status.RowsCovered}
	return err
}

const backfillsSQL = `
SELECT count(), max(latest_fail_reason) FROM system.mutations
WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done AND position(command, 'MATERIALIZE ') > 0`

// awaitBackfill waits until no backfill of the addition's table runs, and measures its size.
func (t *Tuner) awaitBackfill(ctx context.Context, a *addition) error {
	for {
		var running uint64
		var failure string
		_, err := t.scan(ctx, clickhouse.Statement{SQL: backfillsSQL, Params: clickhouse.Params{"table": clickhouse.String(string(a.table))}},
			"backfill", &running, &failure)
		switch {
		case err != nil:
			return err
		case running == 0:
			return t.measureSize(ctx, a)
		case failure != "":
			return fmt.Errorf("a backfill failed, and the engine will try again: %s", failure)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(backfillPoll):
		}
	}
}
