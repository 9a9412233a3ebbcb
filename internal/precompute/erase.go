package precompute

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// erasures keeps what is being written for a project from landing after the project is gone.
type erasures struct {
	projects sync.Map // id → *fence
	// flushing is held while the use of buckets is written, which is every project's at once.
	flushing sync.Mutex
}

type fence struct {
	// A step of a build holds writes for reading.
	writes sync.RWMutex
	erased atomic.Bool
}

func (e *erasures) of(project uint64) *fence {
	found, _ := e.projects.LoadOrStore(project, &fence{})
	return found.(*fence)
}

// unlessErased runs write, and holds the project's erasure off meanwhile.
func (s *Store) unlessErased(project uint64, write func() error) error {
	fence := s.erasures.of(project)
	fence.writes.RLock()
	defer fence.writes.RUnlock()
	if fence.erased.Load() {
		return fmt.Errorf("project %d has been deleted", project)
	}
	return write()
}

// EraseProject deletes all of a project's buckets, and builds no more for it.
func (s *Store) EraseProject(ctx context.Context, project uint64) error {
	fence := s.erasures.of(project)
	fence.writes.Lock()
	defer fence.writes.Unlock()
	s.erasures.flushing.Lock()
	fence.erased.Store(true)
	s.erasures.flushing.Unlock()

	tables, err := s.listRowTables(ctx)
	if err != nil {
		return err
	}
	defer s.catalog.lists.InvalidateAll()
	for _, table := range append([]string{"buckets", "build_budgets"}, tables...) {
		if err := s.deleteWhere(ctx, table, "project_id = {value:UInt64}", clickhouse.Uint(project)); err != nil {
			return err
		}
	}
	return nil
}
