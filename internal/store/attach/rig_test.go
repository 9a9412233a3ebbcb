package attach_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// Beyond a database of its own, reader has SELECT on the shop's tables and nothing else.
const (
	reader  = "reader"
	watcher = "watcher"
	owner   = "owner"
	// These two are readers with different row policies on shop_policed.t.
	seesOdd, seesLow = "sees_odd", "sees_low"
	// These two may ask the shards, and the second may read system.parts too.
	roamer, surveyor = "roamer", "surveyor"
)

func startShards(count int) func() ([]*testserver.Server, error) {
	const own = "SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE, OPTIMIZE ON griddle*.*"
	const shops, shards, parts = "SELECT ON shop*.*", "READ ON REMOTE", "SELECT ON system.parts"
	policed := func(name, condition string) testserver.User {
		return testserver.User{Name: name, Grants: []string{own, shops, shards}, RowPolicies: map[string]map[string]string{"shop_policed": {"t": condition}}}
	}
	return sync.OnceValues(func() ([]*testserver.Server, error) {
		return testserver.StartShards(context.Background(), count,
			testserver.User{Name: reader, Grants: []string{own, shops, "SELECT(ts, a) ON vault.partly", "SELECT ON vault.front"}},
			testserver.User{Name: watcher, Grants: []string{own, shops, parts}},
			testserver.User{Name: owner, Grants: []string{own, "SELECT, ALTER ADD PROJECTION, ALTER MATERIALIZE PROJECTION ON shop*.*"}},
			testserver.User{Name: roamer, Grants: []string{own, shops, shards}},
			testserver.User{Name: surveyor, Grants: []string{own, shops, shards, parts}},
			policed(seesOdd, "id % 2 = 1"), policed(seesLow, "id < 2"))
	})
}

var oneServer, twoShards = startShards(1), startShards(2)

// migrated holds the names of Griddle's databases that no test is using. A new one takes longer to make than most tests.
var migrated = make(chan string, 100)

func borrowDatabase(t *testing.T) (name string) {
	select {
	case name = <-migrated:
	default:
		name = "griddle_" + chtest.UniqueName()
	}
	t.Cleanup(func() { migrated <- name })
	return name
}

// rig is a Griddle that runs as one user, and a shop whose tables someone else changes.
type rig struct {
	*apptest.Server
	t       *testing.T
	project *apptest.Project
	spy     *laddertest.Spy
	login   *login
	// shop is on Griddle's server, which is the first of hosts.
	shop    clickhouse.DB
	hosts   []clickhouse.DB
	servers []*testserver.Server
	// database is the shop's, and own is Griddle's.
	database, own string
	// start is a UTC midnight, ten days ago.
	start time.Time
}

// login is Griddle's connection, whose user a test can change.
type login struct {
	clickhouse.DB
	reading atomic.Pointer[clickhouse.DB]
}

func (l *login) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	return (*l.reading.Load()).Query(ctx, statement, each)
}

const unlogged = "?log_queries=0"

func newRig(t *testing.T, user string) *rig {
	t.Helper()
	return newRigOn(t, oneServer, user)
}

func newRigOn(t *testing.T, start func() ([]*testserver.Server, error), user string) *rig {
	t.Helper()
	t.Parallel()
	servers, err := start()
	if err != nil {
		t.Fatal(err)
	}
	var hosts []string
	for _, server := range servers {
		hosts = append(hosts, server.DSN()+unlogged)
	}
	r := openRig(t, servers[0].DSNOf(user)+unlogged, borrowDatabase(t), hosts)
	r.servers = servers
	return r
}

func openRig(t *testing.T, dsn, own string, hosts []string) *rig {
	t.Helper()
	r := &rig{t: t, database: "shop_" + chtest.UniqueName(), own: own}
	r.start = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -10)
	for _, host := range hosts {
		r.hosts = append(r.hosts, chtest.Open(t, host, r.database))
	}
	r.shop, r.login = r.hosts[0], &login{DB: chtest.Open(t, dsn, r.own)}
	r.login.reading.Store(&r.login.DB)
	r.spy = laddertest.NewSpy(r.login)
	r.Server = apptest.On(t, r.spy, func(config *app.Config) { config.Manual, config.AdminKey = true, "the-admin-key-of-this-test" })
	r.project = r.NewProject(strings.ReplaceAll(r.database, "_", "-"))
	return r
}

// readAs stands for a change of the user's grants or policies, which a test server cannot make.
func (r *rig) readAs(user string) {
	r.login.reading.Store(new(chtest.Open(r.t, r.servers[0].DSNOf(user)+unlogged, r.own)))
}

