package event

import (
	"context"
	"errors"
	"fmt"
	"time"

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

// Expire removes the project's events from before a whole hour. With none there, it changes nothing.
func (s *Store) Expire(ctx context.Context, projectID uint64, cutoff time.Time) error {
	cells, err := s.Cells(ctx, projectID)
	if err != nil || len(cells.Between(0, cutoff.Unix())) == 0 {
		return err
	}
	return s.Erase(ctx, projectID, sqlast.Op(sqlast.Name("hour"), sqlast.Less, sqlast.Bind(clickhouse.Int(cutoff.Unix()))))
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
