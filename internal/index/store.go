// Package index stores JSON documents in typed columns, and reads them as a source.
//
// Indexes whose names differ only in their digits, as daily ones do, share a
// table, each in partitions of its own. A pattern over a year of them is then
// one scan, and one rollup serves them all. A column belongs to a field's path
// and class, so indexes that disagree about a type do not meet in it.
//
// A project's indexes are one immutable Catalog. Every change runs in the
// project's write lane and ends by publishing the next one. Three rules let a
// reader keep the catalog that it opened:
//
//  1. Each row has a sequence number, and a reader leaves out those above its catalog's.
//  2. Columns and shapes are saved before the rows that need them.
//  3. Rows are first hidden from new readers, and leave the disk only once the
//     older readers are done.
package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/ingest"
	"github.com/griddlehq/griddle/internal/rollup"
)

// Store keeps the indexes of every project. It is safe for concurrent use.
type Store struct {
	db       clickhouse.DB
	writer   *ingest.Writer[*write]
	views    map[string]View
	rollups  *rollup.Manager
	provider ViewProvider

	mutex    sync.Mutex
	projects map[uint64]*holder
}

// NewStore makes a Store. Every project has the views beside its own indexes.
func NewStore(db clickhouse.DB, rollups *rollup.Manager, views ...View) *Store {
	s := &Store{db: db, rollups: rollups, views: map[string]View{}, projects: map[uint64]*holder{}}
	for _, view := range views {
		s.views[view.Name] = view
	}
	s.writer = ingest.NewWriter(db, "indexes", ingest.DefaultLimits(), s.commit)
	return s
}

// Close refuses new writes, and returns once those that were queued are done.
func (s *Store) Close() { s.writer.Close() }

// Backlog is the writes that wait.
func (s *Store) Backlog() ingest.Backlog { return s.writer.Backlog() }

func (s *Store) holder(projectID uint64) *holder {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.projects[projectID] == nil {
		s.projects[projectID] = newHolder()
	}
	return s.projects[projectID]
}

// read gives the present catalog, whose rows this server keeps on disk until done is called.
func (s *Store) read(ctx context.Context, projectID uint64) (catalog *Catalog, done func(), err error) {
	wanted, err := s.latestVersion(ctx, projectID)
	if err != nil {
		return nil, nil, err
	}
	for h := s.holder(projectID); ; {
		var published <-chan struct{}
		if catalog, done, published = h.lend(wanted); catalog != nil {
			if catalog, err = s.withProvided(ctx, catalog); err != nil {
				done()
			}
			return catalog, done, err
		}
		// Any work in the lane brings the catalog up to date. That ahead of this may be waiting for the caller's other reads.
		loaded := make(chan error, 1)
		go func() { loaded <- s.change(ctx, projectID, func(context.Context, *edit) error { return nil }) }()
		select {
		case <-published:
		case err := <-loaded:
			if err != nil {
				return nil, nil, err
			}
			wanted = 0
		}
	}
}

// Catalog gives a project's indexes and templates as they are now.
func (s *Store) Catalog(ctx context.Context, projectID uint64) (*Catalog, error) {
	catalog, done, err := s.read(ctx, projectID)
	if err == nil {
		done()
	}
	return catalog, err
}

// change runs an edit in the project's lane.
func (s *Store) change(ctx context.Context, projectID uint64, apply func(context.Context, *edit) error) error {
	return s.writer.Exclusive(ctx, projectID, func(ctx context.Context) error { return s.inLane(ctx, projectID, apply) })
}

// inLane applies an edit and saves it. An edit that is refused must have touched
// no table. After any other failure, memory may be behind the disk, and is read again.
func (s *Store) inLane(ctx context.Context, projectID uint64, apply func(context.Context, *edit) error) (err error) {
	h := s.holder(projectID)
	e := &edit{store: s, holder: h, Catalog: h.present()}
	if e.Catalog == nil {
		// Repairs remove rows, which the readers of a catalog that was given up may still need.
		h.awaitReaders()
		err = e.load(ctx, projectID, &insertMark{})
	} else {
		err = e.catchUp(ctx)
	}
	if err == nil {
		e.Catalog, err = s.withProvided(ctx, e.Catalog)
	}
	if err == nil {
		e.Catalog = e.clone()
		err = apply(ctx, e)
	}
	if err == nil {
		err = e.publish(ctx)
	}
	if _, refused := errors.AsType[*Error](err); err != nil && !refused {
		h.publish(nil, 0)
	}
	return err
}

// EraseProject removes a project's indexes and templates.
func (s *Store) EraseProject(ctx context.Context, projectID uint64) error {
	err := s.change(ctx, projectID, func(ctx context.Context, e *edit) error {
		if err := e.drop(ctx, slices.Collect(maps.Values(e.indexes))); err != nil {
			return err
		}
		return e.exec(ctx, "erase", "ALTER TABLE index_catalog DELETE WHERE project_id = {project:UInt64}",
			clickhouse.Params{"project": clickhouse.Uint(projectID)})
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err == nil {
		delete(s.projects, projectID)
	}
	return err
}
