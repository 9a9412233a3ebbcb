package rebuild_test

import (
	"context"
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/rebuild"
)

var full = flag.Bool("full", false, "run the cases that are left out for their time")

func onlyInFull(t *testing.T) {
	t.Helper()
	if !*full {
		t.Skip("needs -full")
	}
}

// rig is someone's database on a real server.
type rig struct {
	*testing.T
	db       clickhouse.DB
	database string
}

func newRig(t *testing.T, statements ...string) rig {
	db, name := chtest.NewServer(t).NewDatabase(t)
	r := rig{t, db, name}
	r.exec(statements...)
	return r
}

func (r rig) exec(statements ...string) {
	r.Helper()
	for _, sql := range statements {
		if err := r.db.Exec(r.Context(), clickhouse.Statement{SQL: sql}); err != nil {
			r.Fatalf("%s: %v", sql, err)
		}
	}
}

// rows gives each row of a query as text, in order.
func (r rig) rows(sql string) (rows []string) {
	r.Helper()
	_, err := r.db.Query(r.Context(), clickhouse.Statement{SQL: "SELECT toString(tuple(*)) AS _row FROM (" + sql + ") ORDER BY _row"}, func(row clickhouse.Row) error {
		rows = append(rows, "")
		return row.Scan(&rows[len(rows)-1])
	})
	if err != nil {
		r.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (r rig) want(sql string, rows ...string) {
	r.Helper()
	if diff := cmp.Diff(rows, r.rows(sql)); diff != "" {
		r.Errorf("%s (-want +got):\n%s", sql, diff)
	}
}

const tablesSQL = "SELECT name FROM system.tables WHERE database = currentDatabase()"

func (r rig) run(db clickhouse.DB, request rebuild.Request) rebuild.Status {
	r.Helper()
	status, err := rebuild.Rebuilder{DB: db}.Run(r.Context(), request)
	if err != nil || status.Phase != rebuild.Done {
		r.Fatalf("rebuild: %+v, %v", status, err)
	}
	return status
}

func wantRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if !errors.As(err, new(*rebuild.Refusal)) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a refusal with %q in it", err, reason)
	}
}

// hooked lets a test act before each of a rebuild's writes, or fail it.
type hooked struct {
	clickhouse.DB
	before func(step string) error
}

func (h hooked) Exec(ctx context.Context, statement clickhouse.Statement) error {
	if err := h.before(strings.TrimPrefix(statement.Tag, "rebuild/")); err != nil {
		return err
	}
	return h.DB.Exec(ctx, statement)
}

// at does something just before the first write of a step.
func at(db clickhouse.DB, step string, act func()) clickhouse.DB {
	done := false
	return hooked{db, func(next string) error {
		if next == step && !done {
			done = true
			act()
		}
		return nil
	}}
}

var errKilled = errors.New("killed")

// impatient takes over from a killed run at once.
func impatient(db clickhouse.DB) rebuild.Rebuilder {
	return rebuild.Rebuilder{DB: db, Lease: time.Nanosecond}
}
