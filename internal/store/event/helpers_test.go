package event

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// spy is the real database, with its reads recorded and its inserts open to faults.
type spy struct {
	clickhouse.DB
	shared bool
	// insert, if set, runs in place of Insert.
	insert func(context.Context, clickhouse.Batch) error

	mutex sync.Mutex
	reads map[string][]clickhouse.Stats
}

func newSpy(t *testing.T) *spy {
	t.Helper()
	return &spy{DB: schematest.New(t), reads: map[string][]clickhouse.Stats{}}
}

func (s *spy) Exclusive() bool { return !s.shared }

func (s *spy) Insert(ctx context.Context, batch clickhouse.Batch) error {
	if s.insert != nil {
		return s.insert(ctx, batch)
	}
	return s.DB.Insert(ctx, batch)
}

func (s *spy) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	stats, err := s.DB.Query(ctx, statement, each)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reads[statement.Tag] = append(s.reads[statement.Tag], stats)
	return stats, err
}

// take returns the reads with a tag since it was last asked.
func (s *spy) take(tag string) []clickhouse.Stats {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer delete(s.reads, tag)
	return s.reads[tag]
}

func openStore(t *testing.T, db clickhouse.DB, options Options) *Store {
	t.Helper()
	if options.Now == nil {
		options.Now = func() time.Time { return noon.AddDate(0, 3, 0) }
	}
	store := NewStore(db, options)
	t.Cleanup(store.Close)
	return store
}

func view(id, visitor string, at time.Time) Input {
	return Input{ID: id, Event: Pageview, Timestamp: at, DistinctID: visitor}
}

func mustWrite(t *testing.T, store *Store, projectID uint64, events ...Input) ingest.Receipt {
	t.Helper()
	receipt, err := store.Write(t.Context(), projectID, events)
	if err != nil || len(receipt.Rejected) > 0 {
		t.Fatalf("write: %v, rejected %v", err, receipt.Rejected)
	}
	return receipt
}

func mustProperties(t *testing.T, object string) Properties {
	t.Helper()
	var properties Properties
	if err := json.Unmarshal([]byte(object), &properties); err != nil {
		t.Fatalf("%s: %v", object, err)
	}
	return properties
}

// lines runs a query of one String column.
func lines(t *testing.T, db clickhouse.DB, sql string) []string {
	t.Helper()
	var all []string
	_, err := db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(result clickhouse.Row) error {
		all = append(all, "")
		return result.Scan(&all[len(all)-1])
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func exported(t *testing.T, store *Store, projectID uint64, from, to time.Time) []Input {
	t.Helper()
	var all []Input
	err := store.Export(t.Context(), projectID, from, to, func(in Input) error {
		all = append(all, in)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func enriched(t *testing.T, name, properties string, locator *Locator) *row {
	t.Helper()
	e := enricher{now: noon, agents: newAgents(), zones: newZones(), locator: locator}
	var r row
	e.enrich(&Input{Event: name, DistinctID: "u", Properties: mustProperties(t, properties)}, &r)
	return &r
}
