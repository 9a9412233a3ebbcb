package rebuild_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/rebuild"
)

func TestDefinitionAndValuesAreKept(t *testing.T) {
	const name = "`o'dd ta\\`ble`"
	r := newRig(t, "CREATE TABLE "+name+` (
		id UInt64 COMMENT 'it\'s (the) key, TTL 1' CODEC(Delta, ZSTD(3)), day Date DEFAULT today(), noise UInt32 MATERIALIZED rand(),
		twice ALIAS id * 2, raw String EPHEMERAL 'x', note Nullable(String), tags Map(String, Array(Nullable(UInt8))), doc JSON,
		nest Nested(a UInt8), secret String TTL day + INTERVAL 1 DAY, kind LowCardinality(String), price Decimal(9, 2), u UUID,
		INDEX by_kind kind TYPE set(10) GRANULARITY 2, PROJECTION kinds (SELECT kind, count() GROUP BY kind), CONSTRAINT small CHECK id < 1000
	) ENGINE = MergeTree PARTITION BY toYYYYMM(day) PRIMARY KEY id ORDER BY (id, day) SAMPLE BY id TTL day + INTERVAL 100 DAY WHERE id > 5
	SETTINGS index_granularity = 16, lightweight_mutation_projection_mode = 'rebuild' COMMENT 'Kept ORDER BY \'x\\'`,
		"INSERT INTO "+name+` (id, day, note, tags, doc, secret) SELECT number, today() - number * 10, if(number % 2, NULL, 'n'), map('k', [1, NULL]), '{"a":1}', 's' FROM numbers(20)`,
		"DELETE FROM "+name+" WHERE id = 3")
	const values = "SELECT id, day, noise, twice, note, tags, doc FROM " + name + " WHERE id < 9"
	const definition = "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() AND startsWith(name, 'o')"
	rows, before := r.rows(values), r.rows(definition)[0]

	r.run(r.db, rebuild.Request{Table: "o'dd ta`ble", PartitionBy: "toYear(day) -- yearly", OrderBy: "id, kind"})
	r.want(values, rows...)
	r.want(definition, strings.NewReplacer("toYYYYMM(day)", "toYear(day)", "(id, day)", "(id, kind)").Replace(before))
	r.want("SELECT count() > 0 FROM system.projection_parts WHERE database = currentDatabase() AND startsWith(table, 'o') AND active", "(1)")
}

// Each table must answer as a twin that got the same inserts and was left alone.
func TestMergingEnginesUnderWrites(t *testing.T) {
	onlyInFull(t)
	for engine, c := range map[string]struct{ column, value, read string }{
		"SummingMergeTree":                      {"v Int64", "1", "id, sum(v) FROM %s GROUP BY id"},
		"AggregatingMergeTree":                  {"v AggregateFunction(sum, UInt64)", "initializeAggregation('sumState', number)", "id, sumMerge(v) FROM %s GROUP BY id"},
		"VersionedCollapsingMergeTree(sign, v)": {"sign Int8, v UInt8", "if((number + @) % 3, 1, -1), 1", "id, sum(sign) AS s FROM %s GROUP BY id HAVING s != 0"},
		// Every version is the same, so the later insert wins.
		"ReplacingMergeTree(v, gone)": {"v UInt8, gone UInt8, round UInt8", "1, (number + @) % 3 = 0, @", "* FROM %s FINAL"},
	} {
		t.Run(engine, func(t *testing.T) {
			r, round := newRig(t, "CREATE TABLE t (id UInt64, "+c.column+") ENGINE = "+engine+" PARTITION BY id % 2 ORDER BY id", "CREATE TABLE twin AS t"), 0
			write := func() {
				round++
				rows := fmt.Sprintf("SELECT number, %s FROM numbers(%d)", strings.ReplaceAll(c.value, "@", fmt.Sprint(round)), 20-round)
				r.exec("INSERT INTO t "+rows, "INSERT INTO twin "+rows)
			}
			write()
			write()
			exchanged := false
			status := r.run(hooked{r.db, func(step string) error {
				if step == "stage" && !exchanged || step == "exchange" {
					exchanged = step == "exchange"
					write()
				}
				return nil
			}}, rebuild.Request{Table: "t", PartitionBy: "tuple()"})
			r.exec("OPTIMIZE TABLE t FINAL")
			r.want("SELECT "+fmt.Sprintf(c.read, "t"), r.rows("SELECT "+fmt.Sprintf(c.read, "twin"))...)
			r.want(tablesSQL + " AND engine_full LIKE '%max_bytes_to_merge%'")
			if status.LateRows == 0 || len(status.Warnings) > 0 {
				t.Errorf("want late rows and no warning: %+v", status)
			}
		})
	}
}

