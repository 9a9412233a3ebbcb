package chtest

import (
	"context"
	"sync"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

var sharedShards = sync.OnceValues(func() ([]*testserver.Server, error) { return testserver.StartShards(context.Background(), 2) })

// Shards are the servers of a cluster on loopback.
type Shards []*testserver.Server

// NewShards returns the two that the tests of this process share.
func NewShards(t testing.TB) Shards {
	t.Helper()
	servers, err := sharedShards()
	if err != nil {
		t.Fatal(err)
	}
	return servers
}

// NewDatabase makes an empty database, which is dropped when the test ends.
func (s Shards) NewDatabase(t testing.TB) clickhouse.DB {
	t.Helper()
	return Cluster{DSN: s[0].DSN(), Name: testserver.ClusterName}.NewDatabase(t)
}

// Open opens a database, made if missing, through one of the servers until the test ends.
func (s Shards) Open(t testing.TB, through int, database string) clickhouse.DB {
	t.Helper()
	return Cluster{DSN: s[through].DSN(), Name: testserver.ClusterName}.Open(t, database)
}
