package mvcc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/testenv"
)

var table = &mvcc.Table{Name: "rows", Time: "time", Stream: "stream", Group: "grp", Owner: "owner"}

const createSQL = `
CREATE TABLE rows (project_id UInt64, time DateTime64(3, 'UTC'), hour DateTime('UTC'), arrival UInt64, row_hash UInt32, stream String, grp Int64, owner String,
  PROJECTION cells (SELECT project_id, stream, grp, hour, count(), sum(row_hash), max(arrival) GROUP BY project_id, stream, grp, hour))
ENGINE = MergeTree PARTITION BY toYYYYMM(hour) ORDER BY (project_id, hour)`

// database is what its processes share: the tables, and the lock on the lane.
type database struct {
	*testing.T
	db     clickhouse.DB
	shared bool
	lane   sync.Mutex
}

func newDatabase(t *testing.T, shared bool) *database {
	t.Parallel()
	d := &database{T: t, db: schematest.New(t), shared: shared}
	d.must(d.db.Exec(t.Context(), clickhouse.Statement{SQL: createSQL}))
	return d
}

func (d *database) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *database) Exclusive(ctx context.Context, _ uint64, step func(context.Context) error) error {
	d.lane.Lock()
	defer d.lane.Unlock()
	return step(ctx)
}

// process is one Griddle. onDelete, if set, runs in place of its deletion of rows.
type process struct {
	clickhouse.DB
	*mvcc.Tracker
	d         *database
	onDelete  func() error
	rowsRead  uint64
	failovers uint64
}

func (d *database) start() *process {
	p := &process{DB: d.db, d: d}
	p.Tracker = mvcc.NewTracker(p, table, d, time.Now)
	return p
}

func (p *process) Exclusive() bool { return !p.d.shared }

func (p *process) Query(ctx context.Context, s clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	stats, err := p.DB.Query(ctx, s, each)
	p.rowsRead += stats.RowsRead
	stats.Failovers += p.failovers
	return stats, err
}

func (p *process) Exec(ctx context.Context, s clickhouse.Statement) error {
	if p.onDelete != nil && strings.HasPrefix(s.SQL, "ALTER TABLE rows ") {
		return p.onDelete()
	}
	return p.DB.Exec(ctx, s)
}

type row struct {
	hour          int
	stream, owner string
	arrival       uint64
}

var epoch = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func (r *row) time() time.Time { return epoch.Add(time.Duration(r.hour) * time.Hour) }

// commit inserts the first half of the rows, calls midway, and inserts the rest unless that fails.
func (p *process) commit(rows []row, midway func() error) error {
	insert := func(ctx context.Context, rows []row) error {
		return p.Insert(ctx, clickhouse.Batch{Table: "rows", Columns: []clickhouse.Column{
			clickhouse.ColumnOf("project_id", "UInt64", rows, func(*row) uint64 { return 1 }),
			clickhouse.ColumnOf("time", "DateTime64(3, 'UTC')", rows, (*row).time), clickhouse.ColumnOf("hour", "DateTime('UTC')", rows, (*row).time),
			clickhouse.ColumnOf("arrival", "UInt64", rows, func(r *row) uint64 { return r.arrival }),
			clickhouse.ColumnOf("row_hash", "UInt32", rows, func(r *row) uint32 { return uint32(r.arrival) }),
			clickhouse.ColumnOf("stream", "String", rows, func(r *row) string { return r.stream }),
			clickhouse.ColumnOf("grp", "Int64", rows, func(*row) int64 { return 0 }),
			clickhouse.ColumnOf("owner", "String", rows, func(r *row) string { return r.owner }),
		}})
	}
	return p.d.Exclusive(p.d.Context(), 1, func(ctx context.Context) error {
		before, err := p.InLane(ctx, 1)
		p.d.must(err)
		return p.Commit(ctx, before, len(rows), func(i int, arrival uint64) (string, mvcc.Cell) {
			rows[i].arrival = arrival
			return rows[i].stream, mvcc.Cell{Hour: rows[i].time().Unix(), Count: 1, HashSum: uint64(uint32(arrival)), LastArrival: arrival}
		}, func() error {
			if p.d.must(insert(ctx, rows[:len(rows)/2])); midway != nil {
				if err := midway(); err != nil {
					return err
				}
			}
			return insert(ctx, rows[len(rows)/2:])
		})
	})
}

