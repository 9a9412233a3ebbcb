package attach_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/testenv"
)

const (
	signed    = `(ts DateTime, id UInt32, n UInt32, sign Int8, version UInt8)`
	byDay     = ` ORDER BY (toDate(ts), id) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1`
	countAndN = `"measures":[{"op":"count"},{"op":"sum","field":"n"}]`
)

// states inserts into t the rows of some ids, which lie on the six days in turn.
func states(firstID, ids, n, sign, version int) string {
	return fmt.Sprintf("INSERT INTO t SELECT START + number %% 6 * 86400, number, %d, %d, %d FROM numbers(%d, %d)", n, sign, version, firstID, ids)
}

func distributed(name, cluster, local string) string {
	return "CREATE TABLE " + name + " AS " + local + " ENGINE = Distributed(" + cluster + ", currentDatabase(), " + local + ")"
}

func TestCollapsingTables(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"CollapsingMergeTree(sign)", "VersionedCollapsingMergeTree(sign, version)"} {
		t.Run(engine, func(t *testing.T) {
			r := newRig(t, reader)
			// The last is a cancellation whose row has not come.
			r.exec("CREATE TABLE t "+signed+" ENGINE = "+engine+byDay, states(0, 60, 1, 1, 1), states(0, 12, 1, -1, 1), states(0, 6, 100, 1, 2), states(99, 1, 1, -1, 1))
			r.attach("t")
			r.gives("t", countAndN, "54/648")
			r.ask("t", countAndN)
			r.askOf(source.Cache, "t", countAndN)

			r.exec(states(30, 1, 1, -1, 1))
			if got := r.askOf(source.Precompute, "t", countAndN, `"explain":true`); got.outline() != "53/647" || got.scanned() > 72 {
				t.Errorf("a cancellation gives %s, with %v hours scanned", got.outline(), got.scanned())
			}
			r.exec("OPTIMIZE TABLE t FINAL")
			r.gives("t", countAndN, "53/647")
		})
	}
}

func TestDistributedTablesCountTheRowsThatStand(t *testing.T) {
	t.Parallel()
	f := func(user, engine string, cancels bool, want string) {
		t.Run(user+" "+engine, func(t *testing.T) {
			r := newRigOn(t, twoShards, user)
			r.everywhere("CREATE TABLE t " + signed + " ENGINE = " + engine + byDay)
			r.exec(distributed("d", "shards", "t"))
			for i, host := range r.hosts {
				if r.execOn(host, states(500*i, 500, 1, 1, 1)); cancels {
					r.execOn(host, states(500*i, 150, 1, -1, 1))
				}
				r.execOn(host, states(500*i, 150, 2, 1, 2))
			}
			r.attach("d")
			if user == reader {
				if got := r.askOf(source.Raw, "d", countAndN, warm); got.outline() != want || got.reason(source.Precompute) != source.HiddenShards {
					t.Errorf("got %s, skipped %v", got.outline(), got.Meta.Skipped)
				}
				return
			}
			r.gives("d", countAndN, want)
			r.ask("d", countAndN)
			before := r.askOf(source.Cache, "d", countAndN)

			// The other shard's new part has the name of one that this server has too.
			r.execOn(r.hosts[1], states(1200, 1, 7, 1, 1))
			r.exec(states(1206, 1, 0, 1, 1))
			if got := r.askOf(source.Precompute, "d", countAndN, `"explain":true`); got.outline() == before.outline() || got.scanned() > 72 {
				t.Errorf("inserts into one day give %s, with %v hours scanned", got.outline(), got.scanned())
			}
			r.ask("d", countAndN, `"warm":true`)
			r.execOn(r.hosts[1], "ALTER TABLE t UPDATE n = 9 WHERE id = 1200")
			updated := r.ask("d", countAndN)
			if r.gives("d", countAndN, updated.outline()); updated.Meta.Tier == source.Cache {
				t.Error("the cache missed a mutation on the other shard")
			}
		})
	}
	f(roamer, "VersionedCollapsingMergeTree(sign, version)", true, "1000/1300")
	f(reader, "ReplacingMergeTree(version)", false, "1000/1300")
	if testenv.Long() {
		f(roamer, "MergeTree", false, "1300/1600")
		f(surveyor, "ReplacingMergeTree(version)", false, "1000/1300")
	}
}

