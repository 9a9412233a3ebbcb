// Package chtest gives a test a database of its own on the real engine.
package chtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	_ "github.com/griddlehq/griddle/internal/testenv" // It keeps the engine's files in memory.
)

var databaseCount atomic.Int64

type engine struct {
	dir   string
	admin clickhouse.DB
}

// sharedEngine stays open until the process ends, as starting one takes longer than most tests.
var sharedEngine = sync.OnceValues(func() (engine, error) {
	dir, err := os.MkdirTemp("", "griddle-test-")
	if err != nil {
		return engine{}, err
	}
	if err := removeAtExit(dir); err != nil {
		return engine{}, err
	}
	admin, err := embedded.Open(context.Background(), embedded.Options{Dir: dir, Progress: os.Stderr})
	return engine{dir, admin}, err
})

// removeAtExit leaves the job to a shell, which sees its input end when this
// process does. That needs no TestMain, and works after a panic or a timeout.
func removeAtExit(dir string) error {
	remover := exec.Command("sh", "-c", `trap '' INT TERM; read -r _; rm -rf "$1"`, "sh", dir)
	if _, err := remover.StdinPipe(); err != nil {
		return err
	}
	if err := remover.Start(); err != nil {
		return err
	}
	// Waiting holds on to the pipe, which the garbage collector would close.
	go func() { _ = remover.Wait() }()
	return nil
}

// New returns an empty database that is dropped when the test ends. Parallel
// tests may each have one. It is on the server that GRIDDLE_TEST_CLICKHOUSE
// names, and its cluster GRIDDLE_TEST_CLUSTER if that is set, or else embedded.
func New(t testing.TB) clickhouse.DB {
	t.Helper()
	switch dsn := os.Getenv(serverVariable); dsn {
	case "":
		return NewEmbedded(t)
	case "server":
		return NewOn(t, NewServer(t).DSN())
	case "shards":
		return NewShards(t).NewDatabase(t)
	default:
		if name := os.Getenv(clusterVariable); name != "" {
			return Cluster{DSN: dsn, Name: name}.NewDatabase(t)
		}
		return NewOn(t, dsn)
	}
}

// NewEmbedded is New on the embedded engine. A process that uses it cannot open another data folder.
func NewEmbedded(t testing.TB) clickhouse.DB {
	t.Helper()
	db, drop, err := openEmbedded()
	if err != nil {
		t.Fatalf("open a database: %v", err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Errorf("close the database: %v", err)
		}
		if err := drop(); err != nil {
			t.Errorf("drop the database: %v", err)
		}
	})
	return db
}

func openEmbedded() (db clickhouse.DB, drop func() error, err error) {
	shared, err := sharedEngine()
	if err != nil {
		return nil, nil, fmt.Errorf("start the engine: %w", err)
	}
	ctx, name := context.Background(), fmt.Sprintf("test_%d", databaseCount.Add(1))
	db, err = embedded.Open(ctx, embedded.Options{Dir: shared.dir, Database: name})
	return db, func() error {
		return shared.admin.Exec(ctx, clickhouse.Statement{SQL: "DROP DATABASE " + name + " SYNC"})
	}, err
}
