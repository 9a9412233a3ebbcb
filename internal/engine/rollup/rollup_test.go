package rollup_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

const (
	// awkward is a label's name as a user might choose it.
	awkward = "Team's `name`\\ {x:String}"
	// The table has a row a second for four days.
	tableRows = 4 * 86400
)

var (
	start  = time.Date(2026, 3, 27, 0, 0, 0, 0, time.UTC)
	site   = query.Field{Name: "site"}
	level  = query.Field{Name: "level", Nullable: true}
	tags   = query.Field{Name: "tags", Multi: true}
	bytes  = query.Field{Name: "bytes", Kind: query.Int}
	took   = query.Field{Name: "took", Kind: query.Float, Nullable: true}
	sizes  = query.Field{Name: "sizes", Kind: query.Int, Multi: true}
	team   = query.Field{Name: awkward}
	fields = []query.Field{site, level, tags, bytes, took, sizes}
)

type logs struct {
	*testing.T
	db      clickhouse.DB
	manager *rollup.Manager
	table   *rollup.Table
}

func newLogs(t *testing.T) logs {
	l := logs{T: t, db: chtest.New(t), table: &rollup.Table{Name: "logs", Scope: []sqlast.Name{"site"}, Time: "ts", Hour: "hour"}}
	l.manager = rollup.NewManager(l.db, time.Hour)
	l.table.Field = func(name string) (query.Field, error) {
		for _, field := range fields {
			if field.Name == name {
				return field, nil
			}
		}
		return query.Field{Name: name}, nil
	}
	l.table.Row = func(field query.Field) sqlast.Expr {
		for _, column := range fields {
			if field == column {
				return sqlast.Name(field.Name)
			}
		}
		return sqlast.Call("arrayElement", sqlast.Name("labels"), sqlast.Bind(clickhouse.String(field.Name)))
	}
	for _, field := range []query.Field{bytes, took, sizes} {
		l.table.Measures = append(l.table.Measures, query.Mean{Field: field}, query.Min{Field: field}, query.Max{Field: field})
	}
	l.exec(`CREATE TABLE logs (site String, ts DateTime64(3, 'UTC'), hour DateTime('UTC'), level Nullable(String), tags Array(String),
		bytes Int32, took Nullable(Float64), sizes Array(Int64), labels Map(String, String))
		ENGINE = MergeTree PARTITION BY toYYYYMM(hour) ORDER BY (site, hour, ts) SETTINGS index_granularity = 256, min_bytes_for_wide_part = 0`)
	l.exec(`INSERT INTO logs SELECT 'shop', toDateTime64('2026-03-27', 3, 'UTC') + number AS ts, toStartOfHour(ts),
		['info', 'warn', NULL][number % 3 + 1], ['a', 'b'], number % 1000 + 1, if(number % 3 = 0, NULL, number % 64 / 4), range(1, number % 3 + 1),
		map({name:String}, toString(number % 4), 'request', toString(number % 3000)) FROM numbers({rows:UInt64})`)
	return l
}

func (l logs) exec(sql string) {
	l.Helper()
	params := clickhouse.Params{"name": clickhouse.String(awkward), "rows": clickhouse.Uint(tableRows)}
	if err := l.db.Exec(l.Context(), clickhouse.Statement{SQL: sql, Params: params}); err != nil {
		l.Fatal(err)
	}
}

func (l logs) add(field string) {
	l.Helper()
	if _, err := l.manager.Add(l.Context(), l.table, field, false); err != nil {
		l.Fatal(err)
	}
}

