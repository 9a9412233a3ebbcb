package laddertest

import (
	"context"
	"strings"
	"sync"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Spy passes statements on to the real engine. It counts them by the end of
// their tag, and lets a test step in before one runs.
type Spy struct {
	clickhouse.DB

	mutex sync.Mutex
	tags  []string
	hooks map[string]Hook
}

// NewSpy watches a database.
func NewSpy(db clickhouse.DB) *Spy { return &Spy{DB: db, hooks: map[string]Hook{}} }

// Hook runs before a statement, which it may edit. Its error is the statement's.
type Hook func(context.Context, *clickhouse.Statement) error

// Before sets the hook of the statements whose tag ends in suffix. Nil removes it.
func (s *Spy) Before(suffix string, hook Hook) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hooks[suffix] = hook
}

// Once is Before for the next such statement alone.
func (s *Spy) Once(suffix string, hook Hook) {
	s.Before(suffix, func(ctx context.Context, statement *clickhouse.Statement) error {
		s.Before(suffix, nil)
		return hook(ctx, statement)
	})
}

// Ran counts the statements so far whose tag ends in suffix.
func (s *Spy) Ran(suffix string) (count int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, tag := range s.tags {
		if strings.HasSuffix(tag, suffix) {
			count++
		}
	}
	return count
}

func (s *Spy) see(ctx context.Context, statement *clickhouse.Statement) error {
	hook := func(context.Context, *clickhouse.Statement) error { return nil }
	s.mutex.Lock()
	s.tags = append(s.tags, statement.Tag)
	for suffix, found := range s.hooks {
		if found != nil && strings.HasSuffix(statement.Tag, suffix) {
			hook = found
		}
	}
	s.mutex.Unlock()
	return hook(ctx, statement)
}

// Query implements clickhouse.DB.
func (s *Spy) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if err := s.see(ctx, &statement); err != nil {
		return clickhouse.Stats{}, err
	}
	return s.DB.Query(ctx, statement, each)
}

// Exec implements clickhouse.DB.
func (s *Spy) Exec(ctx context.Context, statement clickhouse.Statement) error {
	if err := s.see(ctx, &statement); err != nil {
		return err
	}
	return s.DB.Exec(ctx, statement)
}

// Insert implements clickhouse.DB.
func (s *Spy) Insert(ctx context.Context, batch clickhouse.Batch) error {
	if err := s.see(ctx, &clickhouse.Statement{Tag: batch.Tag}); err != nil {
		return err
	}
	return s.DB.Insert(ctx, batch)
}
