package clickhouse_test

import (
	"errors"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

type statement = clickhouse.Statement

// drivers open an empty database. Every test of this package holds for each.
var drivers = map[string]func(testing.TB) clickhouse.DB{
	"embedded": chtest.NewEmbedded,
	"native":   func(t testing.TB) clickhouse.DB { return chtest.NewOn(t, chtest.NewServer(t).DSN()) },
	"http":     func(t testing.TB) clickhouse.DB { return chtest.NewOn(t, chtest.NewServer(t).HTTPDSN()) },
}

func onEachDriver(t *testing.T, test func(*testing.T, clickhouse.DB)) {
	for name, open := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// values returns the only column of a result.
func values[T any](t testing.TB, db clickhouse.DB, query statement) []T {
	t.Helper()
	all, err := clickhouse.Values[T](t.Context(), db, query)
	if err != nil {
		t.Fatalf("%.200s: %v", query.SQL, err)
	}
	return all
}

func expect[T any](t testing.TB, db clickhouse.DB, query statement, want ...T) {
	t.Helper()
	if diff := cmp.Diff(want, values[T](t, db, query)); diff != "" {
		t.Errorf("%.200s (-want +got):\n%s", query.SQL, diff)
	}
}

func mustExec(t testing.TB, db clickhouse.DB, sql string) {
	t.Helper()
	if err := db.Exec(t.Context(), statement{SQL: sql}); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func discard(clickhouse.Row) error { return nil }

func selectParam(param clickhouse.Param) statement {
	return statement{SQL: "SELECT {x:" + param.Type + "}", Params: clickhouse.Params{"x": param}}
}

func TestAnyBytesSurviveBinding(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		texts := []string{"", `\N`, "NULL", `a\b`, `\\'`, `''`, "{x:String}", "'); DROP TABLE t; --", "価格", " padded "}
		var everyByte []byte
		for b := range 256 {
			everyByte = append(everyByte, byte(b))
			texts = append(texts, string([]byte{byte(b)}), string([]byte{'\\', byte(b)}))
		}
		texts = append(texts, string(everyByte), strings.Repeat(string(everyByte), 4096))
		for _, text := range texts {
			expect(t, db, selectParam(clickhouse.String(text)), text)
		}
		expect(t, db, selectParam(clickhouse.Strings(texts)), texts)
	})
}

func TestParamsKeepTheirValues(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		for _, instant := range []time.Time{time.UnixMilli(1772359200250), time.UnixMilli(-1), time.Unix(0, 0)} {
			expect(t, db, selectParam(clickhouse.Time(instant)), instant)
		}
		expect(t, db, selectParam(clickhouse.Seconds(time.Unix(1772359200, 0))), time.Unix(1772359200, 0))
		expect(t, db, selectParam(clickhouse.Int(-1<<63)), int64(-1<<63))
		expect(t, db, selectParam(clickhouse.Uint(1<<64-1)), uint64(1<<64-1))
		expect(t, db, selectParam(clickhouse.Ints([]int64{-1, 2})), []int64{-1, 2})
		expect(t, db, selectParam(clickhouse.Uints(nil)), []uint64{})
		floats := []float64{0.1, -2.5e-300, 1.7976931348623157e308, 0.30000000000000004, 123456.789e3, 1.1e23, 5e-324}
		expect(t, db, selectParam(clickhouse.Floats(floats)), floats)
		for _, value := range floats {
			expect(t, db, selectParam(clickhouse.Float(value)), value)
		}
	})
}

func TestScan(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		expect(t, db, statement{SQL: "SELECT toLowCardinality(toString(number % 2)) FROM numbers(3)"}, "0", "1", "0")
		expect(t, db, statement{SQL: "SELECT map('a', toInt64(-1))"}, map[string]int64{"a": -1})
		expect[uint64](t, db, statement{SQL: "SELECT number FROM numbers(0);"})
		expect(t, db, statement{SQL: "SELECT toString(toDateTime(0)) -- whatever the host's zone"}, "1970-01-01 00:00:00")

		huge := values[big.Int](t, db, statement{SQL: "SELECT toInt128('-170141183460469231731687303715884105728')"})
		if got := huge[0].String(); got != "-170141183460469231731687303715884105728" {
			t.Errorf("got %s for the least Int128", got)
		}

		for name, destinations := range map[string][]any{"too many": {new(uint8), new(uint8)}, "wrong type": {new(string)}} {
			if _, err := db.Query(t.Context(), statement{SQL: "SELECT 1"}, func(row clickhouse.Row) error { return row.Scan(destinations...) }); err == nil {
				t.Errorf("%s: Scan did not fail", name)
			}
		}
	})
}

// expectNullAfterValue scans into one destination twice, as callers do.
func expectNullAfterValue[T any](t *testing.T, db clickhouse.DB, expression string) {
	t.Helper()
	var value *T
	var isNull []bool
	_, err := db.Query(t.Context(), statement{SQL: "SELECT if(number = 0, " + expression + ", NULL) FROM numbers(2)"}, func(row clickhouse.Row) error {
		err := row.Scan(&value)
		isNull = append(isNull, value == nil)
		return err
	})
	if err != nil || !cmp.Equal(isNull, []bool{false, true}) {
		t.Errorf("%s: null by row is %v, error %v", expression, isNull, err)
	}
}

