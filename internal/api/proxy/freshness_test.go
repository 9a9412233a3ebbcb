package proxy

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/testenv"
)

func (r *rig) rowsRead(sql string) (rows int) {
	r.t.Helper()
	_, after, _ := strings.Cut(r.send(r.url, sql, sent{"wait_end_of_query": "1"}).header.Get("X-ClickHouse-Summary"), `"read_rows":"`)
	rows, err := strconv.Atoi(strings.Split(after, `"`)[0])
	must(r.t, err)
	return rows
}

func TestEveryChangeIsSeenAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	statements := []string{r.inRange(chart), r.inRange("SELECT op, sum(score), uniqExact(attrs['v'], tags) FROM spans WHERE $range GROUP BY op ORDER BY op")}
	onDay := func(daysAgo int64) string { return fmt.Sprintf("toDate(ts) = toDate(%d)", r.now-daysAgo*day) }
	for _, change := range []func(){
		func() { r.fill("spans", 10_000, 20, r.now-2*day, r.now-2*day+60) },
		func() { r.run("ALTER TABLE spans UPDATE took = took + 1, score = NULL WHERE " + onDay(1)) },
		func() { r.run("DELETE FROM spans WHERE id % 2 = 0 AND " + onDay(2)) },
		func() { r.run("OPTIMIZE TABLE spans FINAL") },
		func() {
			r.run("ALTER TABLE spans DROP PARTITION '" + time.Unix(r.now-day, 0).UTC().Format(time.DateOnly) + "'")
		},
	} {
		for _, sql := range statements {
			r.gives("", sql, warm)
		}
		change()
		for _, sql := range statements {
			r.gives("", sql, nil)
		}
	}
	for _, change := range []func(){
		func() { r.run("ALTER TABLE spans MODIFY COLUMN took UInt8") },
		func() {
			r.run("CREATE TABLE other " + spansColumns + spansEngine)
			r.fill("other", 50_000, 3000, r.now-4*day, r.now)
			r.run("EXCHANGE TABLES spans AND other")
		},
	} {
		change()
		r.gives("data_changed", statements[0], nil)
		r.gives("", statements[0], warm)
	}
}

func TestBucketsSpareTheRowsThatTheyStandFor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("CREATE TABLE dense " + spansColumns + "ENGINE = MergeTree ORDER BY ts SETTINGS index_granularity = 128")
	r.fill("dense", 0, 100_000, r.now-4*day, r.now)
	sql := r.inRange(strings.ReplaceAll(chart, "spans", "dense"))
	r.gives("", sql, warm)
	if rows := r.rowsRead(sql); rows > 5000 {
		t.Errorf("it read %d of the range's 75,000 rows", rows)
	}
	// The states of these percentiles would hold every row's four bytes, in each of two buckets.
	if bytes := r.shapes.bytes.Load(); bytes > 100_000 {
		t.Errorf("the buckets take %d bytes", bytes)
	}
}

func TestReplacingTables(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("CREATE TABLE versions " + spansColumns + "ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(ts) ORDER BY (toDate(ts), id)")
	r.run("CREATE TABLE moving " + spansColumns + "ENGINE = ReplacingMergeTree ORDER BY id")
	r.run("SYSTEM STOP MERGES versions")
	r.run("INSERT INTO versions SELECT * FROM spans")
	r.run("INSERT INTO moving SELECT * FROM spans")
	check := func(extra sent) {
		for _, from := range []string{"versions", "versions FINAL"} {
			r.compare(r.inRange(strings.ReplaceAll(chart, "spans", from)), extra)
			r.gives("", r.inRange(strings.ReplaceAll(chart, "spans", from)), warm)
		}
	}
	check(warm)
	r.run(fmt.Sprintf("INSERT INTO versions SELECT * REPLACE (toStartOfDay(ts) AS ts, 7 AS took) FROM spans WHERE id %% 3 = 0 AND toDate(ts) = toDate(%d)", r.now-2*day))
	check(nil)
	r.run("SYSTEM START MERGES versions")
	r.run("OPTIMIZE TABLE versions FINAL")
	check(nil)
	r.gives("versions_move", r.inRange(strings.ReplaceAll(chart, "spans", "moving FINAL")), warm)
}

func TestOtherTimeColumns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, declared := range []string{"Date", "DateTime", "DateTime('America/St_Johns')", "Nullable(DateTime64(9, 'Asia/Tokyo'))", "DateTime64(0)"} {
		table := fmt.Sprint("times", i)
		r.run("CREATE TABLE " + table + " (ts " + declared + ", took UInt32) ENGINE = MergeTree ORDER BY took")
		r.run("INSERT INTO " + table + " SELECT if(id % 50 = 0, NULL, ts), took FROM spans")
		sql := fmt.Sprintf("SELECT toDate(ts) AS d, count(), quantileExact(took) FROM %s WHERE ts >= toString(toDate(%d)) GROUP BY d ORDER BY d", table, r.now-3*day)
		r.gives("", sql, warm)
		r.gives("", sql, warm.with(sent{"session_timezone": "Pacific/Chatham"}))
	}
}

func TestDistributedTables(t *testing.T) {
	t.Parallel()
	servers, err := testserver.StartShards(t.Context(), 2)
	must(t, err)
	t.Cleanup(func() { servers[0].Close(); servers[1].Close() })
	r := inFrontOf(t, servers[0], Config{})
	second := &rig{t: t, server: servers[1], database: r.database}
	for i, shard := range []*rig{r, second} {
		shard.createDatabase()
		shard.run("CREATE TABLE stored " + spansColumns + spansEngine)
		shard.fill("stored", 5000*i, 3000, r.now-4*day, r.now)
	}
	r.run("CREATE TABLE spans AS stored ENGINE = Distributed(" + testserver.ClusterName + ", " + r.database + ", stored)")
	r.gives("", r.inRange(chart), warm)
	second.fill("stored", 20_000, 30, r.now-day, r.now-day+60)
	r.gives("", r.inRange(chart), nil)
}

