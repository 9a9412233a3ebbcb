package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	requestDays = 30
	// The writer inserts liveRows every livePeriod.
	liveRows   = 200
	livePeriod = 250 * time.Millisecond

	createRequestsSQL = `CREATE TABLE IF NOT EXISTS requests
(ts DateTime('UTC'), service LowCardinality(String), endpoint LowCardinality(String), country LowCardinality(String), user_id UInt32, duration_ms UInt32, bytes UInt32)
ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY (service, toStartOfHour(ts))`
	// Rows are spread evenly over the seconds from start. There are 8 services,
	// 200 endpoints and 40 countries, each skewed, and a million users.
	insertRequestsSQL = `INSERT INTO requests
WITH (salt -> cityHash64(number, {start:Int64}, salt) % 1000000 / 1e6) AS chance
SELECT {start:Int64} + intDiv(number * {seconds:Int64}, {rows:UInt64}),
    arrayMap(i -> toLowCardinality(concat('service-', toString(i))), range(8))[1 + toUInt8(8 * pow(chance(1), 2))],
    arrayMap(i -> toLowCardinality(concat('/api/', toString(i))), range(200))[1 + toUInt8(200 * chance(2) * chance(3))],
    arrayMap(i -> toLowCardinality(concat('c', toString(i))), range(40))[1 + toUInt8(40 * chance(4) * chance(5))],
    1e6 * chance(6), 5 + 50 / (chance(7) + 0.01), 20000 * chance(8)
FROM numbers({rows:UInt64})
SETTINGS min_insert_block_size_rows = 10000000, min_insert_block_size_bytes = 0`
)

// requestsTable is someone else's table, filled and written to with plain SQL.
type requestsTable struct {
	db clickhouse.DB
	// acknowledged counts the rows since the first day of the panels' window whose insert has returned.
	acknowledged atomic.Uint64
}

func (t *requestsTable) insert(ctx context.Context, start time.Time, span time.Duration, rows uint64) error {
	err := t.db.Exec(ctx, clickhouse.Statement{SQL: insertRequestsSQL, Tag: "bench", Params: clickhouse.Params{
		"start": clickhouse.Int(start.Unix()), "seconds": clickhouse.Int(int64(span.Seconds())), "rows": clickhouse.Uint(rows),
	}})
	if err == nil {
		t.acknowledged.Add(rows)
	}
	return err
}

func firstRequestDay() time.Time {
	return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-requestDays)
}

// fill spreads rows evenly over the 30 days up to now, and goes on from any that are there.
func (t *requestsTable) fill(ctx context.Context, rows uint64) error {
	if err := t.db.Exec(ctx, clickhouse.Statement{SQL: createRequestsSQL}); err != nil {
		return err
	}
	var present uint64
	var last time.Time
	first, now := firstRequestDay(), time.Now()
	_, err := t.db.Query(ctx, clickhouse.Statement{
		SQL: "SELECT count(), max(ts) FROM requests WHERE ts >= {first:DateTime('UTC')}", Params: clickhouse.Params{"first": clickhouse.Seconds(first)},
	}, func(row clickhouse.Row) error { return row.Scan(&present, &last) })
	t.acknowledged.Store(present)

	perSecond, from := float64(rows)/now.Sub(first).Seconds(), first
	if present > 0 {
		from = last.Add(time.Second)
	}
	for err == nil && from.Before(now) {
		span := min(from.Truncate(24*time.Hour).Add(24*time.Hour).Sub(from), now.Sub(from))
		err = t.insert(ctx, from, span, uint64(perSecond*span.Seconds())+1)
		from = from.Add(span)
	}
	return err
}

// keepWriting inserts rows of the present second until stop is called.
func (t *requestsTable) keepWriting(ctx context.Context) (stop func() error) {
	stopped, failed := make(chan struct{}), make(chan error, 1)
	go func() {
		ticks := time.NewTicker(livePeriod)
		defer ticks.Stop()
		var err error
		for err == nil {
			select {
			case <-stopped:
				failed <- nil
				return
			case <-ticks.C:
				err = t.insert(ctx, time.Now(), 0, liveRows)
			}
		}
		failed <- errors.Join(errors.New("the writer failed"), err)
	}()
	return func() error {
		close(stopped)
		return <-failed
	}
}
