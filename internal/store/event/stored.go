package event

import (
	"context"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
)

// storedEvents is one snapshot of a project's events, to look things up in.
type storedEvents struct {
	db        clickhouse.DB
	projectID uint64
	snapshot  mvcc.Snapshot
}

func (s storedEvents) cells() mvcc.Cells { return CellsOf(s.snapshot) }

// query runs a statement that picks the snapshot's rows with {project:UInt64} and $visible.
func (s storedEvents) query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) error {
	statement.Params["project"] = clickhouse.Uint(s.projectID)
	_, err := s.db.Query(ctx, s.snapshot.VisibleIn(statement), each)
	return err
}
