package remote_test

import (
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/cluster"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

func TestAddressesOfSeveralServersAreRefused(t *testing.T) {
	servers := chtest.NewShards(t)
	f := func(dsn string, refused bool) {
		t.Helper()
		db, err := cluster.Open(t.Context(), remote.Options{DSN: dsn, Database: "default"}, "")
		if err == nil {
			err = db.Close()
		}
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "reach different servers") {
			t.Errorf("%s: got %v", dsn, err)
		}
	}
	a, b := servers[0], servers[1]
	f("clickhouse://"+newBalancer(t, nil, a.NativeAddress, b.NativeAddress).address, true)
	f("http://"+newBalancer(t, nil, a.HTTPAddress, b.HTTPAddress).address, true)
	f("clickhouse://"+a.NativeAddress+","+b.NativeAddress, true)

	f("clickhouse://"+newProxy(t, a.NativeAddress, nil).address+","+a.NativeAddress, false)
	f("http://"+newProxy(t, a.HTTPAddress, nil).address, false)
}

func TestClickHouseCloudIsRefused(t *testing.T) {
	_, err := cluster.Open(t.Context(), remote.Options{DSN: chtest.NewServer(t).DSN() + "?cloud_mode=1", Database: "default"}, "")
	if err == nil || !strings.Contains(err.Error(), "is on ClickHouse Cloud") {
		t.Errorf("got %v", err)
	}
}
