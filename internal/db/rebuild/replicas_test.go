package rebuild_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/rebuild"
)

// shard is one database on each of several replicas, in the order of their names.
type shard []rig

// newShard makes the table t, in which n is unique unless the engine merges rows.
func newShard(t *testing.T, family, path string) (s shard) {
	running := os.Getenv("GRIDDLE_TEST_REPLICAS")
	if running == "" {
		t.Skip("needs GRIDDLE_TEST_REPLICAS")
	}
	var found struct {
		Servers map[string]struct{ DSN string }
	}
	if err := json.Unmarshal([]byte(running), &found); err != nil {
		t.Fatal(err)
	}
	dsns := []string{found.Servers["r1"].DSN, found.Servers["r2"].DSN, found.Servers["r3"].DSN}
	database := chtest.UniqueName()
	id := rig{T: t, db: chtest.NewOn(t, dsns[0])}.rows("SELECT generateUUIDv4()")[0]
	for i, dsn := range dsns {
		r := rig{t, chtest.Open(t, dsn, database), database}
		t.Cleanup(func() {
			if err := r.db.Exec(context.Background(), clickhouse.Statement{SQL: "DROP DATABASE " + database + " SYNC"}); err != nil {
				t.Error(err)
			}
		})
		r.exec(fmt.Sprintf("CREATE TABLE t UUID %s (n UInt64, v UInt64) ENGINE = Replicated%s('/tables/{database}/%s', 'r%d') PARTITION BY n %% 2 ORDER BY n",
			strings.Trim(id, "()"), family, path, i))
		s = append(s, r)
	}
	return s
}

func (s shard) rebuilder(wrap func(position int, db clickhouse.DB) clickhouse.DB) rebuild.Rebuilder {
	var all []clickhouse.DB
	for i, r := range s {
		if wrap != nil {
			r.db = wrap(i, r.db)
		}
		all = append(all, r.db)
	}
	rebuilder := impatient(all[len(all)-1])
	rebuilder.Replicas = all[:len(all)-1]
	return rebuilder
}

func (s shard) want(sql string, rows ...string) {
	for _, r := range s {
		r.Helper()
		r.want(sql, rows...)
	}
}

func insertRange(from, count int) string {
	return fmt.Sprintf("INSERT INTO t SELECT number, 1 FROM numbers(%d, %d)", from, count)
}

var quietByThree = rebuild.Request{Table: "t", PartitionBy: "n % 3", WritersStopped: true}

const layoutSQL = `SELECT partition_key, extract(engine_full, '_rebuild\\d'), extract(engine_full, 'SETTINGS (.*)')
FROM system.tables WHERE database = currentDatabase() AND name = 't'`

func TestReplicatedTableKilledAtEachStep(t *testing.T) {
	for family, path := range map[string]string{"MergeTree": "{table}", "SummingMergeTree": "{uuid}/"} {
		t.Run(family, func(t *testing.T) {
			s := newShard(t, family, path)
			// The partitions' block numbers drift apart.
			s[0].exec(insertRange(0, 97), insertRange(97, 1), insertRange(98, 1), insertRange(99, 1))
			rows, tried := 100, map[string]bool{}
			var status rebuild.Status
			for err := errKilled; err != nil; {
				var dead atomic.Bool
				var phase rebuild.Phase
				var previous string
				rebuilder := s.rebuilder(func(position int, db clickhouse.DB) clickhouse.DB {
					return hooked{db, func(step string) error {
						if !dead.Load() && !slices.Contains([]string{"lease", "claim", "sync", "flush", "clear"}, step) {
							point := fmt.Sprint(phase, previous, step, min(position, 1))
							dead.Store(!tried[point] && (phase != rebuild.Preparing || step == "set"))
							tried[point], previous = true, step
						}
						if dead.Load() {
							return errKilled
						}
						if step == "stage" && phase == rebuild.Copying {
							s[1].exec(insertRange(rows, 3))
							if rows += 3; family == "MergeTree" {
								s[1].exec("OPTIMIZE TABLE t")
							}
						}
						return nil
					}}
				})
				rebuilder.Progress = func(status rebuild.Status) { phase = status.Phase }
				if status, err = rebuilder.Run(t.Context(), quietByThree); err != nil && !errors.Is(err, errKilled) {
					t.Fatal(err)
				}
			}
			if t.Logf("killed at up to %d points", len(tried)); status.Restarts > 0 || len(status.Warnings) > 0 || rows == 100 {
				t.Errorf("got %+v", status)
			}
			s.want("SELECT uniqExact(n), sum(v) FROM t", fmt.Sprintf("(%d,%[1]d)", rows))
			s.want(layoutSQL, "('n % 3','_rebuild1','index_granularity = 8192')")

			rebuilder := s.rebuilder(nil)
			if err := rebuilder.DropOld(t.Context(), "t"); err != nil {
				t.Fatal(err)
			}
			s.want(tablesSQL, "('t')")
			s[1].exec(insertRange(rows, 1))
			if err := rebuilder.Migrate(t.Context(), rebuild.Request{Table: "t", PartitionBy: "tuple()", WritersStopped: true}); err != nil {
				t.Fatal(err)
			}
			s.want("SELECT uniqExact(n), sum(v) FROM t", fmt.Sprintf("(%d,%[1]d)", rows+1))
			s.want(layoutSQL, "('','_rebuild2','index_granularity = 8192')")
		})
	}
}