// holds takes a snapshot, and checks its number of rows and that its cells are those of a scan.
func (p *process) holds(want int) mvcc.Snapshot {
	p.d.Helper()
	snapshot, err := p.Latest(p.d.Context(), 1)
	p.d.must(err)
	var cells, scanned []string
	var rows uint64
	for _, name := range snapshot.Names() {
		for _, c := range snapshot.Streams[name] {
			cells, rows = append(cells, fmt.Sprintf("('%s',%d,%d,%d,%d)", name, c.Hour, c.Count, c.HashSum, c.LastArrival)), rows+c.Count
		}
	}
	_, err = p.DB.Query(p.d.Context(), snapshot.VisibleIn(clickhouse.Statement{SQL: `
		SELECT toString((stream, toUInt32(hour), count(), sum(row_hash), max(arrival))) FROM rows WHERE $visible GROUP BY stream, hour ORDER BY stream, hour`,
	}), func(row clickhouse.Row) error {
		scanned = append(scanned, "")
		return row.Scan(&scanned[len(scanned)-1])
	})
	if p.d.must(err); rows != uint64(want) || !slices.Equal(cells, scanned) {
		p.d.Fatalf("the snapshot has %d rows, want %d; its cells are\n%v, and a scan finds\n%v", rows, want, cells, scanned)
	}
	return snapshot
}

func (p *process) check(snapshot mvcc.Snapshot) error {
	_, err := p.Since(p.d.Context(), snapshot)
	return err
}

func (p *process) hide(owner string) uint64 {
	present, err := p.Settled(p.d.Context(), 1)
	p.d.must(err)
	rows, err := p.Hide(p.d.Context(), 1, mvcc.Removal{Window: calendar.Always, Owners: []string{owner}, LastArrival: present.LastArrival})
	p.d.must(err)
	return rows
}

func rowsOf(owner string, hours ...int) (rows []row) {
	for _, hour := range hours {
		rows = append(rows, row{hour: hour, stream: "s", owner: owner})
	}
	return rows
}

var errCrash = errors.New("the process died")

func TestOthersSeeACommitWholeOrNotAtAll(t *testing.T) {
	d := newDatabase(t, true)
	writer, reader := d.start(), d.start()
	d.must(writer.commit(rowsOf("a", 0, 1), nil))
	before := reader.holds(2)
	d.must(writer.commit(rowsOf("a", 1, 2, 3, 4), func() error {
		for _, p := range []*process{writer, reader, d.start()} {
			p.holds(2)
			ahead, err := p.Since(t.Context(), before)
			if unsettled := ahead.Unsettled(before.LastArrival, []string{"s"}, calendar.Always); err != nil || len(unsettled) != 1 || unsettled[0].Millis() != 4*3600_000 {
				t.Errorf("the commit under way is in %v, %v; want its four hours", unsettled, err)
			}
		}
		return nil
	}))
	reader.holds(6)

	if err := writer.commit(rowsOf("a", 5, 6), func() error { return errCrash }); !errors.Is(err, errCrash) {
		t.Fatal(err)
	}
	reader.holds(6)
	// Whoever takes the lane next would find the row that is left as a duplicate, and acknowledge it.
	_, err := d.start().Settled(t.Context(), 1)
	d.must(err)
	reader.holds(7)
	writer.holds(7)
}

func TestAFailoverForgetsRowsThatOnlyTheOldReplicaHad(t *testing.T) {
	d := newDatabase(t, true)
	writer, reader := d.start(), d.start()
	d.must(writer.commit(rowsOf("a", 0, 1), nil))
	d.must(writer.commit(rowsOf("unacknowledged", 1, 2), nil))
	before := reader.holds(4)

	d.must(d.db.Exec(t.Context(), clickhouse.Statement{SQL: "ALTER TABLE rows DELETE WHERE owner = 'unacknowledged'", Settings: clickhouse.WholeMutation()}))
	reader.failovers++
	if err := reader.check(before); !errors.Is(err, mvcc.ErrOvertaken) {
		t.Errorf("a snapshot from before the failover gives %v", err)
	}
	d.must(reader.check(reader.holds(2)))
}

func TestCatchingUpReadsNoHistory(t *testing.T) {
	d := newDatabase(t, true)
	writer, reader := d.start(), d.start()
	hours := make([]int, 2*365*24)
	for i := range hours {
		hours[i] = i
	}
	d.must(writer.commit(rowsOf("a", hours...), nil))
	d.must(writer.commit(rowsOf("a", len(hours), len(hours)), nil))
	reader.holds(len(hours) + 2)
	writer.rowsRead, reader.rowsRead = 0, 0
	d.must(writer.commit(rowsOf("a", len(hours), len(hours)+1), nil))
	reader.holds(len(hours) + 4)
	if writer.rowsRead > 10 || reader.rowsRead > 100 {
		t.Errorf("with two years stored, a commit read %d rows and catching up with it %d", writer.rowsRead, reader.rowsRead)
	}
}