// The answer is that of the replica behind the proxy, before it has fetched a write and after.
func TestReplicatedTables(t *testing.T) {
	t.Parallel()
	running := os.Getenv("GRIDDLE_TEST_REPLICAS")
	if running == "" {
		t.Skip("it needs replicas: run it through .ci/replicas")
	}
	address := func(name string) string {
		return strings.TrimPrefix(gjson.Get(running, "servers."+name+".dsn").String(), "clickhouse://")
	}
	r := inFrontOf(t, &testserver.Server{NativeAddress: address("r1"), HTTPAddress: "127.0.0.1:0"}, Config{MinRows: 1})
	var replicas []client.Conn
	for _, name := range []string{"r1", "r2"} {
		chtest.Open(t, "clickhouse://"+address(name), r.database)
		replica := r.connect(client.Options{Addr: []string{address(name)}})
		must(t, replica.Exec(t.Context(), fmt.Sprintf("CREATE TABLE spans %s ENGINE = ReplicatedMergeTree('/proxy/%s', '%s') ORDER BY ts", spansColumns, r.database, name)))
		replicas = append(replicas, replica)
	}
	proxied, seen := r.connect(client.Options{Addr: []string{r.nativeAt}}), map[string]bool{}
	insert := fmt.Sprintf("INSERT INTO spans (ts, op) SELECT toDateTime(%d - 60 * number), toString(rand() %% 3) FROM numbers(4000)", r.now)
	for _, steps := range [][2]string{{insert, "SELECT 1"}, {"SYSTEM STOP FETCHES spans", insert}, {"SYSTEM START FETCHES spans", "SELECT 1"}, {"SYSTEM SYNC REPLICA spans", "SELECT 1"}} {
		must(t, errors.Join(replicas[0].Exec(t.Context(), steps[0]), replicas[1].Exec(t.Context(), steps[1])))
		if !strings.Contains(steps[0], "START") {
			want := r.ask(replicas[0])
			r.rewrites(proxied, want)
			r.pinAll()
			seen[want] = true
		}
	}
	if len(seen) != 2 {
		t.Errorf("the replica had %d states", len(seen))
	}
}

func TestBucketsAreBuiltUnaskedOnlyWhereTheyGain(t *testing.T) {
	t.Parallel()
	testenv.OnlyLong(t)
	r := newRig(t)
	settles := func(reason, sql string) {
		t.Helper()
		sql = r.inRange(sql)
		eventually(t, fmt.Sprintf("%s has the reason %q", sql, reason), func() bool { return r.compare(sql, nil) == reason })
	}
	r.gives("not_built", r.inRange(chart), nil)
	settles("few_rows", chart)

	r.run("CREATE TABLE many " + spansColumns + spansEngine)
	r.run(fmt.Sprintf("INSERT INTO many (ts, id) SELECT toDateTime(%d - number %% %d), number FROM numbers(1100000)", r.now, 2*day))
	settles("", "SELECT count() FROM many WHERE $range")
	settles("too_many_groups", "SELECT id, count() FROM many WHERE $range GROUP BY id ORDER BY id LIMIT 1")

	for _, s := range r.shapes.all {
		s.locked(func() { s.original.elapsed, s.originalRows = 1, 1_100_000 })
	}
	settles("no_gain", "SELECT count() FROM many WHERE $range")
	if left, _ := os.ReadDir(r.Dir); len(left) > 0 || r.shapes.bytes.Load() != 0 {
		t.Errorf("%d files and %d bytes are left", len(left), r.shapes.bytes.Load())
	}
}

func TestTheLeastRecentlyUsedShapeMakesRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := r.inRange(chart), r.inRange(strings.ReplaceAll(chart, "(took)", "(took + 1)"))
	r.gives("", first, warm)
	r.shapes.mutex.Lock()
	r.shapes.maxBytes = r.shapes.bytes.Load() * 3 / 2
	r.shapes.mutex.Unlock()
	r.gives("", second, warm)
	r.gives("not_built", first, nil)
}

// spoil puts other bytes in every bucket. They begin with the number of rows.
func (r *rig) spoil(content ...byte) {
	files, err := os.ReadDir(r.Dir)
	must(r.t, err)
	for _, file := range files {
		must(r.t, os.WriteFile(r.Dir+"/"+file.Name(), content, 0o600))
	}
}

func TestASampleIsCheckedAgainstTheOriginal(t *testing.T) {
	t.Parallel()
	testenv.OnlyLong(t)
	r := newRig(t)
	r.VerifySample = 1
	sql := r.inRange("SELECT op, count(), any(service) != '' FROM spans WHERE $range GROUP BY op ORDER BY op LIMIT 3")
	counted := func(outcome string) func() bool {
		return func() bool {
			r.send(r.url, sql, nil)
			metrics := r.send(r.url+"/metrics?", "", nil).body
			return strings.Contains(metrics, `checks_total{outcome="`+outcome+`"} `) && !strings.Contains(metrics, `checks_total{outcome="`+outcome+`"} 0`)
		}
	}
	r.gives("", sql, warm)
	eventually(t, "a check matches", counted("matched"))
	r.spoil(0)
	eventually(t, "a check finds the rows missing", counted("differed"))
	r.gives("differed", sql, nil)
}
