package attach_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/model/source"
)

// newReplicatedRig makes the replacing table t on each host of a cluster, and d over it.
// The cluster's first two hosts must be replicas of one shard. Griddle connects to the first.
func newReplicatedRig(t *testing.T) *rig {
	t.Helper()
	dsn, cluster := os.Getenv("GRIDDLE_TEST_CLICKHOUSE"), os.Getenv("GRIDDLE_TEST_CLUSTER")
	address, err := url.Parse(dsn)
	if cluster == "" || err != nil {
		t.Skip("it needs replicas: set GRIDDLE_TEST_CLICKHOUSE to a DSN, and GRIDDLE_TEST_CLUSTER")
	}
	t.Parallel()
	var hosts, engines []string
	const sql = `SELECT concat(host_name, ':', toString(port)), toString(shard_num), count() OVER (PARTITION BY shard_num)
FROM system.clusters WHERE cluster = {cluster:String} ORDER BY shard_num, replica_num`
	own := "griddle_" + chtest.UniqueName()
	_, err = chtest.Open(t, dsn, "default").Query(t.Context(), clickhouse.Statement{SQL: sql, Params: clickhouse.Params{"cluster": clickhouse.String(cluster)}}, func(row clickhouse.Row) error {
		var shard string
		var replicas uint64
		err := row.Scan(&address.Host, &shard, &replicas)
		engine := "ReplacingMergeTree(version)"
		if replicas > 1 {
			engine = fmt.Sprintf("ReplicatedReplacingMergeTree('/%s/%s', 'r%d', version)", own, shard, len(hosts))
		}
		hosts, engines = append(hosts, address.String()), append(engines, engine)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	r := openRig(t, hosts[0], own, hosts)
	for i, host := range r.hosts {
		r.execOn(host, "CREATE TABLE t "+signed+" ENGINE = "+engines[i]+byDay)
		t.Cleanup(func() {
			_ = host.Exec(context.Background(), clickhouse.Statement{SQL: "DROP DATABASE " + r.database + " SYNC"})
		})
	}
	r.exec(distributed("d", "'"+cluster+"'", "t"), states(0, 60, 1, 1, 1), states(0, 6, 2, 1, 2))
	r.execOn(r.hosts[1], "SYSTEM SYNC REPLICA t LIGHTWEIGHT")
	return r
}

// fallBehind inserts on one replica, and has another learn of that without fetching it.
func (r *rig) fallBehind(lagging, writer clickhouse.DB, insert string) {
	r.t.Helper()
	r.execOn(lagging, "SYSTEM STOP FETCHES t")
	r.execOn(writer, insert)
	r.execOn(lagging, "SYSTEM SYNC REPLICA t PULL")
}

func TestALaggingReplicaIsNoticed(t *testing.T) {
	r := newReplicatedRig(t)
	r.attach("t")
	r.ask("t", countAndN, `"warm":true`)

	// A read waits for a fetch that is under way.
	r.fallBehind(r.shop, r.hosts[1], states(60, 1, 1, 1, 1))
	r.spy.Once("attach/replicas", func(context.Context, *clickhouse.Statement) error {
		r.spy.Once("attach/replicas", func(context.Context, *clickhouse.Statement) error {
			r.exec("SYSTEM START FETCHES t", "SYSTEM SYNC REPLICA t LIGHTWEIGHT")
			return nil
		})
		return nil
	})
	if got := r.ask("t", countAndN).outline(); got != "61/67" {
		t.Errorf("got %s", got)
	}

	written := time.Now()
	r.fallBehind(r.shop, r.hosts[1], states(61, 1, 1, 1, 1))
	for _, way := range []string{`"tier":"auto"`, `"tier":"raw"`, `"max_staleness":1`} {
		r.post("t", countAndN, way).Want(http.StatusServiceUnavailable, "lacks recent writes")
	}
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", "{}").Want(http.StatusServiceUnavailable)
	for _, way := range []string{`"tier":"auto"`, `"tier":"raw"`} {
		if got := r.ask("t", countAndN, way, `"max_staleness":3600`); got.outline() != "61/67" || !got.Meta.Stale || got.Meta.AsOf.After(written.Add(time.Second)) {
			t.Errorf("with max_staleness, got %s and %+v", got.outline(), got.Meta)
		}
	}
	r.Call(r.AdminKey, http.MethodGet, r.project.Path+"/attached", nil).Want(http.StatusOK, string(source.ReplicaBehind))
	r.exec("SYSTEM START FETCHES t", "SYSTEM SYNC REPLICA t LIGHTWEIGHT")
	r.gives("t", countAndN, "62/68")

	r.spy.Before("attach/describe", func(_ context.Context, statement *clickhouse.Statement) error {
		if strings.Contains(statement.SQL, "system.replicas") {
			return &clickhouse.Error{Code: clickhouse.AccessDenied}
		}
		return nil
	})
	r.tryAttach(map[string]string{"table": r.database + ".t", "time": "ts"}).Want(http.StatusUnprocessableEntity, "GRANT SELECT ON system.replicas")
}

func TestADistributedTablePassesOverALaggingReplica(t *testing.T) {
	r := newReplicatedRig(t)
	r.attach("d")
	r.gives("d", countAndN, "60/66")
	r.ask("d", countAndN)
	r.askOf(source.Cache, "d", countAndN)

	// The one that lags is the server's own, which it would otherwise prefer.
	r.fallBehind(r.shop, r.hosts[1], states(60, 1, 1, 1, 1))
	if got := r.ask("d", countAndN); got.outline() != "61/67" || got.Meta.Tier != source.Precompute || got.Meta.Stale {
		t.Errorf("got %s and %+v", got.outline(), got.Meta)
	}
	r.gives("d", countAndN, "61/67")
	r.exec("SYSTEM START FETCHES t", "SYSTEM SYNC REPLICA t LIGHTWEIGHT")
	r.askOf(source.Cache, "d", countAndN)

	// Nothing is kept while a scan's answer depends on the replica that it goes to.
	r.exec("SYSTEM STOP MERGES t")
	r.execOn(r.hosts[1], "ALTER TABLE t UPDATE n = 11 WHERE id = 60 SETTINGS mutations_sync = 1")
	r.ask("d", countAndN, `"warm":true`)
	if got := r.ask("d", countAndN); got.Meta.Tier != source.Raw {
		t.Errorf("replicas that differ were served from %s", got.Meta.Tier)
	}
	r.exec("SYSTEM START MERGES t", "SYSTEM SYNC REPLICA t")
	r.gives("d", countAndN, "61/77")

	// Now each replica lacks a row of another's.
	for _, host := range r.hosts {
		r.execOn(host, "SYSTEM STOP FETCHES t")
	}
	r.fallBehind(r.shop, r.hosts[1], states(61, 1, 1, 1, 1))
	r.fallBehind(r.hosts[1], r.shop, states(62, 1, 1, 1, 1))
	r.post("d", countAndN).Want(http.StatusServiceUnavailable, "lacks recent writes")
	if got := r.ask("d", countAndN, `"max_staleness":3600`); !got.Meta.Stale {
		t.Errorf("with max_staleness, got %+v", got.Meta)
	}
}
