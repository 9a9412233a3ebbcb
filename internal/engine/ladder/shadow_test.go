package ladder_test

import (
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
)

func verifyAll(config *app.Config) { config.VerifySample = 1 }

func TestAShadowReadCatchesACorruptedBucket(t *testing.T) {
	var log strings.Builder
	r := laddertest.New(t, verifyAll, laddertest.LogTo(&log))
	byPage := laddertest.Query{"by": "page", "cache": false}
	r.Read("breakdown", byPage, source.NoJoin)
	r.Drain()
	r.Read("breakdown", byPage, source.Precompute)
	r.Drain()
	wantSame(t, "shadow reads", r.Performance().Shadow, requestlog.ShadowCounts{Matched: 1})

	var table string
	_, err := r.DB.Query(t.Context(), clickhouse.Statement{SQL: "SELECT _table FROM " + laddertest.BucketRows + " LIMIT 1"},
		func(row clickhouse.Row) error { return row.Scan(&table) })
	r.Must(err)
	r.Must(r.DB.Exec(t.Context(), clickhouse.Statement{SQL: "INSERT INTO " + table + " SELECT * FROM " + table + " WHERE _key0 = '/1'"}))
	r.Post("breakdown", byPage)
	// Traffic that arrives before the check does not hide the fault.
	r.Write(r.Day(1).Add(15 * time.Hour))
	r.Drain()
	wantSame(t, "shadow reads", r.Performance().Shadow, requestlog.ShadowCounts{Matched: 1, Differed: 1})
	if want := `the total views of rows is \"32\", not \"24\"`; !strings.Contains(log.String(), want) {
		t.Errorf("the log lacks %s: %s", want, &log)
	}
}

func TestShadowReadsRaiseNoFalseAlarm(t *testing.T) {
	r := laddertest.New(t, verifyAll)
	uncached := laddertest.Query{"cache": false}
	r.Read("overview", uncached.With("warm", true), source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))
	wantSame(t, "stale", r.Read("overview", uncached.With("max_staleness", 3600), source.Precompute).Meta.Stale, true)
	r.Drain()
	wantSame(t, "after a write and a stale answer", r.Performance().Shadow, requestlog.ShadowCounts{Matched: 1, Skipped: 1})

	r.Read("overview", uncached, source.Precompute)
	r.Must(r.Events.Changes.EraseProject(t.Context(), r.Project.ID))
	r.Drain()
	report := r.Performance()
	wantSame(t, "after an erasure", report.Shadow, requestlog.ShadowCounts{Matched: 1, Skipped: 2})
	wantSame(t, "reads in the log, the two full joins among them", report.Overall.Count, 5)
}
