package attach_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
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
)

var server = sync.OnceValues(func() (*testserver.Server, error) {
	const own = "SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE, OPTIMIZE ON griddle*.*"
	return testserver.Start(context.Background(),
		testserver.User{Name: reader, Grants: []string{own, "SELECT ON shop*.*", "SELECT(ts, a) ON vault.partly"}},
		testserver.User{Name: watcher, Grants: []string{own, "SELECT ON shop*.*", "SELECT ON system.parts"}},
		testserver.User{Name: owner, Grants: []string{own, "SELECT, ALTER ADD PROJECTION, ALTER MATERIALIZE PROJECTION ON shop*.*"}})
})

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
	shop    clickhouse.DB
	// database is the shop's, and own is Griddle's.
	database, own string
	// start is a UTC midnight, ten days ago.
	start time.Time
}

func newRig(t *testing.T, user string) *rig {
	t.Helper()
	t.Parallel()
	running, err := server()
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, database: "shop_" + chtest.UniqueName(), own: borrowDatabase(t)}
	r.start = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -10)
	const unlogged = "?log_queries=0"
	r.shop = chtest.Open(t, running.DSN()+unlogged, r.database)
	r.spy = laddertest.NewSpy(chtest.Open(t, running.DSNOf(user)+unlogged, r.own))
	r.Server = apptest.On(t, r.spy, func(config *app.Config) { config.Manual, config.AdminKey = true, "the-admin-key-of-this-test" })
	r.project = r.NewProject(strings.ReplaceAll(r.database, "_", "-"))
	return r
}

// expand fills in START, a DateTime, and DAYn, a date.
func (r *rig) expand(text string) string {
	pairs := []string{"START", fmt.Sprintf("toDateTime(%d, 'UTC')", r.start.Unix())}
	for day := range 10 {
		pairs = append(pairs, fmt.Sprint("DAY", day), r.start.AddDate(0, 0, day).Format(time.DateOnly))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// exec runs statements as the shop's owner.
func (r *rig) exec(statements ...string) {
	r.t.Helper()
	for _, sql := range statements {
		if err := r.shop.Exec(r.t.Context(), clickhouse.Statement{SQL: r.expand(sql)}); err != nil {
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

func (r *rig) tryAttach(fields map[string]string) apptest.Reply {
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

const (
	warm  = `"warm":true,"cache":false`
	count = `"measures":[{"op":"count"}]`
)
