package materialized

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Add gives a field a column, which new rows fill. fewValues stores it through a dictionary.
func (m *Manager) Add(ctx context.Context, table *Table, field string, fewValues bool) error {
	columnType := "String"
	if fewValues {
		columnType = "LowCardinality(String)"
	}
	return m.alter(ctx, table, "0", sqlast.AddColumn(table.Name, table.Column(field), columnType, table.Value(field)).Compressed())
}

// Fill starts a column's backfill, which the engine carries on across restarts.
func (m *Manager) Fill(ctx context.Context, table *Table, field string) error {
	return m.alter(ctx, table, "0", sqlast.MaterializeColumn(table.Name, table.Column(field)))
}

// Retire keeps new statements from naming a field's column.
func (m *Manager) Retire(ctx context.Context, table *Table, field string) error {
	return m.alter(ctx, table, "0", sqlast.CommentColumn(table.Name, table.Column(field), retiredMark))
}

// Drop removes a column that was retired longer ago than any statement takes to start.
func (m *Manager) Drop(ctx context.Context, table *Table, field string) error {
	if err := m.db.Exec(ctx, sqlast.StopMaterializing(table.Name, table.Column(field))); err != nil {
		return fmt.Errorf("stop a backfill of %s: %w", table.Name, err)
	}
	return m.alter(ctx, table, "2", sqlast.DropColumn(table.Name, table.Column(field)))
}

func (m *Manager) alter(ctx context.Context, table *Table, mutationsSync string, change sqlast.Alter) error {
	statement := change.Render()
	statement.Tag, statement.Settings = "materialized.alter", clickhouse.Settings{"mutations_sync": mutationsSync}
	err := m.db.Exec(ctx, statement)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.lists, table.Name)
	m.changes++
	if err != nil {
		return fmt.Errorf("alter %s: %w", table.Name, err)
	}
	return nil
}
