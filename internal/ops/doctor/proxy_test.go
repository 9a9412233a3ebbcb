package doctor

import (
	"fmt"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

func TestTheShareThatTheProxyWouldServe(t *testing.T) {
	server, database := chtest.NewServer(t), chtest.UniqueName()
	db, err := remote.Open(t.Context(), remote.Options{DSN: server.DSN(), Database: database, ClientName: "grafana"})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	execute(t, db, "CREATE TABLE spans ENGINE = MergeTree ORDER BY ts AS SELECT toDateTime(1700000000 + number) AS ts, number % 7 AS op FROM numbers(1100000)")
	for from := range 2 {
		for _, sql := range []string{
			"SELECT op, count() AS served FROM spans WHERE ts > %d GROUP BY op",
			"SELECT op, count() FROM spans WHERE ts > %d AND rand() > 0 GROUP BY op",
			"SELECT sum(op) FROM spans WHERE ts < 1700000100 + %d",
		} {
			execute(t, db, fmt.Sprintf(sql, from))
		}
	}
	execute(t, db, "SYSTEM FLUSH LOGS")
	var served, total int64
	const took = "toUnixTimestamp64Micro(event_time_microseconds) - toUnixTimestamp64Micro(query_start_time_microseconds)"
	err = clickhouse.Scan(t.Context(), db, clickhouse.Statement{SQL: "SELECT sumIf(" + took + ", query LIKE '%served%'), sum(" + took +
		") FROM system.query_log WHERE has(databases, currentDatabase()) AND query_kind = 'Select' AND type = 'QueryFinish'"}, &served, &total)
	if err != nil {
		t.Fatal(err)
	}

	report, err := ExamineServer(t.Context(), chtest.NewEmbedded(t), Server{openReadOnly(t, server.DSN()), database, "", time.Hour}, nil, Options{})
	want := ProxyShare{time.Duration(served) * time.Microsecond, time.Duration(total) * time.Microsecond}
	if err != nil || report.Proxy == nil || *report.Proxy != want || served == 0 {
		t.Errorf("got %v and %v, want %v", report.Proxy, err, want)
	}
}