// expand fills in START, a DateTime, and DAYn, a date.
func (r *rig) expand(text string) string {
	pairs := []string{"SYSTEM START", "SYSTEM START", "START", fmt.Sprintf("toDateTime(%d, 'UTC')", r.start.Unix())}
	for day := range 10 {
		pairs = append(pairs, fmt.Sprint("DAY", day), r.start.AddDate(0, 0, day).Format(time.DateOnly))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// exec runs statements as the shop's owner.
func (r *rig) exec(statements ...string) {
	r.t.Helper()
	r.execOn(r.shop, statements...)
}

func (r *rig) everywhere(statements ...string) {
	r.t.Helper()
	for _, host := range r.hosts {
		r.execOn(host, statements...)
	}
}

func (r *rig) execOn(host clickhouse.DB, statements ...string) {
	r.t.Helper()
	for _, sql := range statements {
		if err := host.Exec(r.t.Context(), clickhouse.Statement{SQL: r.expand(sql)}); err != nil {
			r.t.Fatalf("%s: %v", sql, err)
		}
	}
}

// value is the one text that a query of the shop gives.
func (r *rig) value(sql string) (text string) {
	r.t.Helper()
	if _, err := r.shop.Query(r.t.Context(), clickhouse.Statement{SQL: r.expand(sql)}, func(row clickhouse.Row) error { return row.Scan(&text) }); err != nil {
		r.t.Fatalf("%s: %v", sql, err)
	}
	return text
}

func (r *rig) tryAttach(fields any) apptest.Reply {
	r.t.Helper()
	return r.Call(r.AdminKey, http.MethodPost, r.project.Path+"/attached", fields)
}

// attach makes the shop's table a source of the same name, timed by ts.
func (r *rig) attach(table string) apptest.Reply {
	r.t.Helper()
	return r.tryAttach(map[string]string{"table": r.database + "." + table, "name": table, "time": "ts"}).Want(http.StatusCreated)
}

// post asks /query for JSON members. The window is the first six days unless they give one.
func (r *rig) post(table string, members ...string) apptest.Reply {
	r.t.Helper()
	return r.postAs(r.project.Keys.Secret, table, members...)
}

func (r *rig) postAs(key, table string, members ...string) apptest.Reply {
	r.t.Helper()
	body := strings.Join(append(members, `"source":"`+table+`"`), ",")
	if !strings.Contains(body, `"from":"`) && !strings.Contains(body, `"range"`) {
		body += `,"from":"DAY0","to":"DAY6"`
	}
	return r.Call(key, http.MethodPost, r.project.Path+"/query", "{"+r.expand(body)+"}")
}

type answer struct {
	Data json.RawMessage
	Meta ladder.Meta
}

func (r *rig) ask(table string, members ...string) (got answer) {
	r.t.Helper()
	r.post(table, members...).Decode(&got)
	return got
}

// askOf fails the test unless that tier serves the question, with the data of a raw scan.
func (r *rig) askOf(tier source.Tier, table, question string, steering ...string) answer {
	r.t.Helper()
	got, raw := r.ask(table, append(steering, question)...), r.ask(table, question, `"tier":"raw"`)
	if got.Meta.Tier != tier {
		r.t.Fatalf("%s came from %s, want %s; skipped %v", question, got.Meta.Tier, tier, got.Meta.Skipped)
	}
	if string(got.Data) != string(raw.Data) {
		r.t.Fatalf("%s from %s is\n%s\nbut raw gives\n%s", question, tier, got.Data, raw.Data)
	}
	return got
}

func (a answer) reason(tier source.Tier) source.Reason {
	for _, declined := range a.Meta.Skipped {
		if declined.Tier == tier {
			return declined.Reason
		}
	}
	return ""
}

// gives fails the test unless the answer has this outline, both raw and from buckets.
func (r *rig) gives(table, question, want string) {
	r.t.Helper()
	if got := r.askOf(source.Precompute, table, question, warm).outline(); got != want {
		r.t.Errorf("%s of %s gives %s, want %s", question, table, got, want)
	}
}

// outline is an answer's measures and groups in brief, as in "3 [a:2 b:1]".
func (a answer) outline() string {
	type node struct {
		Key      any
		Measures map[string]json.Number
		Groups   []node
	}
	var brief func(node) string
	brief = func(n node) string {
		var measures, groups []string
		for _, name := range sortedKeys(n.Measures) {
			measures = append(measures, n.Measures[name].String())
		}
		for _, group := range n.Groups {
			groups = append(groups, fmt.Sprint(group.Key, ":", brief(group)))
		}
		if groups == nil {
			return strings.Join(measures, "/")
		}
		return fmt.Sprint(strings.Join(measures, "/"), " ", groups)
	}
	var root node
	_ = json.Unmarshal(a.Data, &root)
	return brief(root)
}

const (
	warm  = `"warm":true,"cache":false`
	count = `"measures":[{"op":"count"}]`
)
