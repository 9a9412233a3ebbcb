package chtest

import (
	"net/url"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/cluster"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// clusterVariable names a cluster of the server in serverVariable.
const clusterVariable = "GRIDDLE_TEST_CLUSTER"

// Cluster is one that is running, as one of its hosts knows it.
type Cluster struct{ DSN, Name string }

// NewDatabase makes an empty database, which is dropped when the test ends.
func (c Cluster) NewDatabase(t testing.TB) clickhouse.DB {
	t.Helper()
	return c.Open(t, c.NewName(t))
}

// NewName is a name for a database, which is dropped from every host when the test ends.
func (c Cluster) NewName(t testing.TB) string {
	t.Helper()
	addresses, err := clickhouse.Values[string](t.Context(), Open(t, c.DSN, "default"), clickhouse.Statement{
		SQL:    "SELECT concat(host_name, ':', toString(port)) FROM system.clusters WHERE cluster = {name:String}",
		Params: clickhouse.Params{"name": clickhouse.String(c.Name)},
	})
	if err != nil {
		t.Fatal(err)
	}
	dsn, err := url.Parse(c.DSN)
	if err != nil {
		t.Fatal(err)
	}
	name := UniqueName()
	for _, dsn.Host = range addresses {
		dropAtEnd(t, dsn.String(), name)
		dropAtEnd(t, dsn.String(), name+"_local")
	}
	return name
}

// Open opens a database, made if missing, until the test ends.
func (c Cluster) Open(t testing.TB, database string) clickhouse.DB {
	t.Helper()
	db, err := cluster.Open(t.Context(), remote.Options{DSN: c.DSN, Database: database}, c.Name)
	return closedAtEnd(t, db, err)
}
