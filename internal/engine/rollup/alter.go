package rollup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// ErrNotFound means that a table has no rollup on a field.
var ErrNotFound = errors.New("there is no rollup on that field")

// Finder gives the table of the source that a user named, or nil if the source is not its own.
// projectID is 0 if no project was named.
type Finder func(ctx context.Context, projectID uint64, source string) (*Table, error)

// Add measures a rollup on a field, makes it, and starts its backfill, which the
// engine carries on across restarts and List reports. It refuses a gain under
// MinGain unless forced. Adding a rollup that exists only fills in any parts that lack it.
func (m *Manager) Add(ctx context.Context, table *Table, name string, force bool) (Measurement, error) {
	field, err := table.rollable(name)
	if err != nil {
		return Measurement{}, query.Invalidf("field", "%v", err)
	}
	measured, err := m.Measure(ctx, table, name, nil)
	if err != nil {
		return Measurement{}, err
	}
	exists, err := m.has(ctx, table, field.Name)
	if err != nil {
		return Measurement{}, err
	}
	if err := measured.Check(name); err != nil && !force && !exists {
		return measured, err
	}
	return measured, m.alter(ctx, table, "0", table.Definition(field))
}

func (t *Table) rollable(name string) (query.Field, error) {
	field, err := t.Field(name)
	switch {
	case err != nil:
		return field, err
	case len(field.Name) > maxFieldBytes:
		return field, fmt.Errorf("a rollup's field may have a name of at most %d bytes", maxFieldBytes)
	}
	return field, CheckKey(name, field, t.inScope(field))
}

// CheckKey refuses a field that no rollup can be on. inEvery says that it is a key of all the table's rollups.
func CheckKey(name string, field query.Field, inEvery bool) error {
	switch {
	case field == query.Time || inEvery:
		return fmt.Errorf("every rollup already has %q", name)
	case field.Multi:
		return fmt.Errorf("%q can have several values in a row, so its groups do not add up", name)
	}
	return nil
}

// Definition lists the changes that give the table a rollup on the field. Each is safe to repeat.
func (t *Table) Definition(field query.Field) (changes []sqlast.Alter) {
	column, derived := t.keyColumn(field)
	if derived {
		changes = append(changes, sqlast.AddColumn(t.Name, column, keyType(field), t.Row(field)))
	}
	name, keys := projections.Name(field.Name), append(t.scopeKeys(), t.Hour, column)
	changes = append(changes, sqlast.AddProjection(t.Name, name, sqlast.Select{Columns: slices.Concat(keys, t.aggregates()), GroupBy: keys}))
	return append(changes, sqlast.MaterializeProjection(t.Name, name))
}

func keyType(field query.Field) string {
	switch {
	case field.Nullable:
		return "Nullable(" + field.Kind.Type() + ")"
	case field.Kind == query.String:
		return "LowCardinality(String)"
	default:
		return field.Kind.Type()
	}
}

// Drop removes the rollup on a field, and any column that was made for it.
func (m *Manager) Drop(ctx context.Context, table *Table, name string) error {
	if field, err := table.Field(name); err == nil {
		name = field.Name
	}
	if exists, err := m.has(ctx, table, name); err != nil || !exists {
		return cmp.Or(err, ErrNotFound)
	}
	// Reads stop naming the column once the first change is done, and it goes with the second.
	if err := m.Retire(ctx, table, name); err != nil {
		return err
	}
	return m.DropKey(ctx, table, name)
}

// Retire removes a rollup, and leaves its column for the reads that are planned on it already.
func (m *Manager) Retire(ctx context.Context, table *Table, name string) error {
	if err := m.db.Exec(ctx, sqlast.StopMaterializing(table.Name, projections.Name(name))); err != nil {
		return err
	}
	if err := m.alter(ctx, table, "2", []sqlast.Alter{sqlast.DropProjection(table.Name, projections.Name(name))}); err != nil {
		return err
	}
	m.mutex.Lock()
	delete(m.uses, useKey{table.Name, name})
	m.mutex.Unlock()
	return nil
}

// DropKey removes any column that was made for a rollup which is now retired.
func (m *Manager) DropKey(ctx context.Context, table *Table, name string) error {
	return m.alter(ctx, table, "2", []sqlast.Alter{sqlast.DropColumn(table.Name, DerivedColumn(name))})
}

func (m *Manager) has(ctx context.Context, table *Table, field string) (bool, error) {
	m.Forget(table.Name)
	rollups, err := m.rollupsOf(ctx, table)
	return slices.ContainsFunc(rollups, func(r *rollup) bool { return r.field == field }), err
}

// alter makes all the changes, even if its caller leaves.
func (m *Manager) alter(ctx context.Context, table *Table, mutationsSync string, changes []sqlast.Alter) error {
	m.altering.Lock()
	defer m.altering.Unlock()
	defer m.Forget(table.Name)
	for _, change := range changes {
		statement := change.Render()
		statement.Tag, statement.Settings = "rollup.alter", clickhouse.Settings{"mutations_sync": mutationsSync}
		if err := m.db.Exec(context.WithoutCancel(ctx), statement); err != nil {
			return fmt.Errorf("alter %s: %w", table.Name, err)
		}
	}
	return nil
}
