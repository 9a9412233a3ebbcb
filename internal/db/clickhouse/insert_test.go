package clickhouse_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func TestInsertRoundTrips(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		mustExec(t, db, `CREATE TABLE t (at DateTime64(3, 'UTC'), hour DateTime('UTC'), label LowCardinality(String), ms Nullable(UInt32),
		tags Map(LowCardinality(String), String), filled UInt8 DEFAULT 7) ENGINE = MergeTree ORDER BY at`)
		times := []time.Time{time.UnixMilli(1772359200250), time.UnixMilli(1772359200251)}
		hours := []time.Time{time.Unix(0, 0), time.Unix(1772359200, 0)}
		labels := []string{"\x00\xff'\\", ""}
		durations := []*uint32{new(uint32(5)), nil}
		tags := []map[string]string{{"a": "b"}, {}}
		err := db.Insert(t.Context(), clickhouse.Batch{Table: "t", Columns: []clickhouse.Column{
			{Name: "label", Type: "String", Values: labels},
			{Name: "at", Type: "DateTime64(3, 'UTC')", Values: times},
			{Name: "hour", Type: "DateTime('UTC')", Values: hours},
			{Name: "ms", Type: "Nullable(UInt32)", Values: durations},
			{Name: "tags", Type: "Map(String, String)", Values: tags},
		}})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, db, statement{SQL: "SELECT at FROM t"}, times...)
		expect(t, db, statement{SQL: "SELECT hour FROM t"}, hours...)
		expect(t, db, statement{SQL: "SELECT label FROM t"}, labels...)
		expect(t, db, statement{SQL: "SELECT ms FROM t"}, durations...)
		expect(t, db, statement{SQL: "SELECT tags FROM t"}, tags...)
		expect[uint8](t, db, statement{SQL: "SELECT filled FROM t"}, 7, 7)
	})
}

func numbers(count int) clickhouse.Batch {
	column := make([]uint64, count)
	for i := range column {
		column[i] = uint64(i)
	}
	return clickhouse.Batch{Table: "t", Columns: []clickhouse.Column{{Name: "n", Type: "UInt64", Values: column}}}
}

func TestBadInsertsStoreNothing(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		mustExec(t, db, "CREATE TABLE t (n UInt64, s String, CONSTRAINT small CHECK n < 2400000) ENGINE = MergeTree ORDER BY n")
		with := func(column clickhouse.Column) clickhouse.Batch {
			batch := numbers(1)
			batch.Columns = append(batch.Columns, column)
			return batch
		}
		for want, batch := range map[string]clickhouse.Batch{
			"surplus":               with(clickhouse.Column{Name: "surplus", Type: "String", Values: []string{""}}),
			"column s has 2 values": with(clickhouse.Column{Name: "s", Type: "String", Values: []string{"", ""}}),
			"column s: ":            with(clickhouse.Column{Name: "s", Type: "String", Values: []int{1}}),
			// Left to itself, the engine would store two blocks before it met the bad row.
			"error 469": numbers(2_400_001),
		} {
			if err := db.Insert(t.Context(), batch); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error about %q", err, want)
			}
		}
		if err := db.Insert(t.Context(), clickhouse.Batch{Table: "absent", Columns: numbers(1).Columns}); !clickhouse.HasCode(err, clickhouse.UnknownTable) {
			t.Errorf("got %v, want error %d", err, clickhouse.UnknownTable)
		}
		if err := db.Insert(t.Context(), numbers(0)); err != nil {
			t.Errorf("empty batch: %v", err)
		}
		expect[uint64](t, db, statement{SQL: "SELECT count() FROM t"}, 0)
	})
}

func TestCancelledInsertIsWholeOrAbsent(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		const rows = 1_200_000
		mustExec(t, db, "CREATE TABLE t (n UInt64) ENGINE = MergeTree PARTITION BY n % 4 ORDER BY n")
		batch := numbers(rows)
		for delay := time.Millisecond; delay < 200*time.Millisecond; delay *= 2 {
			ctx, cancel := context.WithTimeout(t.Context(), delay)
			err := db.Insert(ctx, batch)
			cancel()
			stored := values[uint64](t, db, statement{SQL: "SELECT count() FROM t"})[0]
			if (err == nil && stored != rows) || (err != nil && stored != 0) {
				t.Errorf("cancelled after %v: error %v, yet %d rows stored", delay, err, stored)
			}
			mustExec(t, db, "TRUNCATE TABLE t")
		}
	})
}

func BenchmarkInsert(b *testing.B) {
	for _, rows := range []int{1, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			db := chtest.New(b)
			mustExec(b, db, "CREATE TABLE t (n UInt64, at DateTime64(3, 'UTC'), page String, ms Nullable(UInt32)) ENGINE = MergeTree ORDER BY n")
			batch := numbers(rows)
			source := batch.Columns[0].Values.([]uint64)
			batch.Columns = append(batch.Columns,
				clickhouse.ColumnOf("at", "DateTime64(3, 'UTC')", source, func(n *uint64) time.Time { return time.UnixMilli(int64(*n)) }),
				clickhouse.ColumnOf("page", "String", source, func(n *uint64) string { return fmt.Sprint("/docs/page-", *n%1000) }),
				clickhouse.ColumnOf("ms", "Nullable(UInt32)", source, func(*uint64) *uint32 { return nil }))
			for b.Loop() {
				if err := db.Insert(b.Context(), batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
