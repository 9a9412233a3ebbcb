package chtest

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

// serverVariable holds the DSN of a server for New to use, or "server" or "shards" to have them started.
const serverVariable = "GRIDDLE_TEST_CLICKHOUSE"

var sharedServer = sync.OnceValues(func() (*testserver.Server, error) { return testserver.Start(context.Background()) })

// Server is a real ClickHouse server on loopback.
type Server struct{ *testserver.Server }

// User is a login that has only some grants. Server.DSNOf gives its DSN.
type User = testserver.User

// NewServer returns the server that the tests of this process share or, if it
// is to have users, one of the test's own.
func NewServer(t testing.TB, users ...User) Server {
	t.Helper()
	if len(users) > 0 {
		server, err := testserver.Start(t.Context(), users...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		return Server{server}
	}
	server, err := sharedServer()
	if err != nil {
		t.Fatal(err)
	}
	return Server{server}
}

// NewDatabase makes an empty database, and opens it as a user who may do anything.
func (s Server) NewDatabase(t testing.TB) (db clickhouse.DB, name string) {
	t.Helper()
	name = UniqueName()
	return openUntilDropped(t, s.DSN(), name), name
}

// NewOn is New on the server at dsn.
func NewOn(t testing.TB, dsn string) clickhouse.DB {
	t.Helper()
	return openUntilDropped(t, dsn, UniqueName())
}

// Open opens a database on a server, made if missing, until the test ends.
func Open(t testing.TB, dsn, database string) clickhouse.DB {
	t.Helper()
	db, err := remote.Open(t.Context(), remote.Options{DSN: dsn, Database: database})
	return closedAtEnd(t, db, err)
}

func closedAtEnd(t testing.TB, db clickhouse.DB, err error) clickhouse.DB {
	t.Helper()
	if err != nil {
		t.Fatalf("open a database: %v", err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Errorf("close the database: %v", err)
		}
	})
	return db
}

// UniqueName is a name for a database that no other test has, in any process.
func UniqueName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

func openUntilDropped(t testing.TB, dsn, name string) clickhouse.DB {
	t.Helper()
	dropAtEnd(t, dsn, name)
	return Open(t, dsn, name)
}

func dropAtEnd(t testing.TB, dsn, name string) {
	t.Helper()
	admin := Open(t, dsn, "default")
	t.Cleanup(func() {
		if err := admin.Exec(context.Background(), clickhouse.Statement{SQL: "DROP DATABASE IF EXISTS " + name + " SYNC"}); err != nil {
			t.Errorf("drop the database: %v", err)
		}
	})
}