func (l logs) awaitBackfill(field string) rollup.Status {
	l.Helper()
	for {
		listing, err := l.manager.List(l.Context(), l.table)
		status, found := listing.Find(field)
		if err != nil || !found || status.Failure != "" {
			l.Fatalf("list: %+v, %v", listing, err)
		}
		if status.Ready {
			return status
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (l logs) answer(tier source.Tier, q *query.Query) (result query.Result, rowsRead uint64, err error) {
	request := source.Request{Tier: tier, Query: q, Windows: []calendar.Window{q.Window}}
	plan, err := l.manager.Plan(l.Context(), rollup.Rows{Table: l.table}, request)
	if err != nil {
		return result, 0, err
	}
	stack := pancake.Compile(q, func(field query.Field) string { return field.Name })
	stats, err := l.db.Query(l.Context(), sqlast.Render(stack.Statement(pancake.Input{Scans: plan.Scans})), func(row clickhouse.Row) (err error) {
		result, err = stack.Fold(row)
		return err
	})
	return result, stats.RowsRead, err
}

// wantGain holds the rollup tier to the raw answer, and to reading gain times fewer rows.
func (l logs) wantGain(gain uint64, q *query.Query) {
	l.Helper()
	want, rawRows, err := l.answer(source.Raw, q)
	if err != nil {
		l.Fatal(err)
	}
	got, rows, err := l.answer(source.Rollup, q)
	if err != nil {
		l.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(query.Value{})); diff != "" {
		l.Errorf("rollup differs from raw:\n%s", diff)
	}
	if rows*gain > rawRows {
		l.Errorf("rollup read %d rows and raw %d; want %dx fewer", rows, rawRows, gain)
	}
}

func (l logs) wantDeclined(reason source.Reason, q *query.Query) {
	l.Helper()
	_, _, err := l.answer(source.Rollup, q)
	if declined, ok := errors.AsType[*source.Declined](err); !ok || declined.Reason != reason {
		l.Errorf("got %v, want the reason %s", err, reason)
	}
}

// ask is every held measure, by the keys, over three days that are off the hour.
func (l logs) ask(keys ...query.Key) *query.Query {
	var metrics []query.Metric
	for i, measure := range l.table.Measures {
		metrics = append(metrics, query.Metric{Name: string(rune('a' + i)), Measure: measure})
	}
	q := &query.Query{Window: calendar.Window{From: start.Add(50*time.Minute + time.Millisecond), To: start.Add(72*time.Hour + 10*time.Minute)}}
	q.Metrics = metrics
	if len(keys) > 0 {
		q.Groupings = []query.Grouping{{Name: "by", Keys: keys, KeepMissing: true, Node: query.Node{Metrics: metrics}}}
	}
	return q
}

func chart(t *testing.T, interval calendar.Interval, zoneName string) query.Key {
	zone, err := calendar.LoadZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return query.ByTime{Field: query.Time, Grid: calendar.Grid{Interval: interval, Zone: zone}}
}

func TestRouting(t *testing.T) {
	t.Parallel()
	l := newLogs(t)
	l.wantDeclined(source.NoRollup, l.ask())
	for _, field := range []query.Field{level, team} {
		l.add(field.Name)
		l.wantGain(0, l.ask(query.ByField{Field: field})) // while the backfill runs
		l.awaitBackfill(field.Name)
		l.wantGain(50, l.ask(query.ByField{Field: field}))
	}
	filtered := func(filter query.Filter, keys ...query.Key) *query.Query {
		q := l.ask(keys...)
		q.Filter = filter
		return q
	}
	between := func(from, to time.Duration) *query.Query {
		q := l.ask()
		q.Window = calendar.Window{From: start.Add(from), To: start.Add(to)}
		return q
	}
	l.wantGain(50, l.ask())
	l.wantGain(50, between(0, 72*time.Hour))
	l.wantGain(50, between(0, 72*time.Hour+time.Millisecond))
	l.wantGain(50, between(time.Hour-time.Millisecond, 72*time.Hour))
	l.wantGain(50, between(-60*365*24*time.Hour, 100*365*24*time.Hour))
	l.wantGain(50, l.ask(chart(t, calendar.Hour, "Europe/Berlin"), query.ByField{Field: site}, query.ByField{Field: team}))
	l.wantGain(50, l.ask(chart(t, calendar.Month, "UTC")))
	l.wantGain(10, l.ask(chart(t, calendar.Day, "Asia/Kolkata")))
	l.wantGain(1, l.ask(chart(t, calendar.Fixed(150*time.Minute), "UTC")))
	l.wantGain(50, filtered(query.All{query.Is(site, "shop"), query.Not{Filter: query.Is(team, "1", "2")}}))
	l.wantGain(50, filtered(query.Contains{Field: level, Text: "a"}, query.ByField{Field: level}))

	l.wantDeclined(source.NoWholeHour, between(time.Millisecond, 2*time.Hour-time.Millisecond))
	l.wantDeclined(source.NoWholeHour, l.ask(chart(t, calendar.Hour, "Asia/Kolkata")))
	l.wantDeclined(source.IntervalUnderHour, l.ask(chart(t, calendar.Minute, "UTC")))
	l.wantDeclined(source.FieldNotCovered, l.ask(query.ByField{Field: tags}))
	l.wantDeclined(source.FieldNotCovered, l.ask(query.ByField{Field: level}, query.ByField{Field: team}))
	l.wantDeclined(source.FilterNotCovered, filtered(query.Is(team, "1"), query.ByField{Field: level}))
	l.wantDeclined(source.FilterNotCovered, filtered(query.Compare{Field: query.Time, Operator: sqlast.Less, Value: query.IntValue(5)}))
	for _, metric := range []query.Metric{{Measure: query.Distinct{Field: bytes}}, {Measure: query.Count{}, Filter: query.Is(team, "1")}} {
		q := l.ask()
		q.Metrics = []query.Metric{metric}
		l.wantDeclined(source.MeasureNotHeld, q)
	}

	l.table.Measures = append(l.table.Measures, query.Max{Field: site})
	l.wantDeclined(source.MeasureNotHeld, l.ask())
}

func TestAddListAndDrop(t *testing.T) {
	t.Parallel()
	l := newLogs(t)
	refused := func(field, want string) {
		t.Helper()
		if _, err := l.manager.Add(t.Context(), l.table, field, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("add %s: got %v, want %q", field, err, want)
		}
	}
	// A scope that never sets the field must not make it look like a good one.
	l.exec(`INSERT INTO logs (site, ts, hour) SELECT 'blog', '2026-03-27', '2026-03-27' FROM numbers(2000000)`)
	refused("request", "345600 rows in 1 parts, with about 3000 values")
	refused("request", "a gain of 1.2x")
	refused("misspelt", "no row has this field")
	refused("site", "every rollup already has")
	refused("tags", "several values")
	if _, err := l.manager.Add(t.Context(), l.table, "misspelt", true); err != nil {
		t.Fatal(err)
	}
	// Its backfill is still running.
	if err := l.manager.Drop(t.Context(), l.table, "misspelt"); err != nil {
		t.Fatal(err)
	}

	l.add(awkward)
	l.add(awkward)
	l.awaitBackfill(awkward)
	l.exec(`INSERT INTO logs (site, ts, hour, labels) SELECT 'shop', '2026-03-28', '2026-03-28', map({name:String}, 'new')`)
	l.exec(`ALTER TABLE logs DELETE WHERE bytes = 7 OR site = 'blog'`)
	l.wantGain(50, l.ask(query.ByField{Field: team}))
	if status := l.awaitBackfill(awkward); status.Rows < 4*96+1 || status.Rows > 1000 || status.Bytes == 0 || status.Reads != 1 {
		t.Errorf("got %+v, want about four rows an hour, and one read", status)
	}

	if err := l.manager.Drop(t.Context(), l.table, awkward); err != nil {
		t.Fatal(err)
	}
	l.wantDeclined(source.NoRollup, l.ask(query.ByField{Field: team}))
	if err := l.manager.Drop(t.Context(), l.table, awkward); !errors.Is(err, rollup.ErrNotFound) {
		t.Errorf("a second drop gave %v", err)
	}
}
