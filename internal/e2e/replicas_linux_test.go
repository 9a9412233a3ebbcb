package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/ops/backup"
)

// replicatedShop is the project on a cluster, and on the embedded engine for the right answers.
type replicatedShop struct {
	database string
	// sites has a Griddle for each of the hosts that it was given.
	sites []site
	alone site
}

func newReplicatedShop(t *testing.T, cluster string, through ...*host) replicatedShop {
	t.Helper()
	r := replicatedShop{database: through[0].in(cluster).NewName(t), alone: inProcess(t, chtest.NewEmbedded(t))}
	for _, h := range through {
		r.sites = append(r.sites, inProcess(t, h.in(cluster).Open(t, r.database)))
	}
	r.both(func(s site) { s.createShop(t) })
	return r
}

func (r replicatedShop) both(step func(site)) {
	step(r.sites[0])
	step(r.alone)
}

func (r replicatedShop) agrees(t *testing.T) {
	t.Helper()
	want := r.alone.answers(t)
	for i, s := range r.sites {
		same(t, fmt.Sprint("the answers of server ", i), s.answers(t), want)
	}
}

// awaitRejoin returns once no host is evicted, and every Griddle takes writes.
func (r replicatedShop) awaitRejoin(t *testing.T, hosts ...*host) {
	t.Helper()
	for _, h := range hosts {
		local := chtest.Open(t, h.DSN, r.database+"_local")
		eventually(t, "every eviction is over", func() bool {
			time.Sleep(100 * time.Millisecond)
			return count(t, local, "SELECT count() FROM evictions FINAL WHERE stage < 3") == 0
		})
	}
	for _, s := range r.sites {
		s.awaitReady(t, http.StatusOK)
	}
}

func (s site) awaitReady(t *testing.T, status int) (got reply) {
	t.Helper()
	eventually(t, fmt.Sprint("/readyz answers ", status), func() bool {
		time.Sleep(100 * time.Millisecond)
		got, _ = s.try("GET", "/readyz", "")
		return got.status == status
	})
	return got
}

func TestReplicasHoldEachRowOnce(t *testing.T) {
	hosts := replicaHosts(t)
	for cluster, second := range map[string]string{"pair_unset": "r2", "mixed": "lone"} {
		t.Run(cluster, func(t *testing.T) {
			r := newReplicatedShop(t, cluster, hosts["r1"], hosts[second])
			r.both(func(s site) { s.fill(t, 0, 2) })
			r.agrees(t)
			r.both(func(s site) { s.call(t, "DELETE", shop+"/profiles/person2", "") })
			r.agrees(t)

			file, err := r.sites[0].try("GET", "/v1/backup", "")
			restored := hosts[second].in(cluster).NewDatabase(t)
			if _, failure := backup.Restore(t.Context(), restored, bytes.NewReader([]byte(file.body))); err != nil || failure != nil {
				t.Fatal(err, failure)
			}
			same(t, "the answers after a restore", inProcess(t, restored).answers(t), r.alone.answers(t))

			// The rows end in every possible byte.
			for _, sql := range []string{"CREATE TABLE bytes (n UInt8) ENGINE = MergeTree ORDER BY n", "INSERT INTO bytes SELECT number FROM numbers(256)"} {
				if err := restored.Exec(t.Context(), clickhouse.Statement{SQL: sql}); err != nil {
					t.Fatal(err)
				}
			}
			same(t, "the sum of the bytes", count(t, restored, "SELECT sum(n) FROM bytes"), 255*256/2)
		})
	}
}

func TestReplicasGoOnWithOneOfThreeDown(t *testing.T) {
	hosts := replicaHosts(t)
	// r1 is the first that holds a lock, and the one that the first Griddle reads and writes.
	r1, r2, r3 := hosts["r1"], hosts["r2"], hosts["r3"]
	for _, f := range []fault{lag, stall, kill} {
		t.Run(f.name, func(t *testing.T) {
			r := newReplicatedShop(t, "trio", r2, r1)
			r.both(func(s site) {
				s.fill(t, 0, 1)
				s.call(t, "PUT", "/es/again/_doc/old", `{"n":1}`)
			})
			r.sites[1].holdsOnce(t, 1, 1, 1, 1)

			// Nothing here is sent twice. It makes tables, columns and buckets, drops a table, and erases.
			heal := f.strike(t, r1)
			r.both(func(s site) {
				s.fill(t, 1, 2)
				s.call(t, "DELETE", "/es/again", "")
				s.call(t, "PUT", "/es/again/_doc/new", `{"n":2}`)
				s.call(t, "DELETE", shop+"/profiles/person2", "")
			})
			r.sites[1].call(t, "GET", "/readyz", "")
			r.agrees(t)
			late := chtest.Cluster{DSN: r1.DSN + "," + strings.TrimPrefix(r3.DSN, "clickhouse://"), Name: "trio"}
			r.sites = append(r.sites, inProcess(t, late.Open(t, r.database)))

			heal()
			r.awaitRejoin(t, r3, r1)
			r.agrees(t)
			const tablesSQL = "SELECT concat(table, ' ', toString(total_rows)) FROM system.tables WHERE database = currentDatabase() " +
				"AND (startsWith(name, 'index_') AND name != 'index_catalog' OR name IN ('events', 'usage')) ORDER BY name"
			same(t, "what the replica holds", texts(t, chtest.Open(t, r1.DSN, r.database+"_local"), tablesSQL), texts(t, chtest.Open(t, r2.DSN, r.database+"_local"), tablesSQL))
			same(t, "the index that was made anew", r.sites[1].call(t, "GET", "/es/again/_search", "").Get("hits.hits.#._id").Raw, `["new"]`)
		})
	}
}

