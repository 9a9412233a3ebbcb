package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

func TestAServer(t *testing.T) {
	t.Parallel()
	server := chtest.NewServer(t,
		chtest.User{Name: "reader", ReadOnly: true, Grants: []string{"SELECT ON shop.*", "SELECT ON system.parts", "SELECT ON system.query_log"}},
		chtest.User{Name: "guest", ReadOnly: true, Grants: []string{"SELECT ON shop.*"}})
	admin, engine := openAsApplication(t, server.DSN(), "shop"), chtest.NewEmbedded(t)
	execute(t, admin, `
CREATE TABLE people (id UInt64, at DateTime64(6)) ENGINE = ReplacingMergeTree(at) PARTITION BY toYYYYMM(at) ORDER BY id;
INSERT INTO people VALUES (1, '2026-01-05 00:00:00'), (1, '2026-02-05 00:00:00');
CREATE TABLE views (id UInt64, country String, page String, props String) ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 128;
INSERT INTO views SELECT number, if(number % 100 = 0, 'Iceland', 'US'), toString(number % 7), repeat('x', 100) FROM numbers(2048)`)
	logged := func(sql string, params clickhouse.Params) {
		statement := clickhouse.Statement{SQL: sql, Params: params}
		if _, err := admin.Query(t.Context(), statement, func(clickhouse.Row) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 7 {
		logged(fmt.Sprintf("SELECT page, count() FROM views WHERE id > %d GROUP BY page ORDER BY page LIMIT 2 OFFSET 2", i), nil)
	}
	for _, key := range []string{"hot", "a", "hot", "b", "hot", "c"} {
		logged("SELECT max(JSONExtractString(props, '"+key+"')) FROM views", nil)
	}
	// Sleeping makes this the costliest on any machine, though it ran once.
	logged("SELECT count() FROM views WHERE country = {country:String} HAVING sleep(1) = 0", clickhouse.Params{"country": clickhouse.String("Iceland")})
	// Griddle's own statements, over either protocol, are at fault in a way that the application's are not.
	for _, dsn := range []string{server.DSN(), server.HTTPDSN()} {
		rowsOf(t, chtest.Open(t, dsn, "shop"), "SELECT page, count() AS n FROM views GROUP BY page ORDER BY n LIMIT 2")
	}
	// A profile that deduplicates makes this count right.
	if err := admin.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT count() FROM people", Settings: clickhouse.Settings{"final": "1"}}); err != nil {
		t.Fatal(err)
	}
	execute(t, admin, "SYSTEM FLUSH LOGS")

	examine := func(t *testing.T, dsn string) Report {
		t.Helper()
		shareable, database, err := remote.Shareable(dsn)
		if err != nil {
			t.Fatal(err)
		}
		report, err := ExamineServer(t.Context(), engine, Server{openReadOnly(t, dsn), database, shareable, time.Hour}, nil, Options{})
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	rulesOf := func(report Report) []string { return mapped(report.Findings, func(f Finding) string { return f.Rule }) }
	reader := server.DSNOf("reader") + "/shop"
	overHTTP := strings.NewReplacer("clickhouse://", "http://", server.NativeAddress, server.HTTPAddress).Replace(reader)

	for name, dsn := range map[string]string{"native": reader, "HTTP": overHTTP, "every database, as a user who may write": server.DSN()} {
		t.Run(name, func(t *testing.T) {
			report := examine(t, dsn)
			got := rulesOf(report)
			if len(got) != 4 || got[3] != "mutable-partition-key" || !slices.Contains(got, "dense-filter") || len(report.Notes) > 0 {
				t.Fatalf("got %+v", report)
			}
			if !slices.IsSortedFunc(report.Findings, func(a, b Finding) int { return int(b.Wasted - a.Wasted) }) || report.Findings[slices.Index(got, "dense-filter")].Wasted < time.Second*9/10 {
				t.Errorf("they are not ranked by the time that they waste: %+v", report)
			}
			text := fmt.Sprint(report)
			for _, want := range []string{"7 runs took", "JSONExtractString(props, 'hot') is computed 3 times", "3 runs took", "1 of 2 rows read (50%) can never merge"} {
				if !strings.Contains(text, want) {
					t.Errorf("%q is not in %s", want, text)
				}
			}
			if strings.Contains(text, "Iceland") {
				t.Errorf("a value is in %s", text)
			}
			// The next examination finds this one's statements in the log.
			execute(t, admin, "SYSTEM FLUSH LOGS")
		})
	}

	t.Run("without the system tables", func(t *testing.T) {
		report := examine(t, server.DSNOf("guest")+"/shop")
		want := "griddle rebuild shop.people --partition-by 'tuple()' --clickhouse clickhouse://guest@" + server.NativeAddress + "/shop"
		if len(report.Findings) != 1 || report.Findings[0].Fix != want || len(report.Notes) != 2 {
			t.Errorf("got %+v", report)
		}
	})

	t.Run("Griddle's own database is left out", func(t *testing.T) {
		const atFault = " (id UInt8, x UInt8) ENGINE = ReplacingMergeTree ORDER BY id"
		execute(t, chtest.Open(t, server.DSN(), "griddle"), "CREATE TABLE schema_migrations"+atFault+"; CREATE TABLE server_state"+atFault)
		if report := examine(t, server.DSN()); len(report.Findings) != 4 || len(report.Notes) != 1 {
			t.Errorf("got %+v", report)
		}
	})

	t.Run("the connection cannot write", func(t *testing.T) {
		const readOnly clickhouse.Code = 164
		if err := openReadOnly(t, server.DSN()).Exec(t.Context(), clickhouse.Statement{SQL: "TRUNCATE shop.people"}); !clickhouse.HasCode(err, readOnly) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("comparing", func(t *testing.T) {
		files := []File{
			{"a.sql", []byte("SELECT count() FROM shop.views WHERE props != '' AND country = 'Iceland' SETTINGS use_query_condition_cache = 1")},
			{"b.sql", []byte("SELECT count() FROM shop.views WHERE country = 'Iceland' FORMAT JSON")},
		}
		comparison, err := Compare(t.Context(), engine, openReadOnly(t, server.DSN()), files, 1, Options{})
		if err != nil || !comparison.Equal || len(comparison.Notes) > 0 {
			t.Fatalf("got %+v, %v", comparison, err)
		}
		if a, b := comparison.Variants[0], comparison.Variants[1]; a.RowsRead != 2048 || b.BytesRead >= a.BytesRead || a.PeakMemory == nil || a.ElapsedMS <= 0 {
			t.Errorf("got %+v", comparison)
		}
		comparison, err = Compare(t.Context(), engine, openReadOnly(t, reader), []File{files[1], files[1]}, 1, Options{})
		if err != nil || !comparison.Equal || !strings.Contains(comparison.Markdown(), "may not turn off") {
			t.Errorf("got %+v, %v", comparison, err)
		}
	})
}

// openAsApplication connects as a program other than Griddle.
func openAsApplication(t *testing.T, dsn, database string) clickhouse.DB {
	t.Helper()
	db, err := remote.Open(t.Context(), remote.Options{DSN: dsn, Database: database, ClientName: "not-griddle"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func openReadOnly(t *testing.T, dsn string) clickhouse.DB {
	t.Helper()
	db, err := remote.OpenReadOnly(t.Context(), dsn, ClientName)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestAMaterializedViewsTableIsFoundOnceAndByTheViewsName(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	execute(t, db, "CREATE MATERIALIZED VIEW latest ENGINE = ReplacingMergeTree ORDER BY id AS SELECT dummy AS id, 1 AS x FROM system.one")
	report, err := Examine(t.Context(), db, nil, Options{})
	if err != nil || len(report.Findings) != 1 || !strings.HasSuffix(report.Findings[0].Table, ".latest") || !strings.Contains(report.Findings[0].Fix, ".latest_rows --engine") {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestALargeTableIsOnlySampled(t *testing.T) {
	t.Parallel()
	db := &recordingDB{DB: chtest.NewEmbedded(t)}
	const rows = 3 * sampleRows
	execute(t, db.DB, fmt.Sprint(`CREATE TABLE t (k UInt8, x UInt8, INDEX i x TYPE minmax) ENGINE = MergeTree PARTITION BY k ORDER BY tuple();
INSERT INTO t SELECT number >= 5000000, number FROM numbers(`, rows, `); SYSTEM STOP MERGES t`))
	report, err := Examine(t.Context(), db, nil, Options{})
	if err != nil || len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Evidence, "100% of the") || len(report.Notes) > 0 {
		t.Errorf("got %+v, %v", report, err)
	}
	if db.read.RowsRead > sampleRows*5/4 {
		t.Errorf("read %d of %d rows", db.read.RowsRead, rows)
	}
}

func TestProbesNeverRunWhatCouldReachOut(t *testing.T) {
	t.Parallel()
	db := &recordingDB{DB: chtest.NewEmbedded(t)}
	execute(t, db.DB, `CREATE TABLE t (at DateTime, user_id String) ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY at SETTINGS index_granularity = 8;
INSERT INTO t SELECT number, toString(number) FROM numbers(1000)`)
	workload := mapped([]string{"file('marker')", "sleep(0 * length('marker'))", "(SELECT 'marker')", "dictGet('marker', 'a', 1)", "marker(1)"}, func(value string) Statement {
		return Statement{SQL: "SELECT * FROM t WHERE user_id = '1' AND user_id = " + value + " AND user_id IN marker"}
	})
	report, err := Examine(t.Context(), db, workload, Options{})
	if err != nil || len(report.Findings) != len(workload) || !strings.Contains(report.Findings[0].Evidence, "It reads 1,000 rows") {
		t.Errorf("got %+v, %v", report, err)
	}
	for _, sql := range db.statements {
		if strings.Contains(sql, "marker") {
			t.Errorf("the engine ran %s", sql)
		}
	}
}

func TestCompareJudgesResults(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	want := map[string]Verdict{
		"SELECT toInt8(2 - number) AS other, NULL FROM numbers(3)":                    Equal,
		"SET param_n = 3; SELECT number, NULL FROM numbers({n:UInt8}) ORDER BY 1":     Equal,
		"SELECT number, NULL FROM numbers(3) ORDER BY 1 DESC":                         Reordered,
		"SELECT number, '' FROM numbers(3)":                                           Different,
		"SELECT number, NULL FROM numbers(3); SELECT number, NULL FROM numbers(2, 1)": Different,
		"SELECT rand64(), NULL FROM numbers(3)":                                       Unstable,
	}
	files := []File{{"first", []byte("SELECT number, NULL FROM numbers(3) ORDER BY 1")}}
	for sql := range want {
		files = append(files, File{sql, []byte(sql)})
	}
	comparison, err := Compare(t.Context(), db, db, files, 1, Options{})
	if err != nil || comparison.Equal {
		t.Fatalf("got %+v, %v", comparison, err)
	}
	for _, variant := range comparison.Variants[1:] {
		if variant.Result != want[variant.Name] {
			t.Errorf("%s: got %s, want %s", variant.Name, variant.Result, want[variant.Name])
		}
	}
	for _, sql := range []string{"CREATE TABLE t (a UInt8) ORDER BY a", "SELECT 1 INTO OUTFILE 'x'", "SELECT (SELECT file('x'))", "SELECT 1 GROUP BY 1 WITH TOTALS", "SET limit = 1"} {
		if _, err := Compare(t.Context(), db, db, []File{files[0], {"b", []byte(sql)}}, 1, Options{}); !errors.As(err, new(*InputError)) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestAColumnIsAddedToEveryShardAndToTheDistributedTable(t *testing.T) {
	t.Parallel()
	database := chtest.UniqueName()
	var shards []clickhouse.DB
	for _, server := range chtest.NewShards(t) {
		shards = append(shards, chtest.Open(t, server.DSN(), database))
		execute(t, shards[len(shards)-1], `CREATE TABLE local (id UInt64, props String) ENGINE = MergeTree ORDER BY id;
CREATE TABLE everything AS local ENGINE = Distributed(`+testserver.ClusterName+`, currentDatabase(), local, id)`)
	}
	const insert = `INSERT INTO everything SELECT number, '{"plan":"pro","pad":"' || repeat('x', 100) || '"}' FROM numbers(10) SETTINGS distributed_foreground_insert = 1`
	execute(t, shards[0], insert)
	hot := Statement{SQL: "SELECT count() FROM everything WHERE JSONExtractString(props, 'plan') = 'pro'", Cost: Cost{Runs: hotRuns}}
	report, err := Examine(t.Context(), shards[0], []Statement{hot}, Options{ShowLiterals: true})
	if err != nil || len(report.Findings) != 1 {
		t.Fatalf("got %+v, %v", report, err)
	}
	steps := statementsOf(t, report.Findings[0].Fix)
	for _, step := range steps[:len(steps)-1] {
		// These servers have no Keeper, so the test does what ON CLUSTER would.
		before, after, onCluster := strings.Cut(step.SQL, " ON CLUSTER '"+testserver.ClusterName+"'")
		if execute(t, shards[0], before+after); onCluster {
			execute(t, shards[1], before+after)
		}
	}
	execute(t, shards[1], insert)
	for _, shard := range shards {
		if got := rowsOf(t, shard, steps[len(steps)-1].SQL); !slices.Equal(got, []string{"20\n"}) {
			t.Errorf("got %q after\n%s", got, report.Findings[0].Fix)
		}
	}
}

func TestATableThatIsReadByPartitionKeepsItsKey(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	tables := scripts("CREATE TABLE t (id UInt64, batch UInt32, version UInt64) ENGINE = ReplacingMergeTree(version) PARTITION BY batch ORDER BY id")
	for query, want := range map[string]int{"SELECT id FROM t": 1, "SELECT id FROM t WHERE _partition_id = '7'": 0} {
		if report, err := ExamineFiles(t.Context(), db, tables, scripts(query), Options{}); err != nil || len(report.Findings) != want {
			t.Errorf("%s: got %+v, %v", query, report, err)
		}
	}
}

func TestAWordFromAPatternIsMasked(t *testing.T) {
	t.Parallel()
	tables := scripts("CREATE TABLE t (body String, INDEX i body TYPE tokenbf_v1(64, 1, 0)) ENGINE = MergeTree ORDER BY ()")
	report, err := ExamineFiles(t.Context(), chtest.NewEmbedded(t), tables, scripts("SELECT 1 FROM t WHERE body LIKE '%private%'"), Options{})
	if err != nil || len(report.Findings) != 1 || strings.Contains(fmt.Sprint(report), "private") {
		t.Errorf("got %+v, %v", report, err)
	}
}
