package backup

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func wantValues(t *testing.T, db clickhouse.DB, sql string, want ...string) {
	t.Helper()
	if got, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: sql}); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s gives %q, %v; want %q", sql, got, err, want)
	}
}

func TestARestoreThatFailsCanOnlyBeRepeated(t *testing.T) {
	const definition = `{"definition":"(n UInt8) ENGINE = MergeTree ORDER BY n","structure":"n UInt8"}`
	db := chtest.New(t)
	f := func(want string, unfinished bool, entries ...string) {
		t.Helper()
		_, err := Restore(t.Context(), db, bytes.NewReader(archive(t, entries...)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if err := CheckRestored(t.Context(), db); (err != nil) != unfinished {
			t.Errorf("after %q, a start gets %v", want, err)
		}
	}
	begun := []string{headerEntry, thisFormat, "t/table.json", definition}

	f(ErrDamaged.Error(), false, "notes.txt", "")
	wantValues(t, db, "SHOW TABLES")
	f("it ends too soon", true, append(begun, "t/000001.rows", "\x09")...)
	f(ErrDamaged.Error(), true, headerEntry, thisFormat, "t/table.json", "{")
	f("t has 1 rows, and the backup 2", true, append(begun, "t/000001.rows", "\x09", summaryEntry, twoRows)...)
	f("it has migration 9999", true, headerEntry, thisFormat,
		"schema_migrations/table.json", `{"definition":"(version UInt32) ENGINE = MergeTree ORDER BY version","structure":"version UInt32"}`,
		"schema_migrations/000001.rows", "\x0f\x27\x00\x00", summaryEntry, `{}`)

	whole := append(begun, "t/000001.rows", "\x01", "t/000002.rows", "\x02", summaryEntry, twoRows)
	f("", false, whole...)
	f(errNotEmpty.Error(), false, whole...)
	wantValues(t, db, "SELECT toString(n) FROM t ORDER BY n", "1", "2")
}

func TestADefinitionKeepsOnlyThePlainEngine(t *testing.T) {
	db := chtest.New(t)
	f := func(name, engine, want string) {
		t.Helper()
		const head, tail = "(n UInt8, v UInt8)\nENGINE = ", "\nORDER BY n"
		if got := unreplicated(head + engine + tail); got != head+want+tail {
			t.Errorf("got %q, want the engine %s", got, want)
		}
		entry, err := json.Marshal(table{head + engine + tail, "n UInt8, v UInt8"})
		if err == nil {
			err = restoring{db, map[string]table{}}.load(t.Context(), name+"/"+tableEntry, entry)
		}
		if err != nil {
			t.Errorf("restore %s: %v", engine, err)
		}
	}
	f("cloud", "SharedMergeTree('/clickhouse/tables/{uuid}/{shard}', '{replica}')", "MergeTree")
	f("versions", "SharedReplacingMergeTree('/clickhouse/tables/{uuid}/{shard}', '{replica}', v)", "ReplacingMergeTree(v)")
	f("bare", "SharedReplacingMergeTree(v)", "ReplacingMergeTree(v)")
	f("replicated", "ReplicatedAggregatingMergeTree('/griddle/main', 'db1:9000')", "AggregatingMergeTree")
	f("plain", "ReplacingMergeTree(v)", "ReplacingMergeTree(v)")
}
