package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// cancelTimeout bounds the wait for a cancelled statement. One that outlasts it
// still ends, when the server finds its connection closed.
const cancelTimeout = 5 * time.Second

// Query implements clickhouse.DB.
func (db *DB) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	var read progress
	err := db.run(withProgress(ctx, &read), rand.Text(), statement, func(ctx context.Context, abandon func(), host client.Conn, sql string) error {
		rows, err := host.Query(ctx, sql)
		if err != nil {
			return err
		}
		defer func() {
			// Closing alone would read the rest of the result.
			abandon()
			_ = rows.Close()
		}()
		for rows.Next() {
			if err := each(rows); err != nil {
				return callbackError{err}
			}
		}
		// The rows of a cancelled query must never pass for the whole result.
		return cmp.Or(rows.Err(), ctx.Err())
	})
	if own, ok := errors.AsType[callbackError](err); ok {
		err = own.error
	}
	return clickhouse.Stats{RowsRead: read.rows.Load(), BytesRead: read.bytes.Load()}, err
}

// Exec implements clickhouse.DB.
func (db *DB) Exec(ctx context.Context, statement clickhouse.Statement) error {
	statement.Stream = false
	id := rand.Text()
	if insert, _ := sqlparse.CutKeywords(statement.SQL, "INSERT"); insert != "" {
		// A lock's next holder waits for this one as for a batch.
		id = cmp.Or(fenceOf(ctx), id)
	}
	return db.whileInUse(ctx, func() error {
		return db.run(ctx, id, statement, func(ctx context.Context, _ func(), host client.Conn, sql string) error {
			return host.Exec(ctx, sql)
		})
	})
}

// run calls work, and stops the statement on the server if work leaves it running.
func (db *DB) run(ctx context.Context, id string, statement clickhouse.Statement, work func(ctx context.Context, abandon func(), host client.Conn, sql string) error) error {
	if err := db.inFlight.Begin(ctx); err != nil {
		return err
	}
	defer db.inFlight.End()
	adapted, refusal := db.adapt(statement.SQL)
	if refusal != nil {
		return refusal
	}
	statement.SQL = adapted
	if db.overHTTP && statement.External == nil {
		statement = splitLongParams(statement)
	}

	// The client would turn a deadline into max_execution_time, over the statement's own.
	either, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	defer context.AfterFunc(db.inFlight.Closing, cancel)()

	sent := false
	err := db.onSomeHost(func(host client.Conn) error {
		err := work(db.clientContext(either, id, statement), cancel, host, statement.SQL)
		if sent = !neverSent(err); sent && err != nil && !reportedByServer(err) && !abandoned(ctx) {
			stop(context.WithoutCancel(ctx), host, id)
		}
		return err
	})
	switch {
	case err == nil:
		return nil
	case !sent && ctx.Err() == nil:
		return notSentError{err}
	case ctx.Err() != nil:
		return ctx.Err()
	case db.inFlight.Closing.Err() != nil:
		return clickhouse.ErrClosed
	default:
		return err
	}
}

// clientContext carries everything of a statement but its SQL.
func (db *DB) clientContext(ctx context.Context, id string, statement clickhouse.Statement) context.Context {
	settings := client.Settings{"log_comment": statement.Tag}
	if db.overHTTP {
		settings["cancel_http_readonly_queries_on_client_close"] = "1"
		if !statement.Stream {
			// Otherwise the headers, which hold the error and what was read, go out too early.
			settings["wait_end_of_query"] = "1"
		}
	}
	for _, given := range []clickhouse.Settings{db.settings, statement.Settings} {
		for name, value := range given {
			settings[name] = value
		}
	}
	params := make(client.Parameters, len(statement.Params))
	for name, param := range statement.Params {
		params[name] = param.Text
	}
	settings = db.allowed(settings)
	for name, value := range callersSettings(ctx) {
		settings[name] = value
	}
	options := []client.QueryOption{client.WithQueryID(id), client.WithSettings(settings), client.WithParameters(params), client.WithUserLocation(time.UTC)}
	if statement.External != nil {
		options = append(options, client.WithExternalTable(externalTable(statement.External)))
	}
	if read := progressOf(ctx); read != nil {
		options = append(options, client.WithProgress(func(step *client.Progress) { read.add(step.Rows, step.Bytes) }))
	}
	return client.Context(ctx, options...)
}

func externalTable(external *clickhouse.External) *ext.Table {
	// Neither can fail for a String.
	table, _ := ext.NewTable(external.Table, ext.Column(external.Column, "String"))
	_, _ = table.Block().Columns[0].Append(external.Values)
	return table
}

// stop cancels the statement with that id, and waits for it to end.
func stop(ctx context.Context, host client.Conn, id string) {
	ctx, cancel := context.WithTimeout(withProgress(ctx, nil), cancelTimeout)
	defer cancel()
	_ = host.Exec(client.Context(ctx, client.WithQueryID(id), client.WithSettings(client.Settings{"replace_running_query": "1"})), "SELECT 1")
}

// progress adds up what the server says that it has read.
type progress struct{ rows, bytes atomic.Uint64 }

func (p *progress) add(rows, bytes uint64) {
	p.rows.Add(rows)
	p.bytes.Add(bytes)
}

type progressKey struct{}

func withProgress(ctx context.Context, read *progress) context.Context {
	return context.WithValue(ctx, progressKey{}, read)
}

func progressOf(ctx context.Context) *progress {
	read, _ := ctx.Value(progressKey{}).(*progress)
	return read
}
