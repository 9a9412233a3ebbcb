package rebuild_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/testenv"
)

// writer updates 200 ids across three months, and remembers what was acknowledged.
type writer struct {
	rig
	mutex   sync.Mutex
	random  *rand.Rand
	version uint64
	all     []string
	latest  map[uint64]string
	// nudge sets off a write that races with the rebuild's next statement.
	nudge chan struct{}
}

func (w *writer) write(count int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var rows []string
	for range count {
		w.version++
		id := w.random.Uint64N(200)
		rows = append(rows, fmt.Sprintf("(%d,%d,'2026-%02d-15')", id, w.version, 1+w.random.IntN(3)))
		w.latest[id] = rows[len(rows)-1]
	}
	w.all = append(w.all, rows...)
	insert := clickhouse.Statement{SQL: "INSERT INTO t SELECT * FROM values('id UInt64, version UInt64, updated Date', " + strings.Join(rows, ", ") + ")"}
	err := w.db.Exec(w.Context(), insert)
	if clickhouse.HasCode(err, clickhouse.TableExchanged) {
		err = w.db.Exec(w.Context(), insert)
	}
	if err != nil {
		w.Errorf("the writer failed: %v", err)
	}
}

// underWriter runs rebuilds of t while it is written, then checks every row.
func underWriter(t *testing.T, engine string, rebuilds func(*writer, rebuild.Request) rebuild.Status) {
	r := newRig(t, "CREATE TABLE t (id UInt64, version UInt64, updated Date) ENGINE = "+engine+" PARTITION BY toYYYYMM(updated) ORDER BY id")
	w := &writer{rig: r, random: rand.New(rand.NewPCG(1, 2)), latest: map[uint64]string{}, nudge: make(chan struct{})}
	w.write(500)
	var writing sync.WaitGroup
	halt := sync.OnceFunc(func() { close(w.nudge); writing.Wait() })
	defer halt()
	writing.Go(func() {
		for range w.nudge {
			w.write(2)
		}
	})
	status := rebuilds(w, rebuild.Request{Table: "t", PartitionBy: "id % 2"})
	halt()

	if status.Phase != rebuild.Done || status.LateRows == 0 || status.Restarts > 0 || len(status.Warnings) > 0 {
		t.Errorf("want it done with late rows, and no restart or warning: %+v", status)
	}
	want, got := w.all, r.rows("SELECT * FROM t")
	if engine != "MergeTree" {
		r.exec("OPTIMIZE TABLE t FINAL")
		want, got = slices.Collect(maps.Values(w.latest)), r.rows("SELECT * FROM t")
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
	r.want("SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name = 't'",
		"('"+engine+" PARTITION BY id % 2 ORDER BY id SETTINGS index_granularity = 8192')")
	if err := impatient(r.db).DropOld(t.Context(), "t"); err != nil {
		t.Error(err)
	}
	r.want(tablesSQL, "('t')")
}

// runUntil kills a rebuild before the first write that dies picks: neither it nor any later one is made.
func (w *writer) runUntil(request rebuild.Request, dies func(phase rebuild.Phase, previous, step string) bool) (_ rebuild.Status, killed bool) {
	var dead atomic.Bool
	var phase rebuild.Phase
	var previous string
	rebuilder := impatient(hooked{w.db, func(step string) error {
		if step != "lease" && !dead.Load() {
			dead.Store(dies(phase, previous, step))
			previous = step
		}
		if dead.Load() {
			return errKilled
		}
		switch step {
		case "stage":
			// Rows that are due and rows that are not end up in one part.
			w.write(3)
			w.exec("OPTIMIZE TABLE t")
		case "exchange":
			w.write(10)
		case "claim", "save", "lease", "drop":
			return nil
		}
		w.nudge <- struct{}{}
		return nil
	}})
	rebuilder.Progress = func(status rebuild.Status) { phase = status.Phase }
	status, err := rebuilder.Run(w.Context(), request)
	if err != nil && !errors.Is(err, errKilled) {
		w.Fatal(err)
	}
	return status, err != nil
}

// riskiest are the points, as "phase before>after", at which a kill could lose or double rows.
var riskiest = []string{
	"preparing set>save", "copying stage>save", "copying save>move", "copying move>move", "copying move>save", "verifying move>move",
	"verifying flush>exchange", "verifying exchange>keep", "finishing stage>save", "finishing move>move", "finishing set>set",
}

func TestKilledAtEachStepUnderALiveWriter(t *testing.T) {
	for _, engine := range []string{"ReplacingMergeTree(version)", "MergeTree"} {
		t.Run(engine, func(t *testing.T) {
			if engine != "MergeTree" && !*full {
				testenv.OnlyLong(t)
			}
			// With -full, one rebuild is killed between every two steps that it takes, in every phase. Otherwise the
			// replacing table's is killed before each kind of step and at the riskiest, and the plain one's where it could double rows.
			tried, killedBefore, wanted := map[string]bool{}, map[string]bool{}, riskiest
			if engine == "MergeTree" && !*full {
				wanted = slices.DeleteFunc(slices.Clone(wanted), func(point string) bool { return !strings.Contains(point, "move") && !strings.Contains(point, "stage") })
			}
			underWriter(t, engine, func(w *writer, request rebuild.Request) rebuild.Status {
				for {
					status, killed := w.runUntil(request, func(phase rebuild.Phase, previous, step string) bool {
						point := fmt.Sprint(phase, " ", previous, ">", step)
						due := *full || slices.Contains(wanted, point) || engine != "MergeTree" && !killedBefore[step]
						if !due || tried[point] {
							return false
						}
						tried[point], killedBefore[step] = true, true
						return true
					})
					if !killed {
						return status
					}
				}
			})
			for _, point := range wanted {
				if !tried[point] {
					t.Errorf("never killed at %q", point)
				}
			}
			t.Logf("killed %d times", len(tried))
		})
	}
}

const numbers = "CREATE TABLE t ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n AS SELECT number AS n FROM numbers(10)"

var byThree = rebuild.Request{Table: "t", PartitionBy: "n % 3"}

func TestSecondRebuildIsRefusedWhileTheFirstLives(t *testing.T) {
	t.Parallel()
	r := newRig(t, numbers)
	first := rebuild.Rebuilder{DB: at(r.db, "move", func() {
		if _, err := (rebuild.Rebuilder{DB: r.db}).Run(t.Context(), byThree); !errors.Is(err, rebuild.ErrBusy) {
			t.Errorf("got %v, want %v", err, rebuild.ErrBusy)
		}
		_, err := rebuild.Rebuilder{DB: r.db}.Run(t.Context(), rebuild.Request{Table: "t", PartitionBy: "n % 4"})
		wantRefusal(t, err, "to other keys is unfinished")
	})}
	if _, err := first.Run(t.Context(), byThree); err != nil {
		t.Fatal(err)
	}
	r.want("SELECT count(), sum(n), uniqExact(_partition_id) FROM t", "(10,45,3)")
}

// A lease of an hour would outlast the test.
func TestRebuildWhoseOwnerHasGoneIsResumedAtOnce(t *testing.T) {
	t.Parallel()
	for _, r := range []rig{newRig(t), {T: t, db: chtest.NewEmbedded(t)}} {
		r.exec(numbers)
		dead := false
		_, err := rebuild.Rebuilder{DB: hooked{r.db, func(step string) error {
			if step == "lease" {
				return errKilled
			}
			dead = dead || step == "move"
			return map[bool]error{true: errKilled}[dead]
		}}}.Run(t.Context(), byThree)
		if !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		if _, err := (rebuild.Rebuilder{DB: r.db, Lease: time.Hour}).Run(t.Context(), byThree); err != nil {
			t.Fatal(err)
		}
		r.want("SELECT count(), sum(n), uniqExact(_partition_id) FROM t", "(10,45,3)")
	}
}

func TestStalledRebuildDoesNoHarmWhenItWakes(t *testing.T) {
	onlyInFull(t)
	for _, step := range []string{"move", "exchange"} {
		r := newRig(t, numbers)
		silent := hooked{r.db, func(step string) error { return map[string]error{"lease": errKilled}[step] }}
		stalled := rebuild.Rebuilder{DB: at(silent, step, func() {
			if _, err := impatient(r.db).Run(t.Context(), byThree); err != nil {
				t.Error(err)
			}
		})}
		if _, err := stalled.Run(t.Context(), byThree); !errors.Is(err, rebuild.ErrBusy) {
			t.Errorf("%s: got %v, want %v", step, err, rebuild.ErrBusy)
		}
		r.want("SELECT count(), sum(n), uniqExact(_partition_id) FROM t", "(10,45,3)")
	}
}

// slowInsert starts an insert of that many rows, a tenth of a second each, and returns once it runs.
func (r rig) slowInsert(table string, rows int, running *sync.WaitGroup) {
	running.Go(func() {
		_ = r.db.Exec(r.Context(), clickhouse.Statement{
			SQL:      fmt.Sprintf("INSERT INTO %s SELECT 100 + number + sleepEachRow(0.1) FROM numbers(%d)", table, rows),
			Settings: clickhouse.Settings{"max_block_size": "1", "min_insert_block_size_rows": "1", "max_threads": "1"},
		})
	})
	for len(r.rows("SELECT n FROM "+table+" WHERE n >= 100")) == 0 {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestInsertsInFlightAtTheExchange(t *testing.T) {
	t.Parallel()
	r := newRig(t, numbers, "CREATE TABLE feed (n UInt64) ENGINE = MergeTree ORDER BY n", "CREATE MATERIALIZED VIEW v TO t AS SELECT n FROM feed")
	var running sync.WaitGroup
	status := r.run(at(r.db, "exchange", func() {
		r.slowInsert("feed", 10, &running)
	}), byThree)
	running.Wait()
	r.exec("INSERT INTO feed SELECT 1000")
	r.want("SELECT count(), uniqExact(n), sum(n) FROM t", "(21,21,2090)")
	if status.LateRows < 5 || len(status.Warnings) > 0 {
		t.Errorf("want the slow insert's rows to come late, with no warning: %+v", status)
	}
}

// A server goes on with a statement whose client was killed.
func TestCopyThatOutlivesItsProcessIsEnded(t *testing.T) {
	onlyInFull(t)
	r := newRig(t, numbers)
	var running sync.WaitGroup
	defer running.Wait()
	_, err := impatient(hooked{r.db, func(step string) error {
		if step != "stage" {
			return nil
		}
		r.slowInsert(strings.Trim(r.rows(tablesSQL + " AND name LIKE 'rebuild_stage%'")[0], "(')"), 100, &running)
		return errKilled
	}}).Run(t.Context(), byThree)
	if !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	if status := r.run(r.db, rebuild.Request{Table: "t"}); status.Restarts > 0 {
		t.Errorf("the stray rows reached the copy: %+v", status)
	}
	r.want("SELECT count(), sum(n) FROM t", "(10,45)")
}
