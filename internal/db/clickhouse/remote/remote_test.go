package remote_test

import (
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// What every driver must do is tested in the package clickhouse.

func mustExec(t *testing.T, db clickhouse.DB, sql string) {
	t.Helper()
	if err := db.Exec(t.Context(), clickhouse.Statement{SQL: sql}); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func value[T any](t *testing.T, db clickhouse.DB, sql string) (got T) {
	t.Helper()
	if _, err := db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error { return row.Scan(&got) }); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return got
}

func expectRefusal(t *testing.T, dsn, want string) {
	t.Helper()
	db, err := remote.Open(t.Context(), remote.Options{DSN: dsn})
	if err == nil {
		_ = db.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("%s: got %v, want an error about %q, without the password", dsn, err, want)
	}
}

func TestDatabaseIsMadeOnlyIfMissing(t *testing.T) {
	server := chtest.NewServer(t, chtest.User{Name: "reader", Grants: []string{"SELECT ON shop.t"}})
	owner := chtest.Open(t, server.DSN(), "shop")
	mustExec(t, owner, "CREATE TABLE t ENGINE = Memory AS SELECT 7 AS n")
	reader := server.DSNOf("reader")

	db := chtest.Open(t, reader+"/shop", "")
	if got := value[uint8](t, db, "SELECT n FROM t"); got != 7 || db.Exclusive() {
		t.Errorf("got %d, exclusive %v", got, db.Exclusive())
	}
	if err := db.Exec(t.Context(), clickhouse.Statement{SQL: "DROP TABLE t"}); !clickhouse.HasCode(err, 497) {
		t.Errorf("a reader dropped a table: %v", err)
	}
	expectRefusal(t, reader+"/other", "Not enough privileges")
}

func TestErrorsHoldNoPassword(t *testing.T) {
	const login = "me:hunter2@"
	server := chtest.NewServer(t, chtest.User{Name: "me"})
	broken := newProxy(t, server.NativeAddress, nil)
	broken.refusing.Store(true)
	for dsn, want := range map[string]string{
		"clickhouse://" + login + server.NativeAddress:                        "Authentication failed",
		"http://" + login + server.HTTPAddress:                                "Authentication failed",
		"http://" + login + broken.address:                                    broken.address,
		"clickhouse://" + broken.address + "?password=hunter2":                broken.address,
		"clickhouse://me:hunter%zz@" + server.NativeAddress:                   "percent-encode",
		"clickhouse://me:1/hunter@" + server.NativeAddress:                    "percent-encode",
		"clickhouse://" + login + server.NativeAddress + "?dial_timeout=soon": "check its options",
		"postgres://" + login + server.NativeAddress:                          "clickhouse://USER",
		login + server.NativeAddress:                                          "clickhouse://USER",
	} {
		expectRefusal(t, dsn, want)
	}
}