func TestNullClearsItsDestination(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		expectNullAfterValue[string](t, db, "'a'")
		expectNullAfterValue[float64](t, db, "0.5")
		expectNullAfterValue[bool](t, db, "true")
		expectNullAfterValue[time.Time](t, db, "now64()")
		expectNullAfterValue[big.Int](t, db, "toInt128(1)")
		expectNullAfterValue[string](t, db, "toLowCardinality('a')")
	})
}

func TestStatsCountEveryRowRead(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		for _, sql := range []string{
			"SELECT sum(number) FROM numbers(200000)",
			"SELECT number FROM numbers(200000) WHERE intHash64(number) = 1",
		} {
			stats, err := db.Query(t.Context(), statement{SQL: sql}, discard)
			if want := (clickhouse.Stats{RowsRead: 200_000, BytesRead: 1_600_000}); err != nil || stats != want {
				t.Errorf("%s: got %+v, %v; want %+v", sql, stats, err, want)
			}
		}
	})
}

func TestSettingsEndWithTheirStatement(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		const sql = "SELECT toString(getSetting('max_rows_to_read'))"
		limit := clickhouse.Settings{"max_rows_to_read": "7"}
		for _, stream := range []bool{false, true} {
			expect(t, db, statement{SQL: sql, Settings: limit, Stream: stream}, "7")
			expect(t, db, statement{SQL: sql}, "0")
			expect(t, db, statement{SQL: sql + " SETTINGS max_threads = 1", Settings: limit, Stream: stream}, "7")
			expect(t, db, statement{SQL: sql + " UNION ALL " + sql, Settings: limit, Stream: stream}, "7", "7")
			expect(t, db, statement{SQL: "(" + sql + ") UNION ALL (" + sql + ")", Settings: limit, Stream: stream}, "7", "7")
			expect(t, db, statement{SQL: sql}, "0")
		}
		if err := db.Exec(t.Context(), statement{SQL: "SELECT sum(number) FROM numbers(8)", Settings: limit}); !clickhouse.HasCode(err, 158) {
			t.Errorf("Exec ignored its settings: %v", err)
		}
		expect(t, db, statement{SQL: sql}, "0")

		const tag = `it's a \ tag`
		expect(t, db, statement{SQL: "SELECT splitByChar('#', getSetting('log_comment'))[1]", Tag: tag}, tag)
	})
}

func TestErrorsAreTyped(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		for want, failing := range map[clickhouse.Code]statement{
			clickhouse.UnknownTable:        {SQL: "SELECT 1 FROM missing"},
			clickhouse.ThrownByQuery:       {SQL: "SELECT throwIf(number = 100000, 'Code: 1. no') FROM numbers(200000)"},
			clickhouse.CannotCompileRegexp: {SQL: "SELECT match('a', '(')"},
			clickhouse.TimeoutExceeded:     {SQL: "SELECT count() FROM system.numbers", Settings: clickhouse.Settings{"max_execution_time": "0.02"}},
			clickhouse.MemoryLimitExceeded: {SQL: "SELECT groupArray(number) FROM numbers(100000000)", Settings: clickhouse.Settings{"max_memory_usage": "10000000"}},
		} {
			_, queryErr := db.Query(t.Context(), failing, discard)
			execErr := db.Exec(t.Context(), failing)
			failing.Stream = true
			_, streamErr := db.Query(t.Context(), failing, discard)
			for _, err := range []error{queryErr, execErr, streamErr} {
				if !clickhouse.HasCode(err, want) || strings.Contains(err.Error(), "DB::Exception") {
					t.Errorf("%s: got %v, want a plain error %d", failing.SQL, err, want)
				}
			}
			expect(t, db, statement{SQL: "SELECT 'still fine'"}, "still fine")
		}
	})
}

func TestStreamDeliversRowsBeforeTheEnd(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		enough := errors.New("enough")
		var next uint64
		endless := statement{SQL: "SELECT number + {from:UInt64} FROM system.numbers", Params: clickhouse.Params{"from": clickhouse.Uint(0)}, Stream: true}
		_, err := db.Query(t.Context(), endless, func(row clickhouse.Row) error {
			var number uint64
			if err := row.Scan(&number); err != nil || number != next {
				t.Fatalf("got %d, %v; want %d", number, err, next)
			}
			if next++; next == 200_000 {
				return enough
			}
			return nil
		})
		if !errors.Is(err, enough) {
			t.Errorf("got %v, want the callback's error", err)
		}
		sparse := statement{SQL: "SELECT number FROM numbers(1000000) WHERE intHash64(number) IN (intHash64(1), intHash64(999999))", Stream: true}
		expect[uint64](t, db, sparse, 1, 999_999)
	})
}

func TestConcurrentQueriesKeepTheirOwnParams(t *testing.T) {
	onEachDriver(t, func(t *testing.T, db clickhouse.DB) {
		var group errgroup.Group
		group.SetLimit(24)
		for i := range uint64(240) {
			query := selectParam(clickhouse.Uint(i))
			query.Stream = i%3 == 0
			group.Go(func() error {
				var got uint64
				_, err := db.Query(t.Context(), query, func(row clickhouse.Row) error { return row.Scan(&got) })
				if got != i {
					t.Errorf("query %d got %d", i, got)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkSmallQuery(b *testing.B) {
	db := chtest.New(b)
	for b.Loop() {
		values[uint64](b, db, selectParam(clickhouse.Uint(1)))
	}
}
