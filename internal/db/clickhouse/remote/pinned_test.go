package remote_test

import (
	"net/url"
	"slices"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// withProfile opens a database whose connections have settings, as a user's profile would give them.
func withProfile(t *testing.T, dsn, database string, profile clickhouse.Settings) clickhouse.DB {
	t.Helper()
	options := url.Values{}
	for name, value := range profile {
		options.Set(name, value)
	}
	return chtest.Open(t, dsn+"?"+options.Encode(), database)
}

func TestAProfileChangesNoAnswer(t *testing.T) {
	server := chtest.NewServer(t)
	plain, database := server.NewDatabase(t)
	mustExec(t, plain, "CREATE TABLE t (id UInt8, v UInt8) ENGINE = ReplacingMergeTree PARTITION BY v ORDER BY id")
	mustExec(t, plain, "INSERT INTO t VALUES (1, 1), (1, 2), (2, 2)")
	const ids, many = "SELECT toString(id) FROM t ORDER BY id", "(SELECT number FROM numbers(200000))"
	for _, c := range []struct {
		profile clickhouse.Settings
		sql     string
		// want is nil where the profile's limit must fail the query.
		want []string
	}{
		{clickhouse.Settings{"limit": "1"}, ids, []string{"1", "1", "2"}},
		{clickhouse.Settings{"offset": "1"}, ids, []string{"1", "1", "2"}},
		{clickhouse.Settings{"final": "1"}, ids, []string{"1", "1", "2"}},
		{clickhouse.Settings{"additional_result_filter": "0"}, ids, []string{"1", "1", "2"}},
		{clickhouse.Settings{"additional_table_filters": "{'t':'v=2'}"}, ids, []string{"1", "1", "2"}},
		{clickhouse.Settings{"do_not_merge_across_partitions_select_final": "1"}, "SELECT toString(count()) FROM t FINAL", []string{"2"}},
		{clickhouse.Settings{"max_rows_in_set": "9", "set_overflow_mode": "break"}, "SELECT toString(199999 IN " + many + ")", nil},
		{clickhouse.Settings{"max_rows_in_distinct": "9", "distinct_overflow_mode": "break"}, "SELECT toString(count()) FROM (SELECT DISTINCT * FROM " + many + ")", nil},
		{clickhouse.Settings{"join_use_nulls": "1"}, "SELECT toTypeName(b) FROM (SELECT 1 AS a) AS l LEFT JOIN (SELECT 2 AS a, 2 AS b) AS r USING a", []string{"UInt8"}},
		{clickhouse.Settings{"aggregate_functions_null_for_empty": "1"}, "SELECT ifNull(toString(sum(v)), 'null') FROM t WHERE id = 9", []string{"0"}},
		{clickhouse.Settings{"empty_result_for_aggregation_by_empty_set": "1"}, "SELECT toString(sum(v)) FROM t WHERE id = 9", []string{"0"}},
		{clickhouse.Settings{"transform_null_in": "1"}, "SELECT ifNull(toString(NULL IN (1, NULL)), 'null')", []string{"null"}},
		{clickhouse.Settings{"output_format_json_quote_64bit_integers": "1"}, "SELECT toJSONString(toUInt64(1))", []string{"1"}},
	} {
		ask := func(db clickhouse.DB, settings clickhouse.Settings) bool {
			got, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: c.sql, Settings: settings})
			return (err != nil) == (c.want == nil) && slices.Equal(got, c.want)
		}
		if ask(plain, c.profile) {
			t.Errorf("%v does not change %s, so the case proves nothing", c.profile, c.sql)
		}
		if !ask(withProfile(t, server.DSN(), database, c.profile), nil) {
			t.Errorf("%v changes %s", c.profile, c.sql)
		}
	}
}

func TestEveryLimitFailsAQuery(t *testing.T) {
	server := chtest.NewServer(t)
	plain, database := server.NewDatabase(t)
	const modes = "SELECT name FROM system.settings WHERE startsWith(type, 'OverflowMode') AND name NOT LIKE 'query_cache%' AND NOT is_obsolete"
	names, err := clickhouse.Values[string](t.Context(), plain, clickhouse.Statement{SQL: modes})
	if err != nil || len(names) < 10 {
		t.Fatalf("got %v, %v", names, err)
	}
	profile := clickhouse.Settings{}
	for _, name := range names {
		profile[name] = "break"
	}
	for _, dsn := range []string{server.DSN(), server.HTTPDSN()} {
		left, err := clickhouse.Values[string](t.Context(), withProfile(t, dsn, database, profile), clickhouse.Statement{SQL: modes + " AND value != 'throw'"})
		if err != nil || len(left) > 0 {
			t.Errorf("not pinned: %v, %v", left, err)
		}
	}
}

func TestOnlyInsertDeduplicateDropsARepeatedBlock(t *testing.T) {
	server := chtest.NewServer(t)
	for asked, want := range map[string]uint64{"": 4, "1": 2} {
		plain, database := server.NewDatabase(t)
		mustExec(t, plain, "CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n SETTINGS non_replicated_deduplication_window = 10")
		options := remote.Options{DSN: server.DSN() + "?deduplicate_insert=enable&deduplicate_insert_select=enable_even_for_bad_queries", Database: database}
		if asked != "" {
			options.Settings = clickhouse.Settings{"insert_deduplicate": asked}
		}
		db, err := remote.Open(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		for range 2 {
			if err := db.Insert(t.Context(), clickhouse.Batch{Table: "t", Columns: []clickhouse.Column{{Name: "n", Type: "UInt8", Values: []uint8{1}}}}); err != nil {
				t.Fatal(err)
			}
			mustExec(t, db, "INSERT INTO t SELECT 2 AS n ORDER BY ALL")
		}
		if got := value[uint64](t, db, "SELECT count() FROM t"); got != want {
			t.Errorf("insert_deduplicate = %q: %d rows, want %d", asked, got, want)
		}
	}
}

// A setting that this server lacks stands for one that an older server would.
func TestOnlyListedSettingsAreSent(t *testing.T) {
	server := chtest.NewServer(t)
	for _, dsn := range []string{server.DSN(), server.HTTPDSN()} {
		got, err := clickhouse.Values[string](t.Context(), chtest.NewOn(t, dsn), clickhouse.Statement{
			SQL:      "SELECT concat(getSetting('max_threads'), ' ', (SELECT getSetting('max_block_size') SETTINGS later = 1, max_block_size = 7)) SETTINGS later = 1",
			Settings: clickhouse.Settings{"later": "1", "max_threads": "5"},
		})
		if err != nil || !slices.Equal(got, []string{"5 7"}) {
			t.Errorf("%s: got %v, %v", dsn, got, err)
		}
	}
}
