package event

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/ingest"
	"github.com/griddlehq/griddle/internal/testenv"
)

// model is the rules for duplicates and server-made sessions, written plainly.
type model struct{ events []*modelEvent }

type modelEvent struct {
	Input
	// session numbers a server-made session from 1.
	session int
}

func near(a, b time.Time, reach time.Duration) bool { return a.Sub(b).Abs() <= reach }

func (m *model) write(batch []Input) (receipt ingest.Receipt) {
	var lacking []*modelEvent
	for _, in := range batch {
		if in.ID != "" && slices.ContainsFunc(m.events, func(held *modelEvent) bool {
			return held.ID == in.ID && held.DistinctID == in.DistinctID && near(held.Timestamp, in.Timestamp, 24*time.Hour)
		}) {
			receipt.Duplicates++
			continue
		}
		receipt.Accepted++
		m.events = append(m.events, &modelEvent{Input: in})
		if in.SessionID == "" || in.SessionID == "null" {
			lacking = append(lacking, m.events[len(m.events)-1])
		}
	}
	slices.SortStableFunc(lacking, func(a, b *modelEvent) int { return a.Timestamp.Compare(b.Timestamp) })
	for _, e := range lacking {
		e.session = m.sessionFor(e)
	}
	return receipt
}

func (m *model) sessionFor(e *modelEvent) int {
	starts, candidates := map[int]time.Time{}, []int{}
	for _, other := range m.events {
		if other.session == 0 {
			continue
		}
		if start, ok := starts[other.session]; !ok || other.Timestamp.Before(start) {
			starts[other.session] = other.Timestamp
		}
		if other.DistinctID == e.DistinctID && near(other.Timestamp, e.Timestamp, 30*time.Minute) {
			candidates = append(candidates, other.session)
		}
	}
	if len(candidates) == 0 {
		return len(starts) + 1
	}
	return slices.MinFunc(candidates, func(a, b int) int { return starts[a].Compare(starts[b]) })
}

// randomBatch draws times from a coarse grid, so that ties and exact limits are
// common. Each event carries a serial number by which it is found again.
func randomBatch(random *rand.Rand, serial *int) []Input {
	batch := make([]Input, 1+random.IntN(14))
	for i := range batch {
		at := noon.Add(-14*time.Hour + time.Duration(random.IntN(4))*24*time.Hour +
			time.Duration(random.IntN(24))*10*time.Minute + time.Duration(random.IntN(4)/3)*time.Millisecond)
		*serial++
		batch[i] = view("", fmt.Sprint("u", random.IntN(3)), at)
		batch[i].Properties.Set("serial", Int(int64(*serial)))
		batch[i].SessionID = []string{"", "", "", "null", "own"}[random.IntN(5)]
		if random.IntN(5) > 0 {
			batch[i].ID = fmt.Sprint("e", random.IntN(120))
		}
	}
	return batch
}

type storedEvent struct {
	arrival uint64
	session string
}

func readBySerial(t *testing.T, db clickhouse.DB, projectID uint64) map[Value]storedEvent {
	t.Helper()
	stored := map[Value]storedEvent{}
	_, err := db.Query(t.Context(), clickhouse.Statement{
		SQL: "SELECT JSONExtractRaw(properties, 'serial'), arrival, session_id FROM events WHERE project_id = " +
			strconv.FormatUint(projectID, 10),
	}, func(result clickhouse.Row) error {
		var (
			serial string
			e      storedEvent
		)
		err := result.Scan(&serial, &e.arrival, &e.session)
		if _, twice := stored[Value(serial)]; twice {
			t.Errorf("event %s is stored twice", serial)
		}
		stored[Value(serial)] = e
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

type sentBatch struct {
	events  []Input
	receipt ingest.Receipt
}

func writeAtOnce(t *testing.T, store *Store, projectID uint64, batches []sentBatch) {
	t.Helper()
	var writers sync.WaitGroup
	for i := range batches {
		writers.Go(func() {
			var err error
			if batches[i].receipt, err = store.Write(t.Context(), projectID, batches[i].events); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
}

// Concurrent batches must give what the model gives for them in some order. The
// arrivals tell which; a batch that stored nothing fits anywhere after the others.
func TestDuplicatesAndSessionsAgreeWithTheModel(t *testing.T) {
	for history := range uint64(testenv.Size(3, 6)) {
		t.Run(fmt.Sprint("history ", history), func(t *testing.T) {
			t.Parallel()
			db, random := newSpy(t), testenv.Random(t, history)
			db.shared = history%3 == 2
			var (
				store   *Store
				batches []sentBatch
				serial  int
			)
			for round := range 12 {
				if round == 0 || random.IntN(6) == 0 {
					// The clock of a reopened store is behind the arrivals so far.
					store = openStore(t, db, Options{})
					if history%3 == 1 {
						store.recentIDs.budget = 3000
					}
				}
				together := make([]sentBatch, 1+random.IntN(5))
				for i := range together {
					together[i].events = randomBatch(random, &serial)
				}
				writeAtOnce(t, store, 1, together)
				batches = append(batches, together...)
				checkCells(t, store, db, 1)
				stored := readBySerial(t, db, 1)
				slices.SortStableFunc(batches[len(batches)-len(together):], func(a, b sentBatch) int {
					return cmp.Compare(firstArrival(a, stored), firstArrival(b, stored))
				})
			}
			checkAgainstModel(t, batches, readBySerial(t, db, 1))
		})
	}
}

func firstArrival(batch sentBatch, stored map[Value]storedEvent) uint64 {
	first := ^uint64(0)
	for _, in := range batch.events {
		if e, ok := stored[in.Properties.Get("serial")]; ok {
			first = min(first, e.arrival)
		}
	}
	return first
}

func checkAgainstModel(t *testing.T, batches []sentBatch, stored map[Value]storedEvent) {
	t.Helper()
	var m model
	for i, batch := range batches {
		if want := m.write(batch.events); want.Accepted != batch.receipt.Accepted || want.Duplicates != batch.receipt.Duplicates {
			t.Fatalf("batch %d: got %+v, want %+v", i, batch.receipt, want)
		}
	}
	if len(stored) != len(m.events) {
		t.Fatalf("%d events are stored, want %d", len(stored), len(m.events))
	}
	var lastArrival uint64
	idOf := map[int]string{0: "own"}
	for _, want := range m.events {
		serial := want.Properties.Get("serial")
		got := stored[serial]
		if got.arrival <= lastArrival {
			t.Fatalf("event %s is missing or out of order", serial)
		}
		lastArrival = got.arrival
		if idOf[want.session] = cmp.Or(idOf[want.session], got.session); idOf[want.session] != got.session {
			t.Fatalf("event %s is in session %s, want %s", serial, got.session, idOf[want.session])
		}
	}
	if distinct := slices.Compact(slices.Sorted(maps.Values(idOf))); len(distinct) != len(idOf) {
		t.Fatalf("%d sessions are stored, want %d", len(distinct), len(idOf))
	}
}
