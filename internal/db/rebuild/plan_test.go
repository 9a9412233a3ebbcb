package rebuild_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/rebuild"
)

func TestRefusals(t *testing.T) {
	table := func(name, storage string) string {
		return "CREATE TABLE " + name + " (id UInt64, day Date, v Int8, last SimpleAggregateFunction(anyLast, UInt8)) ENGINE = " + storage
	}
	r := newRig(t,
		table("plain", "MergeTree ORDER BY id"), "INSERT INTO plain (id) SELECT number FROM numbers(20000)",
		table("versions", "ReplacingMergeTree(day) ORDER BY (id, v)"), table("unversioned", "ReplacingMergeTree ORDER BY id"),
		table("signs", "CollapsingMergeTree(v) ORDER BY id"), table("lasts", "AggregatingMergeTree ORDER BY (id, day, v)"),
		table("sums", "SummingMergeTree PARTITION BY day ORDER BY id"), table("memory", "Memory"),
		table("thinned", "MergeTree ORDER BY id TTL day + 1 GROUP BY id"), table("sampled", "MergeTree ORDER BY id SAMPLE BY id"),
		table("retried", "MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 10"),
		table("watched", "MergeTree ORDER BY id"), "CREATE MATERIALIZED VIEW watcher TO memory AS SELECT * FROM watched",
		table("buffered", "MergeTree ORDER BY id"), table("buffer", "Buffer(currentDatabase(), buffered, 1, 1, 1, 1, 1, 1, 1)"),
		table("refreshed", "MergeTree ORDER BY id"), "CREATE MATERIALIZED VIEW refresher REFRESH EVERY 1 YEAR TO refreshed EMPTY AS SELECT * FROM plain",
		table("stuck", "MergeTree ORDER BY id"), "INSERT INTO stuck (id) SELECT 1", "SYSTEM STOP MERGES stuck",
		"ALTER TABLE stuck DELETE WHERE 1 SETTINGS mutations_sync = 0",
		table("queued", "MergeTree ORDER BY id"), "INSERT INTO queued (id) SETTINGS async_insert = 1, wait_for_async_insert = 0 VALUES (1)",
		"SYSTEM FLUSH LOGS",
	)
	tables := r.rows(tablesSQL)
	refused := func(request rebuild.Request, reason string) {
		t.Helper()
		_, err := rebuild.Rebuilder{DB: r.db, Restricted: true}.Run(t.Context(), request)
		wantRefusal(t, err, reason)
	}
	for name, reason := range map[string]string{
		"unversioned": "without a version", "signs": "order of inserts", "lasts": "the aggregate in last", "sums": "would be merged into one",
		"memory": "not an engine of the MergeTree family", "watcher": "not an engine of the MergeTree family", "thinned": "TTL with GROUP BY",
		"retried": "repeated across the exchange", "watched": "watcher reads", "buffered": "buffer writes", "refreshed": "refresher writes",
		"stuck": "1 unfinished mutations", "queued": "wait_for_async_insert = 0",
	} {
		refused(rebuild.Request{Table: name, PartitionBy: "id % 2"}, reason)
	}
	for key, reason := range map[string]string{
		"id +": "not an expression", "id) FROM plain WHERE (1": "not an expression", "id); SELECT (1": "not an expression", " ": "not an expression",
		"colour": "colour is not a column", "(SELECT 1)": "SELECT", "id IN plain": "IN", "id AS x": "AS", "{p:String}": "p is not a column",
		"file('absent.txt')": "file is not one of", "`file`('absent.txt')": "not one of", "id + sleep(1)": "sleep is not one of",
		"toYYYYMM(id, id, id)": "cannot compute", "id": "partitions, and the most is", "tuple()": "already has", "()": "already has",
		"toNullable(v)": "not one of", "if(v > 0, NULL, 1)": "will not make the new table", strings.Repeat("v+", 1001): "longer than",
	} {
		refused(rebuild.Request{Table: "plain", PartitionBy: key}, reason)
	}
	for engine, reason := range map[string]string{
		"ReplacingMergeTree": "merges rows differently", "ReplicatedMergeTree": "is not replicated", "Log": "MergeTree family",
		"ReplacingMergeTree(lower(v))": "arguments are columns", "MergeTree SETTINGS a = 1": "not an expression", "MergeTree()": "already has",
	} {
		refused(rebuild.Request{Table: "plain", Engine: engine}, reason)
	}
	refused(rebuild.Request{Table: "plain"}, "no rebuild to resume")
	refused(rebuild.Request{Table: "sampled", OrderBy: "day"}, "by which the table is sampled")
	refused(rebuild.Request{Table: "versions", OrderBy: "id"}, "would be merged into one")
	refused(rebuild.Request{Table: "versions", OrderBy: "id, v, day"}, "would be kept apart")
	r.want(tablesSQL, tables...)

	if _, err := (rebuild.Rebuilder{DB: r.db}).Plan(t.Context(), rebuild.Request{Table: "versions", OrderBy: "(v, cityHash64(id), id)"}); err != nil {
		t.Errorf("a key that tells the same rows apart: %v", err)
	}
	// The filter stands for a row policy, which no setting overrides.
	filtered, err := remote.Open(t.Context(), remote.Options{
		DSN: chtest.NewServer(t).DSN(), Database: r.database, Settings: clickhouse.Settings{"additional_table_filters": "{'plain':'id>0'}"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = filtered.Close() }()
	_, err = rebuild.Rebuilder{DB: filtered}.Run(t.Context(), rebuild.Request{Table: "plain", PartitionBy: "v"})
	wantRefusal(t, err, "hides rows")
}

func TestPlanNamesTheQueriesThatGetSlower(t *testing.T) {
	r := newRig(t, "CREATE TABLE t (id UInt64, day Date, v UInt64) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY id SETTINGS index_granularity = 8",
		"INSERT INTO t SELECT number, toDate('2026-01-01') + number % 80, number FROM numbers(800)")
	for _, sql := range []string{
		"SELECT sum(v) FROM t WHERE day >= '2026-03-01'", "SELECT sum(v) FROM t WHERE day >= '2026-03-02'",
		"SELECT max(day) FROM t WHERE t.id = 7", "SELECT day, sum(id) FROM t WHERE v > 1 GROUP BY day",
	} {
		if _, err := r.db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(clickhouse.Row) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	r.exec("SYSTEM FLUSH LOGS")
	slower := func(request rebuild.Request, want ...string) {
		t.Helper()
		plan, err := rebuild.Rebuilder{DB: r.db}.Plan(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, q := range plan.Slower {
			got = append(got, q.Query+": "+q.Reason)
		}
		if diff := cmp.Diff(want, got); diff != "" || plan.Rows != 800 || plan.From.Partitions != 3 || plan.BytesNeeded == 0 {
			t.Errorf("%+v (-want +got):\n%s", plan, diff)
		}
	}
	slower(rebuild.Request{Table: "t", PartitionBy: "tuple()"}, "SELECT sum(v) FROM t WHERE day >= ?: its filter on day no longer skips partitions")
	slower(rebuild.Request{Table: "t", PartitionBy: "toYear(day)"}, "SELECT sum(v) FROM t WHERE day >= ?: its filter on day finds larger partitions")
	slower(rebuild.Request{Table: "t", PartitionBy: "day"})
	slower(rebuild.Request{Table: "t", PartitionBy: "tuple()", OrderBy: "day, id"}, "SELECT max(day) FROM t WHERE t.id = ?: its filter on id no longer leads the sort key")
	r.want(tablesSQL, "('t')")
}

func TestAKeyThatWouldFailInsertsNeedsForce(t *testing.T) {
	const columns = "(project UInt16, at DateTime, born Date, v UInt8) ENGINE = "
	const rows = " SELECT number % 150, 1767225600 + number * 86400, toDate(number), 1 FROM numbers(150)"
	r := newRig(t, "CREATE TABLE t "+columns+"MergeTree ORDER BY (project, at)", "INSERT INTO t"+rows,
		"CREATE TABLE versions "+columns+"ReplacingMergeTree(v) ORDER BY (project, at)", "INSERT INTO versions"+rows)
	for request, warns := range map[rebuild.Request]bool{
		{Table: "t", PartitionBy: "project"}:                    true,
		{Table: "t", PartitionBy: "project % 101"}:              true,
		{Table: "t", PartitionBy: "project % 100"}:              false,
		{Table: "t", PartitionBy: "toDate(at)"}:                 false,
		{Table: "t", PartitionBy: "(toDate(at), project % 50)"}: false,
		{Table: "t", PartitionBy: "(toDate(at), project % 51)"}: true,
		{Table: "t", PartitionBy: "cityHash64(at)"}:             true,
		{Table: "t", PartitionBy: "born"}:                       true,
		{Table: "versions", PartitionBy: "toDate(at)"}:          true,
	} {
		plan, err := rebuild.Rebuilder{DB: r.db}.Plan(t.Context(), request)
		if err != nil || strings.Contains(strings.Join(plan.Notes, " "), "Too many partitions") != warns {
			t.Errorf("%+v: got %+v, %v", request, plan, err)
		}
	}
	byProject := rebuild.Request{Table: "t", PartitionBy: "project % 101"}
	_, err := rebuild.Rebuilder{DB: r.db}.Run(t.Context(), byProject)
	wantRefusal(t, err, "can touch 101 partitions")
	r.want(tablesSQL, "('t')", "('versions')")
	r.exec("INSERT INTO t" + rows)

	forced := rebuild.Rebuilder{DB: r.db, Force: true}
	if _, err := forced.Run(t.Context(), byProject); err != nil {
		t.Fatal(err)
	}
	const tooManyParts = 252
	if err := r.db.Exec(t.Context(), clickhouse.Statement{SQL: "INSERT INTO t" + rows}); !clickhouse.HasCode(err, tooManyParts) {
		t.Errorf("the insert that was warned of: %v", err)
	}
	if err := forced.DropOld(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	if plan, err := forced.Plan(t.Context(), rebuild.Request{Table: "t", OrderBy: "at"}); err != nil || len(plan.Notes) > 0 {
		t.Errorf("with the partition key that it has: %+v, %v", plan, err)
	}
}
