package embedded_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

// What every driver must do is tested in the package clickhouse.

type statement = clickhouse.Statement

func expect[T any](t *testing.T, db clickhouse.DB, query statement, want ...T) {
	t.Helper()
	var got []T
	_, err := db.Query(t.Context(), query, func(row clickhouse.Row) error {
		got = append(got, *new(T))
		return row.Scan(&got[len(got)-1])
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got):\n%s", query.SQL, err, diff)
	}
}

func mustExec(t *testing.T, db clickhouse.DB, sql string) {
	t.Helper()
	if err := db.Exec(t.Context(), statement{SQL: sql}); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func discard(clickhouse.Row) error { return nil }

func TestSetEndsWithItsStatement(t *testing.T) {
	db := chtest.NewEmbedded(t)
	mustExec(t, db, "SET max_rows_to_read = 9")
	expect(t, db, statement{SQL: "SELECT toString(getSetting('max_rows_to_read'))"}, "0")
}

func TestGoStillRecoversFromNilDereference(t *testing.T) {
	db := chtest.NewEmbedded(t)
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
		expect(t, db, statement{SQL: "SELECT 'alive'"}, "alive")
	}()
	missing := map[string]*uint8{}["absent"]
	_, _ = db.Query(t.Context(), statement{SQL: "SELECT 1", Stream: true}, func(clickhouse.Row) error {
		*missing = 1
		return nil
	})
}

func TestSourcesAreRefused(t *testing.T) {
	const accessDenied = 497
	db := chtest.NewEmbedded(t)
	path := filepath.Join(t.TempDir(), "private.txt")
	if err := os.WriteFile(path, []byte("private\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{
		"SELECT * FROM file({path:String}, LineAsString)",
		"CREATE TABLE t (line String) ENGINE = File(LineAsString, {path:String})",
	} {
		err := db.Exec(t.Context(), statement{SQL: sql, Params: clickhouse.Params{"path": clickhouse.String(path)}})
		if !clickhouse.HasCode(err, accessDenied) {
			t.Errorf("%s: got %v, want error %d", sql, err, accessDenied)
		}
	}
}
