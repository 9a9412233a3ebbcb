package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"strings"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	// insertTimeout is also the insert's max_execution_time, which the client sets a little longer.
	insertTimeout = 2 * time.Minute
	// insertLifetime is when the server has given an insert up, whether or not it can be asked.
	insertLifetime = insertTimeout + 15*time.Second
	askInterval    = 50 * time.Millisecond
	// httpGrace lets a request that was sent, but not yet begun, begin. The native
	// protocol needs none: it sends rows only once the server has begun the insert.
	httpGrace = time.Second
)

// Insert implements clickhouse.DB. Once begun it is not cancelled. If the
// connection breaks, it returns only when the server no longer runs the insert.
// A caller that abandons the server has to find that out by itself.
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
	if rows, err := countRows(batch.Columns); err != nil || rows == 0 {
		return err
	}
	sending, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer onAbandon(ctx, hangUp)()
	// The server frees a lock's id a moment after it has answered the statement before. It then took no row.
	return db.whileInUse(ctx, func() error { return db.send(sending, batch) })
}

func (db *DB) send(ctx context.Context, batch clickhouse.Batch) error {
	sent := false
	err := db.onSomeHost(func(host client.Conn) error {
		id, giveUp := rand.Text(), time.Now().Add(insertLifetime)
		if fence := fenceOf(ctx); fence != "" {
			// The lock's next holder waits for this id, so the caller need not wait long.
			id, giveUp = fence, time.Time{}
		}
		sending, cancel := context.WithTimeout(ctx, insertTimeout)
		defer cancel()
		prepared, err := db.fill(db.clientContext(sending, id, clickhouse.Statement{Tag: batch.Tag, Settings: clickhouse.WholeBlock()}), host, batch)
		if err != nil {
			return err
		}
		sent = true
		if err = prepared.Send(); err != nil && !reportedByServer(err) && !neverSent(err) {
			db.awaitEnd(ctx, host, id, cmp.Or(giveUp, time.Now().Add(cancelTimeout)))
		}
		return err
	})
	if err != nil && !sent {
		return notSentError{err}
	}
	return err
}

func countRows(columns []clickhouse.Column) (int, error) {
	rows := 0
	for i, column := range columns {
		values := reflect.ValueOf(column.Values)
		if values.Kind() != reflect.Slice {
			return 0, fmt.Errorf("column %s: got a %T, not a slice", column.Name, column.Values)
		}
		if i > 0 && values.Len() != rows {
			return 0, fmt.Errorf("column %s has %d values, but %s has %d", column.Name, values.Len(), columns[0].Name, rows)
		}
		rows = values.Len()
	}
	return rows, nil
}

// fill makes the block, and sends no row.
func (db *DB) fill(ctx context.Context, host client.Conn, batch clickhouse.Batch) (driver.Batch, error) {
	names, types := make([]string, len(batch.Columns)), make([]client.ColumnNameAndType, len(batch.Columns))
	for i, column := range batch.Columns {
		names[i], types[i] = sqlparse.QuoteName(column.Name), client.ColumnNameAndType{Name: column.Name, Type: column.Type}
	}
	sql := "INSERT INTO " + sqlparse.QuoteName(batch.Table) + " (" + strings.Join(names, ", ") + ")"
	prepared, err := host.PrepareBatch(client.Context(ctx, client.WithColumnNamesAndTypes(types)), sql)
	if err != nil {
		return nil, err
	}
	for i, column := range batch.Columns {
		if err := prepared.Column(i).Append(column.Values); err != nil {
			_ = prepared.Abort()
			return nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	return prepared, nil
}

// awaitEnd does not cancel the insert, which could then leave only some of its partitions.
func (db *DB) awaitEnd(ctx context.Context, host client.Conn, id string, latest time.Time) {
	ctx, cancel := context.WithDeadline(ctx, latest)
	defer cancel()
	defer context.AfterFunc(db.inFlight.Closing, cancel)()
	pause := askInterval
	if db.overHTTP {
		pause = httpGrace
	}
	asking := client.Context(ctx, client.WithQueryID(id), client.WithSettings(client.Settings{"replace_running_query": "0"}))
	for ; ; pause = askInterval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if host.Exec(asking, "SELECT 1") == nil {
			return
		}
	}
}
