package precompute

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	// defaultRowBudget is how many rows one build statement scans. It bounds its
	// memory, and how long a read can find a build in its way.
	defaultRowBudget = 2_000_000
	// compactRowsGain is how many times as many it scans for the same cost, if they are compact.
	compactRowsGain = 6
	// budgetMemory is how long a project keeps a budget that was lowered.
	budgetMemory = 14 * 24 * time.Hour
)

func (s *Store) rowBudget(ctx context.Context, project uint64) (uint64, error) {
	budget := uint64(defaultRowBudget)
	_, err := s.db.Query(ctx, clickhouse.Statement{
		SQL: `SELECT max_rows FROM build_budgets
WHERE project_id = {project:UInt64} AND lowered_at > {since:DateTime('UTC')}
ORDER BY max_rows LIMIT 1`,
		Params: clickhouse.Params{"project": clickhouse.Uint(project), "since": clickhouse.Seconds(s.now().Add(-budgetMemory))},
		Tag:    "precompute/budget",
	}, func(row clickhouse.Row) error { return row.Scan(&budget) })
	if err != nil {
		return 0, fmt.Errorf("read the build budget: %w", err)
	}
	return min(budget, defaultRowBudget), nil
}

func (s *Store) lowerRowBudget(ctx context.Context, project, rows uint64) error {
	err := s.db.Insert(ctx, clickhouse.Batch{Table: "build_budgets", Tag: "precompute/budget", Columns: []clickhouse.Column{
		{Name: "project_id", Type: "UInt64", Values: []uint64{project}},
		{Name: "max_rows", Type: "UInt64", Values: []uint64{rows}},
		{Name: "lowered_at", Type: "DateTime('UTC')", Values: []time.Time{s.now()}},
	}})
	if err != nil {
		return fmt.Errorf("lower the build budget: %w", err)
	}
	return nil
}
