package rebuild_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/program/client"
)

// stepping stops a server's rebuild before each of some steps, until the test lets it go on.
type stepping struct {
	clickhouse.DB
	on      atomic.Bool
	reached chan string
	proceed chan struct{}
}

func (s *stepping) Exec(ctx context.Context, statement clickhouse.Statement) error {
	if tag := statement.Tag; s.on.Load() && (tag == "rebuild/stage" || tag == "rebuild/exchange") {
		select {
		case s.reached <- tag:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-s.proceed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.DB.Exec(ctx, statement)
}

const adminKey = "the-admin-key-of-this-test"

func TestGriddlesOwnEventsWhileItServes(t *testing.T) {
	t.Parallel()
	db := &stepping{DB: chtest.NewEmbedded(t), reached: make(chan string), proceed: make(chan struct{})}
	configure := func(config *app.Config) { config.Manual, config.AdminKey = true, adminKey }
	r, s := rig{T: t, db: db.DB}, apptest.On(t, db, configure)
	shop, doomed, later := s.NewProject("shop"), s.NewProject("doomed"), s.NewProject("later")
	views := 0
	write := func(p *apptest.Project) {
		const event = `{"id":"e%d","event":"$pageview","distinct_id":"u%d","timestamp":"2026-%02d-%02dT10:00:00Z"}`
		s.Call(p.Keys.Write, http.MethodPost, p.Path+"/events", "["+fmt.Sprintf(event, views, views%3, 1+views%2, 1+views%3)+"]").Want(http.StatusOK, `"accepted":1`)
		if p == shop {
			views++
		}
	}
	everyTierAgrees := func() {
		t.Helper()
		for _, way := range []string{`"tier":"auto"`, `"tier":"precompute","warm":true`, `"tier":"no_join"`, `"tier":"full_join"`} {
			s.Call(adminKey, http.MethodPost, shop.Path+"/web/overview", `{"from":"2026-01-01","to":"2026-03-01",`+way+`}`).
				Want(http.StatusOK, fmt.Sprintf(`"data":{"visitors":3,"views":%d,"sessions":%d,`, views, min(views, 6)))
		}
	}
	for _, p := range []*apptest.Project{shop, shop, shop, doomed, later} {
		write(p)
	}
	everyTierAgrees()
	if err := s.Requests.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}

	plan := func(request string) apptest.Reply {
		return s.Call(adminKey, http.MethodPost, "/v1/rebuild-plans", request)
	}
	plan(`{"table":"events","partition_by":"tuple()","order_by":"session_key"}`).Want(http.StatusOK, `"query":"web.overview: `, "no longer leads the sort key")
	for request, reason := range map[string]string{
		`{"table":"events","order_by":"file('absent.txt')"}`:                    "file is not one of",
		`{"table":"events","partition_by":"event"}`:                             "only by project_id and hour",
		`{"table":"events","engine":"ReplacingMergeTree","allow_regroup":true}`: "cannot be regrouped",
		`{"table":"projects","partition_by":"version"}`:                         "must fall in one partition",
		`{"table":"visitor_salts","partition_by":"tuple()"}`:                    "by name",
	} {
		plan(request).Want(http.StatusUnprocessableEntity, reason)
	}
	plan(`{"table":"absent","partition_by":"tuple()"}`).Want(http.StatusNotFound)

	const request = `{"table":"events","partition_by":"toDate(hour)"}`
	s.Call(shop.Keys.Secret, http.MethodPost, "/v1/rebuilds", request).Want(http.StatusForbidden)
	db.on.Store(true)
	s.Call(adminKey, http.MethodPost, "/v1/rebuilds", request).Want(http.StatusAccepted)
	<-db.reached
	s.Call(adminKey, http.MethodDelete, "/v1/rebuilds/events", nil).Want(http.StatusNoContent)
	r.want(tablesSQL + " AND name LIKE 'rebuild%'")

	// The next start resumes a rebuild, and an erasure starts its copy over.
	s.Call(adminKey, http.MethodPost, "/v1/rebuilds", request).Want(http.StatusAccepted)
	<-db.reached
	db.proceed <- struct{}{}
	<-db.reached
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s = apptest.On(t, db, configure)
	s.Call(adminKey, http.MethodDelete, doomed.Path, nil).Want(http.StatusNoContent)
	for <-db.reached != "rebuild/exchange" {
		if views < 6 {
			write(shop)
			everyTierAgrees()
		}
		db.proceed <- struct{}{}
	}

	// At the exchange reads go on, and a write waits.
	everyTierAgrees()
	var writing sync.WaitGroup
	writing.Go(func() { write(shop) })
	time.Sleep(100 * time.Millisecond)
	db.on.Store(false)
	db.proceed <- struct{}{}
	writing.Wait()
	remote := client.Rebuilder{Client: s.Client(adminKey)}
	status, err := remote.Run(t.Context(), rebuild.Request{Table: "events"})
	if err != nil || status.LateRows > 0 || status.Restarts != 1 || len(status.Warnings) > 0 {
		t.Fatalf("want one restart, and no late row or warning: %+v, %v", status, err)
	}
	everyTierAgrees()
	r.want("SELECT count(), uniqExact(_partition_id) FROM events", "(8,6)")

	s.Call(adminKey, http.MethodDelete, later.Path, nil).Want(http.StatusNoContent)
	r.want("SELECT DISTINCT project_id FROM rebuild_old_events", fmt.Sprintf("(%d)", shop.ID))
	if err := remote.DropOld(t.Context(), "events"); err != nil {
		t.Fatal(err)
	}
	r.want(tablesSQL + " AND name LIKE 'rebuild%'")
}

func TestGriddlesOwnUsageKeepsItsRollups(t *testing.T) {
	onlyInFull(t)
	s := apptest.On(t, chtest.NewEmbedded(t), func(config *app.Config) { config.Manual = true })
	p := s.NewProject("shop")
	const record = `{"id":"r%d","tenant":"acme","metric":"bytes","value":%[1]d,"time":"2026-01-0%[1]dT10:00:00Z","dimensions":{"country":"DE"}}`
	p.Call(http.MethodPost, "/usage", "["+fmt.Sprintf(record, 1)+","+fmt.Sprintf(record, 2)+"]").Want(http.StatusOK)
	if _, err := (client.Rebuilder{Client: s.Client(s.AdminKey)}).Run(t.Context(), rebuild.Request{Table: "usage", PartitionBy: "toYear(hour)"}); err != nil {
		t.Fatal(err)
	}
	for _, way := range []string{`"tier":"rollup"`, `"tier":"auto"`, `"tier":"raw"`} {
		p.Call(http.MethodPost, "/usage/query", `{"metric":"bytes","group_by":["country"],"from":"2026-01-01","to":"2026-02-01",`+way+`}`).
			Want(http.StatusOK, `"data":[{"group":{"country":"DE"},"value":3}]`)
	}
}

func TestAMissingGrantIsNamedBeforeAnythingIsMade(t *testing.T) {
	onlyInFull(t)
	server := chtest.NewServer(t, chtest.User{Name: "griddle", Grants: []string{
		"SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE ON griddle.*",
		"SELECT ON system.parts, SELECT ON system.mutations, SELECT ON system.merges, SELECT ON system.disks, SELECT ON system.storage_policies",
	}})
	r := rig{T: t, db: chtest.Open(t, server.DSNOf("griddle"), "griddle")}
	s := apptest.On(t, r.db, func(config *app.Config) { config.Manual = true })
	s.Call(s.AdminKey, http.MethodPost, "/v1/rebuilds", `{"table":"events","partition_by":"toDate(hour)"}`).
		Want(http.StatusUnprocessableEntity, "lacks a grant", "system.processes")
	r.want(tablesSQL + " AND name LIKE 'rebuild%'")
}
