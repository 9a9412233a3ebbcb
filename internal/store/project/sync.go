package project

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/engine/mvcc"
)

const syncTimeout = 10 * time.Second

// Sync takes in all that other servers changed before the call. Calls that wait
// together share one statement, and the database's only writer needs none.
func (s *Store) Sync(ctx context.Context) error {
	if mvcc.MaxAge(s.tables.db, 0) > 0 {
		return nil
	}
	called := time.Now()
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.synced.Before(called) {
		// Others wait for this outcome, so one caller's hanging up must not decide it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), syncTimeout)
		defer cancel()
		s.synced = time.Now()
		s.syncErr = s.load(ctx)
	}
	return s.syncErr
}

// alone runs a change on the latest state, while no other runs on any server.
func (s *Store) alone(ctx context.Context, change func(context.Context) error) error {
	return s.tables.db.Locked(ctx, "projects", func(ctx context.Context) error {
		s.changing.Lock()
		defer s.changing.Unlock()
		if mvcc.MaxAge(s.tables.db, 0) == 0 {
			if err := s.load(ctx); err != nil {
				return err
			}
		}
		return change(ctx)
	})
}

func (s *Store) load(ctx context.Context) error {
	changed, err := s.tables.changes(ctx)
	for _, e := range changed {
		if err := s.show(e); err != nil {
			return err
		}
	}
	return err
}

// store makes an entry durable, and then shows it.
func (s *Store) store(ctx context.Context, e entry) error {
	if err := s.tables.put(ctx, e); err != nil {
		return err
	}
	return s.show(e)
}

func (s *Store) show(e entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.table == serverTable {
		if e.name == adminKeyEntry {
			s.adminHash = e.document
		}
		return nil
	}
	r := &record{writes: new(sync.WaitGroup)}
	if e.document != "" {
		if err := json.Unmarshal([]byte(e.document), r); err != nil {
			return fmt.Errorf("read project %q: %w", e.name, err)
		}
	}
	if old := s.byName[e.name]; old != nil {
		if old.Project.ID == r.Project.ID {
			r.writes = old.writes
		}
		delete(s.byName, e.name)
		delete(s.byID, old.Project.ID)
		for _, key := range old.Keys {
			delete(s.byKeyHash, key.Hash)
		}
	}
	if e.document == "" {
		return nil
	}
	r.Project.Salt, s.byName[e.name] = r.Salt, r
	if !r.Deleting {
		s.byID[r.Project.ID] = r
		for _, key := range r.Keys {
			s.byKeyHash[key.Hash] = r
		}
	}
	return nil
}
