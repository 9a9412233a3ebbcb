package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/testenv"
)

func inProcess(t *testing.T, db clickhouse.DB) site {
	return site(apptest.On(t, db, func(config *app.Config) { config.AdminKey = adminKey }).URL)
}

func count(t *testing.T, db clickhouse.DB, sql string) (count uint64) {
	t.Helper()
	if _, err := db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error { return row.Scan(&count) }); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestTwoServersOnTwoShards(t *testing.T) {
	testenv.OnlyLong(t)
	servers, err := testserver.StartShards(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	shards := chtest.Shards(servers)
	for _, shard := range shards {
		t.Cleanup(shard.Close)
	}
	// They start together, each through a shard of its own.
	var sites [2]site
	var starting sync.WaitGroup
	db := shards.Open(t, 0, "griddle")
	for i, own := range []clickhouse.DB{db, shards.Open(t, 1, "griddle")} {
		starting.Go(func() { sites[i] = inProcess(t, own) })
	}
	starting.Wait()
	first, second := sites[0], sites[1]
	same(t, "migrations that ran twice", count(t, db, "SELECT toUInt64(count() - uniqExact(version)) FROM schema_migrations"), 0)
	first.createShop(t)

	const batches = 3
	t.Run("a batch that both get at once counts once, and no update is lost", func(t *testing.T) {
		for batch := range batches {
			var clients sync.WaitGroup
			for _, f := range feeds {
				for _, s := range sites {
					clients.Go(func() {
						if got, stored := f.send(s, batch); !stored {
							t.Errorf("%s: %d %s", f.path, got.status, got.body)
						}
					})
				}
			}
			for i, s := range sites {
				clients.Go(func() {
					_, _ = s.try("POST", shop+"/profiles", fmt.Sprintf(`[{"id":"both","set":{"key%d-%d":1}}]`, i, batch))
				})
			}
			clients.Wait()
		}
		second.holdsOnce(t, batches, batches, batches, batches)
		same(t, "properties", len(first.call(t, "GET", shop+"/profiles/both", "").Get("properties").Map()), 2*batches)
		first.call(t, "DELETE", shop+"/profiles/both", "")
	})

	t.Run("rows lie on both shards, and a session or a profile on one", func(t *testing.T) {
		for table, key := range map[string]string{"events": "session_key", "profiles": "id", "usage": "tenant"} {
			same(t, "shards of "+table, count(t, db, "SELECT uniqExact(_shard_num) FROM "+table), 2)
			same(t, "shards of one "+key, count(t, db, "SELECT max(n) FROM (SELECT uniqExact(_shard_num) AS n FROM "+table+" GROUP BY "+key+")"), 1)
		}
	})

	alone := inProcess(t, chtest.NewEmbedded(t))
	alone.createShop(t)
	alone.fill(t, 0, batches)
	t.Run("each sees the other's writes, on every tier", func(t *testing.T) {
		same(t, "answers", second.answers(t), alone.answers(t))
		for _, s := range []site{first, alone} {
			s.fill(t, batches, batches+1)
			s.call(t, "POST", "/es/logs/_doc", `{"@timestamp":"2026-01-01","message":"timed"}`)
		}
		same(t, "documents", second.call(t, "GET", "/es/logs/_count", "").Raw, alone.call(t, "GET", "/es/logs/_count", "").Raw)
		for _, s := range []site{first, alone} {
			s.call(t, "POST", "/es/logs/_doc", `{"@timestamp":"2026-01-01T01:00:00Z","message":"timed"}`)
			s.call(t, "POST", shop+"/events", `{"event":"$identify","distinct_id":"person2","timestamp":"2026-02-01T00:00:00Z","properties":{"$anon_distinct_id":"person3"}}`)
			s.call(t, "DELETE", shop+"/profiles/person2", "")
		}
		got, want := second.answers(t), alone.answers(t)
		// Each server made its own ids for those two documents.
		for _, answers := range []map[string]any{got, want} {
			delete(answers["search"].(map[string]any)["hits"].(map[string]any), "hits")
		}
		same(t, "answers after an erasure", got, want)
	})

	t.Run("a rollup is added on every shard", func(t *testing.T) {
		first.call(t, "POST", "/v1/rollups", `{"source":"usage","field":"zone","force":true}`)
		eventually(t, "it is ready", func() bool {
			return first.call(t, "GET", "/v1/rollups?source=usage", "").Get(`data.#(field=="zone").ready`).Bool()
		})
		same(t, "rows", first.call(t, "GET", "/v1/rollups?source=usage", "").Get("rows").Int(), (batches+1)*recordsInBatch)
		question := `{` + window + `,"metric":"bytes","group_by":["zone"],"tier":"%s"}`
		same(t, "answer", first.call(t, "POST", shop+"/usage/query", fmt.Sprintf(question, "rollup")).Get("data").Raw,
			alone.call(t, "POST", shop+"/usage/query", fmt.Sprintf(question, "raw")).Get("data").Raw)
	})

	t.Run("a key that one revokes is refused by the other", func(t *testing.T) {
		key := first.call(t, "POST", shop+"/keys", `{"kind":"read","name":"job"}`)
		for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
			got, _ := second.tryAs(key.Get("key").Str, "GET", shop+"/settings", "")
			same(t, "status", got.status, want)
			_, _ = first.try("DELETE", shop+"/keys/"+key.Get("id").Str, "")
		}
	})

	t.Run("with a shard down nothing is answered, and then all is again", func(t *testing.T) {
		before := first.answers(t)
		shards[1].Kill()
		// The first has lost a shard, and the second the host that it speaks to.
		for _, s := range sites {
			for _, request := range []string{"GET /readyz", "POST " + shop + `/web/overview {"range":"all"}`, "GET /es/logs/_count", "POST " + shop + "/events {}"} {
				parts := append(strings.SplitN(request, " ", 3), "")
				got, _ := s.try(parts[0], parts[1], parts[2])
				if got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") == "" || !strings.Contains(got.body, "cannot be reached") {
					t.Errorf("%s: %d %s", request, got.status, got.body)
				}
			}
		}
		if err := shards[1].Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		second.call(t, "GET", "/readyz", "")
		same(t, "answers", second.answers(t), before)
		first.fill(t, batches+1, batches+2)
	})

	t.Run("the data is refused without its cluster", func(t *testing.T) {
		fails(t, griddle(t, "serve", "--clickhouse", shards[0].DSN()), "name it with --cluster")
		fails(t, griddle(t, "serve", "--clickhouse", shards[0].DSN(), "--cluster", "other"), "no cluster of that name")
	})

	t.Run("the data is refused by a cluster that it was not laid out for", func(t *testing.T) {
		alone := chtest.Open(t, shards[0].DSN(), "alone")
		inProcess(t, alone)
		fails(t, griddle(t, "serve", "--clickhouse", shards[0].DSN()+"/alone", "--cluster", testserver.ClusterName), "made without --cluster")

		swap := clickhouse.Statement{SQL: "ALTER TABLE griddle_local.place MODIFY COMMENT 'shard 1 of the slots [0 1]'"}
		if err := alone.Exec(t.Context(), swap); err != nil {
			t.Fatal(err)
		}
		fails(t, griddle(t, "serve", "--clickhouse", shards[0].DSN(), "--cluster", testserver.ClusterName), "is now listed as shard 0 of the slots [0 1]")
	})
}
