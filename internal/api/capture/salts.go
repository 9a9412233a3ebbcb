package capture

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Salts keeps one random salt for each day that is under way somewhere. A day is
// known by the instant at which it ends, so projects in one zone share a salt.
// It is safe for concurrent use.
type Salts struct {
	db clickhouse.DB

	mu sync.Mutex
	// byEnd is all that the table held when it was last read or written, by Unix second. It is nil when that is not known.
	byEnd map[int64][]byte
}

// NewSalts makes Salts on a migrated database.
func NewSalts(db clickhouse.DB) *Salts { return &Salts{db: db} }

// until gives the salt of the day that ends at end. A new one is stored before it
// is used, so a restart does not count the day's visitors again.
func (s *Salts) until(ctx context.Context, end time.Time) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	if salt, held := s.byEnd[end.Unix()]; held {
		return salt, nil
	}
	err := s.db.Locked(ctx, "salts", func(ctx context.Context) error {
		// Another server may have made it.
		s.byEnd = nil
		if err := s.load(ctx); err != nil || s.byEnd[end.Unix()] != nil {
			return err
		}
		return s.make(ctx, end)
	})
	return s.byEnd[end.Unix()], err
}

func (s *Salts) make(ctx context.Context, end time.Time) error {
	salt := rand.Text()
	err := s.db.Insert(ctx, clickhouse.Batch{
		Table: "visitor_salts",
		Tag:   "capture.salt/make",
		Columns: []clickhouse.Column{
			{Name: "day_end", Type: "Int64", Values: []int64{end.Unix()}},
			{Name: "salt", Type: "String", Values: []string{salt}},
		},
	})
	if err != nil {
		s.byEnd = nil // The insert may have landed all the same.
		return err
	}
	s.byEnd[end.Unix()] = []byte(salt)
	return nil
}

// DestroyEnded removes the salts of the days that have ended by now from disk and
// from memory. With none to remove, it runs no statement.
func (s *Salts) DestroyEnded(ctx context.Context, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(ctx); err != nil {
		return fmt.Errorf("read visitor salts: %w", err)
	}
	for end := range s.byEnd {
		if end > now.Unix() {
			continue
		}
		// A DELETE would wait behind merges, and then leave the old files for a while.
		err := s.db.Exec(ctx, clickhouse.Statement{
			SQL:    "ALTER TABLE visitor_salts DROP PARTITION {end:Int64}",
			Params: clickhouse.Params{"end": clickhouse.Int(end)},
			Tag:    "capture.salt/destroy",
		})
		if err != nil {
			return fmt.Errorf("destroy a visitor salt: %w", err)
		}
		delete(s.byEnd, end)
	}
	return nil
}

func (s *Salts) load(ctx context.Context) error {
	if s.byEnd != nil {
		return nil
	}
	stored := map[int64][]byte{}
	statement := clickhouse.Statement{SQL: "SELECT day_end, salt FROM visitor_salts", Tag: "capture.salt/load"}
	_, err := s.db.Query(ctx, statement, func(row clickhouse.Row) error {
		var (
			end  int64
			salt string
		)
		err := row.Scan(&end, &salt)
		stored[end] = []byte(salt)
		return err
	})
	if err == nil {
		s.byEnd = stored
	}
	return err
}

func endOfDay(now time.Time, timezone string) (time.Time, error) {
	zone, err := calendar.LoadZone(timezone)
	if err != nil {
		return time.Time{}, err
	}
	return calendar.AddDays(now, 1, zone), nil
}
