package event

import (
	"context"
	"errors"
	"fmt"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Exclusive runs step after the project's earlier writes and before its later ones.
func (s *Store) Exclusive(ctx context.Context, projectID uint64, step func(context.Context) error) error {
	return s.writer.Exclusive(ctx, projectID, step)
}

// EraseProject removes the project's events from disk, those still queued too.
func (s *Store) EraseProject(ctx context.Context, projectID uint64) error {
	return s.writer.Exclusive(ctx, projectID, func(ctx context.Context) error {
		return s.ledger.remove(ctx, projectID, func() error { return s.delete(ctx, projectID, nil) })
	})
}

// Erase removes some of the project's events from disk. Writes and reads go on
// meanwhile, and such a read may see any part of them.
func (s *Store) Erase(ctx context.Context, projectID uint64, where sqlast.Expr) error {
	err := s.delete(ctx, projectID, where)
	return errors.Join(err, s.ledger.remove(context.WithoutCancel(ctx), projectID, func() error { return nil }))
}

func (s *Store) delete(ctx context.Context, projectID uint64, where sqlast.Expr) error {
	owned := sqlast.Op(sqlast.Name("project_id"), sqlast.Equal, sqlast.Bind(clickhouse.Uint(projectID)))
	statement := sqlast.DeleteRows("events", sqlast.And(owned, where)).Render()
	statement.Tag, statement.Settings = "event.erase", clickhouse.WholeMutation()
	if err := s.db.Exec(ctx, statement); err != nil {
		return fmt.Errorf("erase events: %w", err)
	}
	return nil
}