func TestReplicasGoOnWhenTheWriterRefuses(t *testing.T) {
	hosts := replicaHosts(t)
	r := newReplicatedShop(t, "trio", hosts["r1"])
	r.sites[0].fill(t, 0, 1)
	hosts["r1"].exec(t, "ALTER TABLE "+r.database+"_local.events MODIFY SETTING max_parts_in_total = 0")
	if refusals := feeds[0].sendUntilStored(t, r.sites, 1); refusals != 1 {
		t.Errorf("the batch was refused %d times", refusals)
	}
	r.sites[0].holdsOnce(t, 2, 1, 1, 1)
}

func texts(t *testing.T, db clickhouse.DB, sql string) []string {
	t.Helper()
	values, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: sql})
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestReplicasWithoutAMajorityOnlyRead(t *testing.T) {
	hosts := replicaHosts(t)
	f := func(cluster string, harm fault, victims ...string) {
		t.Run(cluster+" "+harm.name, func(t *testing.T) {
			r := newReplicatedShop(t, cluster, hosts["r1"], hosts["r2"])
			r.sites[0].fill(t, 0, 1)
			var heals []func()
			for _, victim := range victims {
				heals = append(heals, harm.strike(t, hosts[victim]))
			}
			for _, f := range feeds {
				if got, stored := f.send(r.sites[0], 1); stored || got.status != http.StatusServiceUnavailable {
					t.Errorf("%s: %d %s", f.path, got.status, got.body)
				}
			}
			if got := r.sites[0].awaitReady(t, http.StatusServiceUnavailable); !strings.Contains(got.body, "takes no writes") {
				t.Errorf("/readyz says %s", got.body)
			}
			for _, s := range r.sites {
				s.call(t, "GET", "/readyz?for=reads", "")
				s.holdsOnce(t, 1, 1, 1, 1)
			}

			for _, heal := range heals {
				heal()
			}
			for _, f := range feeds {
				f.sendUntilStored(t, r.sites, 1)
			}
			for _, s := range r.sites {
				s.holdsOnce(t, 2, 2, 2, 2)
			}
			r.awaitRejoin(t, hosts["r1"], hosts["r2"])
		})
	}
	f("pair", lag, "r2")
	f("pair", stall, "r2")
	f("trio", stall, "r1", "r2")
}

// sendUntilStored retries as a 503 advises, on each server in turn, and counts the refusals.
func (f feed) sendUntilStored(t *testing.T, sites []site, batch int) (refusals int) {
	for deadline := time.Now().Add(3 * time.Minute); ; refusals++ {
		got, stored := f.send(sites[(batch+refusals)%len(sites)], batch)
		if stored {
			return refusals
		}
		if got.status != http.StatusServiceUnavailable || time.Now().After(deadline) {
			t.Errorf("batch %d to %s: %d %s", batch, f.path, got.status, got.body)
			return refusals
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func TestReplicasOfAnotherShardAreReadOnlyIfChosen(t *testing.T) {
	hosts := replicaHosts(t)
	r := newReplicatedShop(t, "mixed", hosts["lone"])
	r.both(func(s site) { s.fill(t, 0, 2) })
	db := hosts["lone"].in("mixed").Open(t, r.database)
	projected := clickhouse.Statement{SQL: "SELECT count() FROM events GROUP BY project_id, anchor_hour", Settings: clickhouse.Settings{"force_optimize_projection": "1"}}
	if err := clickhouse.Scan(t.Context(), db, projected, new(uint64)); err != nil {
		t.Errorf("a read that needs a projection: %v", err)
	}

	// A Distributed table passes over a replica that lacks its table, and takes the next.
	hosts["r1"].exec(t, "DETACH TABLE "+r.database+"_local.events")
	_, err := clickhouse.Values[uint64](t.Context(), db, clickhouse.Statement{SQL: "SELECT count() FROM events"})
	if err == nil || !strings.Contains(err.Error(), "another replica than the chosen one") {
		t.Errorf("a read that strayed gives %v", err)
	}
	hosts["r1"].exec(t, "ATTACH TABLE "+r.database+"_local.events")

	heal := stall.strike(t, hosts["r1"])
	r.sites[0].holdsOnce(t, 2, 2, 2, 2)
	heal()
	r.awaitRejoin(t, hosts["r1"])
}
