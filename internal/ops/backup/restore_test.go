package backup

import (
	"bytes"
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
