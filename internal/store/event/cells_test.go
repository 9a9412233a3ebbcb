package event

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
)

// checkCells holds the store's cells against a count of the rows that they pin.
func checkCells(t *testing.T, store *Store, db clickhouse.DB, projectID uint64) mvcc.Snapshot {
	t.Helper()
	cells, err := store.Changes.Latest(t.Context(), projectID)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range CellsOf(cells) {
		got = append(got, fmt.Sprintf("(%d,%d,%d,%d,%d)", c.Hour, c.Group, c.Count, c.HashSum, c.LastArrival))
	}
	want := lines(t, db, fmt.Sprintf(`
		SELECT toString((toUInt32(hour), toUInt32(anchor_hour), count(), sum(row_hash), max(arrival)))
		FROM events WHERE project_id = %d AND arrival <= %d
		GROUP BY hour, anchor_hour ORDER BY hour, anchor_hour`, projectID, cells.LastArrival))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("cells (-table +store):\n%s", diff)
	}
	return cells
}

func total(snapshot mvcc.Snapshot) uint64 { return CellsOf(snapshot).Rows() }

// spread makes count views of one session, step apart from start on.
func spread(prefix string, count int, start time.Time, step time.Duration) []Input {
	events := make([]Input, count)
	for i := range events {
		events[i] = view(fmt.Sprint(prefix, i), "u", start.Add(time.Duration(i)*step))
		events[i].SessionID = "s"
	}
	return events
}

func TestCellsComeFromTheProjectionAndThenFromMemory(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	mustWrite(t, openStore(t, db, Options{}), 1, spread("e", 20_000, noon, time.Second)...)

	store := openStore(t, db, Options{})
	const tag = "mvcc.events/cells"
	db.take(tag)
	first := checkCells(t, store, db, 1)
	if reads := db.take(tag); len(CellsOf(first)) != 6 || len(reads) != 1 || reads[0].RowsRead > 20 {
		t.Errorf("got %d cells from %v, want 6 from the projection", len(CellsOf(first)), reads)
	}
	mustWrite(t, store, 1, spread("late", 3, noon.Add(-time.Hour), time.Hour)...)
	second := checkCells(t, store, db, 1)
	if reads := db.take(tag); len(reads) > 0 {
		t.Errorf("cells were read again: %v", reads)
	}
	if total(first) != 20_000 || total(second) != 20_003 {
		t.Errorf("the readings hold %d and %d events, want 20000 and 20003", total(first), total(second))
	}
}

// monthly is one event in each of 101 months, which takes two inserts.
func monthly() []Input { return spread("m", 101, noon, -31*24*time.Hour) }

func TestCellsNeverHoldHalfOfACommit(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		db := newSpy(t)
		db.shared = shared
		store := openStore(t, db, Options{})
		mustWrite(t, store, 1, view("first", "u", noon))
		inserts := 0
		db.insert = func(ctx context.Context, batch clickhouse.Batch) error {
			if batch.Table == "events" {
				if inserts++; inserts == 2 {
					if between, err := store.Changes.Latest(ctx, 1); err != nil || total(between) != 1 {
						t.Errorf("shared %v: between two inserts got %v, %v", shared, between, err)
					}
				}
			}
			return db.DB.Insert(ctx, batch)
		}
		mustWrite(t, store, 1, monthly()...)
		if got := total(checkCells(t, store, db, 1)); got != 102 || inserts != 2 {
			t.Errorf("shared %v: got %d events from %d inserts, want 102 from 2", shared, got, inserts)
		}
	}
}

func TestAnInsertThatFailsAfterStoringCountsOnce(t *testing.T) {
	t.Parallel()
	db := newSpy(t)
	store := openStore(t, db, Options{})
	lost := errors.New("the answer was lost")
	db.insert = func(ctx context.Context, batch clickhouse.Batch) error {
		return errors.Join(db.DB.Insert(ctx, batch), lost)
	}
	events := spread("e", 10, noon, time.Hour)
	if _, err := store.Write(t.Context(), 1, events[:6]); !errors.Is(err, lost) {
		t.Fatalf("got %v, want the insert's error", err)
	}
	if got := total(checkCells(t, store, db, 1)); got != 6 {
		t.Errorf("cells hold %d events, want the 6 that landed", got)
	}
	db.insert = nil
	if receipt := mustWrite(t, store, 1, events...); receipt.Accepted != 4 || receipt.Duplicates != 6 {
		t.Errorf("the retry got %+v, want 4 accepted and 6 duplicates", receipt)
	}
	checkCells(t, store, db, 1)
}
