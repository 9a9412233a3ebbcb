package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Eraser removes all that one service holds for a project. It may be run again
// after an interruption, or after it has succeeded.
type Eraser func(ctx context.Context, projectID uint64) error

// BeginWrite holds off the erasure of a project until done is called, so that a
// write which was let in before a deletion cannot land after it.
func (s *Store) BeginWrite(id uint64) (done func(), err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	r := s.byID[id]
	if r == nil {
		return nil, errNoProject
	}
	r.writes.Add(1)
	return r.writes.Done, nil
}

// Delete removes a project and its data. Its keys stop working at once, but its
// name stays taken until every eraser has succeeded. After a failure or a crash,
// FinishDeletions picks the work up again.
func (s *Store) Delete(ctx context.Context, id uint64, erasers []Eraser) error {
	var marked record
	_, err := s.change(ctx, id, func(r *record) error {
		marked = record{Project: Project{ID: id, Name: r.Project.Name}, Deleting: true, writes: r.writes}
		*r = marked
		return nil
	})
	if err != nil {
		return err
	}
	return s.erase(context.WithoutCancel(ctx), &marked, erasers)
}

// FinishDeletions completes the deletions that were interrupted. It is for a
// store that has just been opened.
func (s *Store) FinishDeletions(ctx context.Context, erasers []Eraser) error {
	s.mu.RLock()
	records := slices.Collect(maps.Values(s.byName))
	s.mu.RUnlock()

	var failures []error
	for _, r := range records {
		if r.Deleting {
			failures = append(failures, s.erase(ctx, r, erasers))
		}
	}
	return errors.Join(failures...)
}

func (s *Store) erase(ctx context.Context, r *record, erasers []Eraser) error {
	r.writes.Wait()
	for _, erase := range erasers {
		if err := erase(ctx, r.Project.ID); err != nil {
			return fmt.Errorf("erase project %q: %w", r.Project.Name, err)
		}
	}

	return s.alone(ctx, func(ctx context.Context) error {
		// Another server may have finished first, and the name be a new project's.
		if present := s.named(r.Project.Name); present == nil || present.Project.ID != r.Project.ID {
			return nil
		}
		return s.store(ctx, entry{projectsTable, r.Project.Name, ""})
	})
}
