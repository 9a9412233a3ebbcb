package embedded_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
)

const roleVariable = "GRIDDLE_TEST_ROLE"

// role tells a test which of its processes it is in. It is empty in the first.
func role() string { return os.Getenv(roleVariable) }

// rerun runs the calling test in a new process, as one has only one engine.
func rerun(t *testing.T, role string, environment ...string) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(append(os.Environ(), roleVariable+"="+role), environment...)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("as %s: %v\n%s", role, err, output)
	}
}

func open(t *testing.T, options embedded.Options) *embedded.DB {
	t.Helper()
	db, err := embedded.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestDataFolder(t *testing.T) {
	options := embedded.Options{Dir: "my données", Settings: clickhouse.Settings{"use_query_condition_cache": "0"}}
	switch role() {
	case "":
		rerun(t, "owner", "TZ=Asia/Kolkata")
	case "second":
		if _, err := embedded.Open(t.Context(), options); !errors.Is(err, embedded.ErrInUse) {
			t.Errorf("got %v, want %v", err, embedded.ErrInUse)
		}
	case "owner":
		t.Chdir(t.TempDir())
		if err := os.WriteFile("config.xml", []byte("someone else's"), 0o600); err != nil {
			t.Fatal(err)
		}
		db := open(t, options)
		mustExec(t, db, "CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n SETTINGS fsync_part_directory = 1")
		if err := db.Insert(t.Context(), clickhouse.Batch{Table: "t", Columns: []clickhouse.Column{{Name: "n", Type: "UInt64", Values: []uint64{0, 1, 2}}}}); err != nil {
			t.Fatal(err)
		}
		rerun(t, "second")
		if _, err := embedded.Open(t.Context(), embedded.Options{Dir: "other"}); err == nil {
			t.Error("one process opened two folders")
		}
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}

		db = open(t, options)
		expect[uint64](t, db, statement{SQL: "SELECT n FROM t"}, 0, 1, 2)
		expect(t, db, statement{SQL: "SELECT getSetting('use_query_condition_cache')"}, false)
		expect(t, db, statement{SQL: "SELECT toString(toDateTime(0))"}, "1970-01-01 00:00:00")
	}
}

func TestMemoryLimit(t *testing.T) {
	if role() == "" {
		rerun(t, "limited")
		return
	}
	db := open(t, embedded.Options{Dir: t.TempDir(), MemoryLimit: 1 << 30})
	// Both need over a gigabyte. Only the grouping can go to disk.
	const wideKeys = "SELECT concat(toString(number), repeat('x', 500)) AS key FROM numbers(2400000)"
	small := clickhouse.Settings{"max_block_size": "8192"}
	expect[uint64](t, db, statement{SQL: "SELECT count() FROM (" + wideKeys + " GROUP BY key)", Settings: small}, 2_400_000)
	_, err := db.Query(t.Context(), statement{SQL: "SELECT length(groupArray(key)) FROM (" + wideKeys + ")", Settings: small}, discard)
	if !clickhouse.HasCode(err, clickhouse.MemoryLimitExceeded) {
		t.Errorf("got %v, want error %d", err, clickhouse.MemoryLimitExceeded)
	}
}

func TestMissingEngineSaysWhatToDo(t *testing.T) {
	if role() == "" {
		empty := t.TempDir()
		rerun(t, "npm pack", "CHDB_LIB_PATH=", "PATH="+empty, "HOME="+empty, "XDG_CACHE_HOME="+empty)
		rerun(t, "CHDB_LIB_PATH: stat", "CHDB_LIB_PATH="+filepath.Join(empty, "absent.so"))
		if runtime.GOARCH == "amd64" {
			rerun(t, "lacks AVX2", "GODEBUG=cpu.avx2=off")
		}
		return
	}
	if _, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), role()) {
		t.Errorf("got %v, want %q in it", err, role())
	}
}

func TestDatabasesAreApart(t *testing.T) {
	first, second := chtest.NewEmbedded(t), chtest.NewEmbedded(t)
	mustExec(t, first, "CREATE TABLE t (n UInt64) ENGINE = Memory")
	expect(t, first, statement{SQL: "SHOW TABLES"}, "t")
	expect[string](t, second, statement{SQL: "SHOW TABLES"})
}
