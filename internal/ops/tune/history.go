package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
)

// subject is a column or a rollup, whether or not it exists.
type subject struct {
	table sqlast.Name
	kind  Kind
	field string
}

// state is the last thing that was done to a subject, and by whom.
type state string

const (
	added   state = "added"
	retired state = "retired"
	dropped state = "dropped"
	// These two are set by hand.
	kept    state = "kept"
	refused state = "refused"
)

type record struct {
	state state
	since time.Time
	// bytes is the subject's size when there was last no room for it.
	bytes uint64
}

func (r record) isManual() bool { return r.state == kept || r.state == refused }

// history remembers what the tables cannot say of themselves. A default rollup has no record.
type history struct {
	db  clickhouse.DB
	now func() time.Time
}

func (h history) read(ctx context.Context) (map[subject]record, error) {
	records := map[subject]record{}
	const sql = "SELECT table_name, kind, field, state, since, bytes FROM tuning FINAL"
	_, err := h.db.Query(ctx, clickhouse.Statement{SQL: sql, Tag: "tune/history"}, func(row clickhouse.Row) error {
		var of subject
		var r record
		err := row.Scan((*string)(&of.table), (*string)(&of.kind), &of.field, (*string)(&r.state), &r.since, &r.bytes)
		records[of] = r
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read what was tuned: %w", err)
	}
	return records, nil
}

func (h history) write(ctx context.Context, owner uint64, of subject, now state, bytes uint64) error {
	err := h.db.Insert(ctx, clickhouse.Batch{Table: "tuning", Tag: "tune/history", Columns: []clickhouse.Column{
		{Name: "table_name", Type: "String", Values: []string{string(of.table)}},
		{Name: "kind", Type: "String", Values: []string{string(of.kind)}},
		{Name: "field", Type: "String", Values: []string{of.field}},
		{Name: "project_id", Type: "UInt64", Values: []uint64{owner}},
		{Name: "state", Type: "String", Values: []string{string(now)}},
		{Name: "since", Type: "DateTime64(3, 'UTC')", Values: []time.Time{h.now()}},
		{Name: "bytes", Type: "UInt64", Values: []uint64{bytes}},
		{Name: "version", Type: "UInt64", Values: []uint64{uint64(time.Now().UnixNano())}},
	}})
	if err != nil {
		return fmt.Errorf("record what was tuned: %w", err)
	}
	return nil
}

// NoteChoice records that a person has added a rollup, or dropped it. The tuner leaves it so from then on.
// projectID is that of the request, which a shared table does not belong to.
func (t *Tuner) NoteChoice(ctx context.Context, projectID uint64, table *rollup.Table, name string, exists bool) error {
	if field, err := table.Field(name); err == nil {
		name = field.Name
	}
	shared, err := t.tables(ctx, nil)
	if err != nil {
		return err
	}
	if find(shared, table.Name) != nil {
		projectID = 0
	}
	choice := refused
	if exists {
		choice = kept
	}
	return t.history.write(context.WithoutCancel(ctx), projectID, subject{table.Name, Rollup, name}, choice, 0)
}

// EraseProject forgets the tables that were a project's own.
func (t *Tuner) EraseProject(ctx context.Context, projectID uint64) error {
	statement := sqlast.DeleteRows("tuning", ofProjects([]uint64{projectID})).Render()
	statement.Tag, statement.Settings = "tune/erase", clickhouse.Settings{"mutations_sync": "2"}
	if err := t.DB.Exec(ctx, statement); err != nil {
		return fmt.Errorf("erase what was tuned: %w", err)
	}
	return nil
}
