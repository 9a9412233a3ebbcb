package attach

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/projection"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Proposal is a rollup that a table could have.
type Proposal struct {
	rollup.Measurement
	DDL     []string `json:"ddl,omitempty" doc:"For an attached table: the statements that add the rollup."`
	Applied bool     `json:"applied,omitempty" doc:"Whether they have been run."`
}

// RollupRequest asks for a rollup on a column of an attached table.
type RollupRequest struct {
	Source, Field string
	// Apply alters the table, unless the rollup gains too little and Force is not set.
	Apply, Force bool
}

// AddRollup measures a rollup and words its DDL. The table is someone else's, so it is altered only on request.
func (s *Store) AddRollup(ctx context.Context, p project.Project, request RollupRequest) (Proposal, error) {
	src, err := s.open(ctx, p, request.Source)
	if err != nil {
		return Proposal{}, err
	}
	measured, ddl, err := projection.Propose(ctx, s.db, src.table, request.Field)
	if err != nil {
		return Proposal{}, err
	}
	if err := measured.Check(request.Field); err != nil && request.Apply && !request.Force {
		return Proposal{}, err
	}
	proposal := Proposal{Measurement: measured, Applied: request.Apply}
	for _, statement := range ddl {
		proposal.DDL = append(proposal.DDL, statement.SQL)
		if !request.Apply {
			continue
		}
		if err := s.db.Exec(context.WithoutCancel(ctx), statement); clickhouse.HasCode(err, clickhouse.AccessDenied) {
			return Proposal{}, query.Invalidf("apply", "Griddle's ClickHouse user lacks a grant: GRANT ALTER ADD PROJECTION, ALTER MATERIALIZE PROJECTION ON %s; "+
				"or leave apply out, and run the statements yourself", src.table)
		} else if err != nil {
			return Proposal{}, fmt.Errorf("alter %s: %w", src.table, err)
		}
	}
	return proposal, nil
}