func TestARemovalIsSeenWholeAndOutlivesACrash(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared ", shared), func(t *testing.T) {
			d := newDatabase(t, shared)
			p := d.start()
			d.must(p.commit(slices.Concat(rowsOf("a", 0, 1000, 2000), rowsOf("b", 0, 1)), nil))
			before := p.holds(5)
			if rows := p.hide("a"); rows != 3 {
				t.Errorf("hid %d rows, want 3", rows)
			}
			during := p.holds(2)
			d.must(p.check(before))

			p.onDelete = func() error {
				d.must(d.db.Exec(t.Context(), clickhouse.Statement{SQL: "ALTER TABLE rows DELETE WHERE owner = 'a' AND toMonth(hour) = 2"}))
				return errCrash
			}
			if err := p.Delete(t.Context(), 1); !errors.Is(err, errCrash) {
				t.Fatal(err)
			}
			d.must(p.check(during))
			d.must(p.Intact(t.Context(), before, "s", calendar.Window{From: epoch, To: epoch.AddDate(0, 1, 0)}))
			for _, err := range []error{p.check(before), p.Intact(t.Context(), before, "s", calendar.Always)} {
				if !errors.Is(err, mvcc.ErrOvertaken) {
					t.Errorf("a snapshot that has lost a row gives %v", err)
				}
			}

			p = d.start()
			p.holds(2)
			d.must(p.commit(rowsOf("a", 0, 0), nil))
			d.must(p.Resume(t.Context()))
			if after := p.holds(4); !sqlast.IsTrue(after.Kept()) {
				t.Error("rows are still hidden once they are deleted")
			}
			d.start().holds(4)
		})
	}
}

func TestOnlyADeletionOvertakesARead(t *testing.T) {
	d := newDatabase(t, true)
	hider, deleter := d.start(), d.start()
	d.must(hider.commit(rowsOf("a", 0, 1), nil))
	reads := map[*process]mvcc.Snapshot{hider: hider.holds(2), deleter: deleter.holds(2)}
	hider.hide("a")
	for p, before := range reads {
		d.must(p.Intact(t.Context(), before, before.Names()[0], calendar.Always))
	}
	d.must(deleter.Resume(t.Context()))
	for p, before := range reads {
		if !errors.Is(p.Intact(t.Context(), before, before.Names()[0], calendar.Always), mvcc.ErrOvertaken) {
			t.Error("a read passes for intact, though a process has deleted its rows")
		}
	}
}

func TestADeletionWaitsForEarlierReaders(t *testing.T) {
	d := newDatabase(t, false)
	p := d.start()
	d.must(p.commit(rowsOf("a", 0, 1), nil))
	p.onDelete = func() error { return errCrash }
	d.must(p.KeepingRows(t.Context(), func(ctx context.Context) error {
		p.hide("a")
		patience, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		defer cancel()
		if err := p.Delete(patience, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside a backup, the deletion gave %v", err)
		}
		return nil
	}))
	if err := p.Delete(t.Context(), 1); !errors.Is(err, errCrash) {
		t.Errorf("after the backup, the deletion gave %v", err)
	}
}

func TestProcessesAgreeOnARandomHistory(t *testing.T) {
	d := newDatabase(t, true)
	random, processes := testenv.Random(t, 0), []*process{d.start(), d.start(), d.start()}
	var model []row
	for range 40 {
		at, owner := random.IntN(len(processes)), fmt.Sprint(random.IntN(4))
		p, earlier := processes[at], processes[random.IntN(len(processes))]
		rows := []row{{hour: random.IntN(3), stream: "s", owner: owner}, {hour: random.IntN(2000), stream: "t", owner: owner}}
		switch random.IntN(8) {
		case 0:
			processes[at] = d.start()
		case 1:
			_ = p.commit(rows, func() error { return errCrash })
			_, err := earlier.Settled(t.Context(), 1)
			d.must(err)
			model = append(model, rows[0])
		case 2, 3:
			before := earlier.holds(len(model))
			removed := p.hide(owner)
			model = slices.DeleteFunc(model, func(r row) bool { return r.owner == owner })
			if removed > 0 && random.IntN(2) == 0 {
				if d.must(p.Delete(t.Context(), 1)); !errors.Is(earlier.check(before), mvcc.ErrOvertaken) {
					t.Fatal("a snapshot from before a deletion passes for intact")
				}
			}
		default:
			d.must(p.commit(rows, nil))
			model = append(model, rows...)
		}
		reader := processes[random.IntN(len(processes))]
		d.must(reader.check(reader.holds(len(model))))
	}
}

func TestCutNeverSplitsAnHour(t *testing.T) {
	cells := mvcc.Cells{{Hour: 1, Count: 4}, {Hour: 2, Count: 9}, {Hour: 2, Count: 1}, {Hour: 3, Count: 1}}
	if front, rest := cells.Cut(5); !slices.Equal(front, cells[:3]) || !slices.Equal(rest, cells[3:]) {
		t.Errorf("got %v and %v", front, rest)
	}
}