func TestReplicatedTableWaitsForABlockWithALowerNumber(t *testing.T) {
	s := newShard(t, "MergeTree", "t")
	s[0].exec(insertRange(0, 10))
	var slow chan error
	rebuilder := s.rebuilder(func(position int, db clickhouse.DB) clickhouse.DB {
		if position > 0 {
			return db
		}
		return hooked{db, func(step string) error {
			if step == "set" && slow == nil {
				s[0].exec("SYSTEM STOP FETCHES t")
				s[1].exec(insertRange(10, 10))
				s[0].exec(insertRange(20, 10))
				slow = make(chan error, 1)
				go func() {
					_ = db.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT sleep(1)"})
					slow <- db.Exec(t.Context(), clickhouse.Statement{SQL: "SYSTEM START FETCHES t"})
				}()
			}
			return nil
		}}
	})
	status, err := rebuilder.Run(t.Context(), quietByThree)
	if err := errors.Join(err, <-slow); err != nil || status.Restarts > 0 {
		t.Fatalf("got %+v, %v", status, err)
	}
	s.want("SELECT count(), uniqExact(n) FROM t", "(30,30)")
}

func TestReplicatedTableWhoseWritersGoOn(t *testing.T) {
	s := newShard(t, "MergeTree", "t")
	s[0].exec(insertRange(0, 10))
	// The first replica has made the exchange when the second takes a write.
	status, err := s.rebuilder(func(position int, db clickhouse.DB) clickhouse.DB {
		if position != 1 {
			return db
		}
		return at(db, "exchange", func() { s[1].exec(insertRange(10, 5)) })
	}).Run(t.Context(), quietByThree)
	if err != nil || status.LateRows != 5 || len(status.Warnings) != 1 {
		t.Errorf("got %+v, %v", status, err)
	}
	s.want("SELECT count(), uniqExact(n) FROM t", "(15,15)")
}

func TestReplicatedTableMutatedOnAnotherReplica(t *testing.T) {
	s := newShard(t, "ReplacingMergeTree", "t")
	s[0].exec(insertRange(0, 10), insertRange(10, 1), insertRange(12, 1), "ALTER TABLE t DELETE WHERE n = 0")
	status, err := s.rebuilder(func(position int, db clickhouse.DB) clickhouse.DB {
		return at(db, "move", func() { s[1].exec("ALTER TABLE t UPDATE v = 2 IN PARTITION 1 WHERE n = 1") })
	}).Run(t.Context(), quietByThree)
	if err != nil || status.Restarts != 1 {
		t.Errorf("got %+v, %v", status, err)
	}
	s.want("SELECT count(), sum(v) FROM t FINAL", "(11,12)")
}

func TestReplicatedTableRefusalsAndCancel(t *testing.T) {
	s := newShard(t, "MergeTree", "t")
	s[0].exec(insertRange(0, 10))
	_, err := s[1:].rebuilder(nil).Run(t.Context(), quietByThree)
	wantRefusal(t, err, "has the replicas r0, r1")
	_, err = s.rebuilder(nil).Run(t.Context(), byThree)
	wantRefusal(t, err, "live writers")
	s[1].exec("ALTER TABLE t MODIFY SETTING min_bytes_for_wide_part = 0")
	_, err = s.rebuilder(nil).Run(t.Context(), quietByThree)
	wantRefusal(t, err, "defined differently")
	s[1].exec("ALTER TABLE t RESET SETTING min_bytes_for_wide_part")

	_, err = s.rebuilder(func(_ int, db clickhouse.DB) clickhouse.DB {
		return hooked{db, func(step string) error { return map[string]error{"exchange": errKilled}[step] }}
	}).Run(t.Context(), quietByThree)
	if !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	if err := s.rebuilder(nil).Cancel(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	s.want(tablesSQL, "('t')")
	s.want(layoutSQL, "('n % 2','','index_granularity = 8192')")
}
