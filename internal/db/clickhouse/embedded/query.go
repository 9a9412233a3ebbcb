package embedded

import (
	"cmp"
	"context"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Query implements clickhouse.DB.
func (db *DB) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	var stats clickhouse.Stats
	err := db.run(ctx, statement.Tag, statement.Settings, func(ctx context.Context, settings clickhouse.Settings) error {
		conn, err := db.borrow()
		if err != nil {
			return err
		}
		// A failed statement lingers in its session, so only a clean one is reused.
		clean := false
		defer func() { db.giveBack(conn, clean) }()

		sql := strings.TrimRight(statement.SQL, "; \t\n") + "\nSETTINGS " + assignments(settings)
		if statement.Stream {
			stats, err = conn.stream(ctx, sql, statement.Params, each)
		} else {
			stats, _, err = conn.consume(chdb.query.call(*conn.handle, sql, statement.Params), each)
		}
		// The rows of a killed query must never pass for the whole result.
		err = cmp.Or(err, ctx.Err())
		clean = err == nil
		return err
	})
	return stats, err
}

// borrow never waits, so a row's callback may itself run a query.
func (db *DB) borrow() (*connection, error) {
	select {
	case conn := <-db.idle:
		return conn, nil
	default:
		return db.connect(nil)
	}
}

func (db *DB) giveBack(conn *connection, reusable bool) {
	if reusable {
		select {
		case db.idle <- conn:
			return
		default:
		}
	}
	conn.close()
}

func (c *connection) stream(ctx context.Context, sql string, params clickhouse.Params, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	var total clickhouse.Stats
	stream := chdb.streamQuery.call(*c.handle, sql, params)
	defer chdb.destroyResult(stream)
	if err := stream.err(); err != nil {
		return total, err
	}
	ended := false
	defer func() {
		if !ended {
			chdb.cancelStream(*c.handle, stream)
		}
	}()
	for !ended {
		if err := ctx.Err(); err != nil {
			return total, err
		}
		stats, empty, err := c.consume(chdb.fetch(*c.handle, stream), each)
		total.Add(stats)
		if err != nil {
			return total, err
		}
		ended = empty
	}
	return total, nil
}

// consume passes the rows of chunk to each, and frees it.
func (c *connection) consume(chunk result, each func(clickhouse.Row) error) (stats clickhouse.Stats, empty bool, err error) {
	defer chdb.destroyResult(chunk)
	if err := chunk.err(); err != nil {
		return stats, false, err
	}
	data := chunk.bytes()
	return chunk.stats(), len(data) == 0, c.native.decode(data, each)
}