func TestChangeUnderTheCopyStartsItOver(t *testing.T) {
	const withPatches = " SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1"
	for i, c := range []struct{ engine, settings, change, want string }{
		{"MergeTree", "", "ALTER TABLE t DROP PARTITION 0", "(5,5)"},
		{"ReplacingMergeTree(v)", "", "ALTER TABLE t DROP PARTITION 0", "(5,5)"},
		{"MergeTree", "", "ALTER TABLE t UPDATE v = 2 WHERE n = 0", "(10,11)"},
		{"ReplacingMergeTree(v)", "", "DELETE FROM t WHERE n = 0", "(9,9)"},
		{"ReplacingMergeTree(v)", withPatches, "UPDATE t SET w = 5 WHERE n = 0", "(10,15)"},
		{"MergeTree", "", "ALTER TABLE t MODIFY COMMENT 'new'", "(10,10)"},
		{"SummingMergeTree", "", "INSERT INTO t VALUES (1, 1, 0); OPTIMIZE TABLE t FINAL", "(10,11)"},
	} {
		t.Run(c.engine+" "+c.change, func(t *testing.T) {
			// The first is seen by the verification alone.
			if i > 0 {
				onlyInFull(t)
			}
			r := newRig(t, "CREATE TABLE t (n UInt64, v UInt8, w UInt8) ENGINE = "+c.engine+" PARTITION BY n % 2 ORDER BY n"+c.settings,
				"INSERT INTO t SELECT number, 1, 0 FROM numbers(10)")
			status := r.run(at(r.db, "move", func() { r.exec(strings.Split(c.change, "; ")...) }), rebuild.Request{Table: "t", PartitionBy: "tuple()"})
			r.want("SELECT uniqExact(n), sum(v + w) FROM t", c.want)
			if status.Restarts != 1 || len(status.Warnings) > 0 {
				t.Errorf("want one restart and no warning: %+v", status)
			}
		})
	}
}

func TestWhatCannotBeMendedIsReported(t *testing.T) {
	onlyInFull(t)
	for change, warning := range map[string]string{
		"ALTER TABLE t DELETE WHERE n = 0": "mutated just before the exchange",
		"ALTER TABLE t DROP PARTITION 0":   "the old table has 5 rows, and 10 were copied",
	} {
		r := newRig(t, numbers)
		status := r.run(at(r.db, "exchange", func() { r.exec(change) }), byThree)
		if len(status.Warnings) != 1 || !strings.Contains(status.Warnings[0], warning) {
			t.Errorf("%s: got %q, want %q", change, status.Warnings, warning)
		}
		r.exec("INSERT INTO rebuild_old_t SELECT 77")
		wantRefusal(t, impatient(r.db).DropOld(t.Context(), "t"), "after the rebuild ended")
	}
}

func TestStoppedWritersAreHeldToTheirWord(t *testing.T) {
	onlyInFull(t)
	r := newRig(t, "CREATE TABLE t (n UInt64, v UInt8) ENGINE = ReplacingMergeTree PARTITION BY n % 2 ORDER BY n",
		"CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY n AS SELECT n FROM t", "INSERT INTO t VALUES (1, 1)")
	request, written := rebuild.Request{Table: "t", PartitionBy: "tuple()", WritersStopped: true}, 1
	_, err := impatient(hooked{r.db, func(step string) error {
		if step == "move" {
			written++
			r.exec(fmt.Sprintf("INSERT INTO t VALUES (1, %d)", written))
		}
		return nil
	}}).Run(t.Context(), request)
	wantRefusal(t, err, "still being written")

	r.run(r.db, request)
	r.want("SELECT * FROM t FINAL", fmt.Sprintf("(1,%d)", written))
	// The view saw nothing of the copy, and follows the new table.
	r.exec("INSERT INTO t VALUES (2, 1)")
	r.want("SELECT count() FROM v", fmt.Sprintf("(%d)", written+1))
}

func TestRegroupAndCancel(t *testing.T) {
	onlyInFull(t)
	r := newRig(t, numbers, "INSERT INTO t SELECT 1")
	const definitions = "SELECT create_table_query FROM system.tables WHERE database = currentDatabase()"
	before, request := r.rows(definitions), rebuild.Request{Table: "t", Engine: "ReplacingMergeTree(n)", AllowRegroup: true}
	_, err := impatient(hooked{r.db, func(step string) error {
		return map[string]error{"exchange": errKilled}[step]
	}}).Run(t.Context(), request)
	if err := impatient(r.db).Cancel(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, r.rows(definitions)); diff != "" || !errors.Is(err, errKilled) {
		t.Errorf("after %v and a cancel (-want +got):\n%s", err, diff)
	}
	r.run(r.db, request)
	r.want("SELECT count() FROM t FINAL", "(10)")
	wantRefusal(t, impatient(r.db).Cancel(t.Context(), "t"), "already exchanged")
}