func TestALocalTableCanBeSwappedOrAltered(t *testing.T) {
	r := newRigOn(t, twoShards, roamer)
	const plain = signed + " ENGINE = MergeTree" + byDay
	r.everywhere("CREATE TABLE t "+plain, states(0, 6, 1, 1, 1))
	r.exec(distributed("d", "shards", "t"), "ALTER TABLE d ADD COLUMN half UInt8 ALIAS (n + 2) / 2")
	r.attach("d")
	r.gives("d", `"measures":[{"op":"sum","field":"half"}]`, "12")
	r.ask("d", countAndN, `"warm":true`)

	// The new table's part has the old one's name and size.
	r.execOn(r.hosts[1], "CREATE OR REPLACE TABLE t "+plain, states(0, 6, 2, 1, 1))
	if got := r.ask("d", countAndN).outline(); got != "12/18" {
		t.Errorf("got %s", got)
	}
	r.execOn(r.hosts[1], "CREATE OR REPLACE TABLE t "+signed+" ENGINE = ReplacingMergeTree"+byDay)
	r.post("d", countAndN).Want(http.StatusUnprocessableEntity, "do not all merge")

	r.exec("CREATE DATABASE IF NOT EXISTS vault", "CREATE OR REPLACE TABLE vault.front (ts DateTime) ENGINE = Distributed(shards, vault, hidden)")
	r.readAs(reader)
	r.tryAttach(map[string]string{"table": "vault.front", "time": "ts"}).Want(http.StatusUnprocessableEntity, "cannot see vault.hidden", "GRANT READ ON REMOTE")
}

func TestASilentShardIsNotAnEmptyOne(t *testing.T) {
	testenv.OnlyLong(t)
	r := newRigOn(t, func() ([]*testserver.Server, error) {
		servers, err := startShards(2)()
		for _, server := range servers {
			t.Cleanup(server.Close)
		}
		return servers, err
	}, roamer)
	r.everywhere("CREATE TABLE t " + signed + " ENGINE = MergeTree" + byDay)
	r.exec(distributed("d", "shards", "t"))
	r.execOn(r.hosts[1], states(0, 6, 1, 1, 1))
	r.attach("d")
	r.gives("d", countAndN, "6/6")
	r.servers[1].Kill()
	r.post("d", countAndN).Want(http.StatusServiceUnavailable)
	r.Call(r.AdminKey, http.MethodGet, r.project.Path+"/attached", nil).Want(http.StatusOK, `"failure":"a shard`)
}

func TestEnginesThatShowOtherTables(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t "+signed+" ENGINE = ReplacingMergeTree(version)"+byDay, states(0, 10, 1, 1, 1), states(0, 3, 2, 1, 2),
		"CREATE TABLE u AS t ENGINE = MergeTree ORDER BY id", "INSERT INTO u SELECT * FROM t",
		"CREATE TABLE merged AS t ENGINE = Merge(currentDatabase(), '^[tu]$')",
		"CREATE TABLE buffered AS t ENGINE = Buffer(currentDatabase(), t, 1, 10, 100, 1000, 10000, 100000, 1000000)",
		"CREATE TABLE buffered_plain AS t ENGINE = Buffer(currentDatabase(), u, 1, 10, 100, 1000, 10000, 100000, 1000000)",
		"CREATE TABLE feed AS t ENGINE = Null", "CREATE MATERIALIZED VIEW fed TO t AS SELECT * FROM feed")
	for table, want := range map[string]string{"merged": "23/29", "fed": "10/13", "buffered": "10/13", "buffered_plain": "13/16"} {
		r.attach(table)
		if got := r.ask(table, countAndN).outline(); got != want {
			t.Errorf("%s gives %s", table, got)
		}
	}
}

func TestARowPolicyIsNoticed(t *testing.T) {
	r := newRigOn(t, twoShards, roamer)
	r.database = "shop_policed"
	for i, server := range r.servers {
		r.hosts[i] = chtest.Open(t, server.DSN(), r.database)
	}
	r.shop = r.hosts[0]
	r.everywhere("CREATE OR REPLACE TABLE t "+signed+" ENGINE = ReplacingMergeTree"+byDay, states(0, 6, 1, 1, 1))
	r.exec("DROP TABLE IF EXISTS d", distributed("d", "shards", "t"))
	const lenient = `"max_staleness":3600`
	for _, table := range []string{"t", "d"} {
		r.readAs(roamer)
		r.attach(table)
		all := r.ask(table, count, `"warm":true`).outline()
		seen := map[string]bool{all: true}
		for _, user := range []string{seesOdd, seesLow} {
			r.readAs(user)
			got := r.askOf(source.Raw, table, count)
			if got.reason(source.Cache) != source.RowPolicy || seen[got.outline()] {
				t.Errorf("%s of %s gets %s, skipped %v", user, table, got.outline(), got.Meta.Skipped)
			}
			seen[got.outline()] = true
			r.askOf(source.Raw, table, count, lenient)
			r.askOf(source.Cache, table, count, lenient)
		}
		r.readAs(roamer)
		r.gives(table, count, all)
	}
}
