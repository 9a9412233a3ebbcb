package mvcc

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// RemovalsTable holds the removals whose rows may still be on disk.
const RemovalsTable = sqlast.Name("removals")

// removalsPerMutation bounds the subqueries of one statement.
const removalsPerMutation = 100

// Removal names rows to remove: those that meet every condition.
type Removal struct {
	Window calendar.Window
	// LastArrival spares the rows that came later.
	LastArrival uint64
	// Owners, unless empty, are values of the table's Owner column.
	Owners []string
	// Stream is "" for all.
	Stream string
	// Expiry spares the rows that the table's Outlives picks.
	Expiry bool

	// id is an arrival, and hours are those that hold the rows.
	id    uint64
	hours []int64
}

func (r Removal) boundValues() sqlast.Expr { return sqlast.Bind(clickhouse.Strings(r.Owners)) }

// removes is the condition that one of the project's rows goes. owners spells the removal's.
func (t *Table) removes(projectID uint64, r Removal, owners sqlast.Expr) sqlast.Expr {
	hours := r.Window.TouchedHours()
	conditions := []sqlast.Expr{between(hourColumn, hours.From.Unix(), hours.To.Unix()), arrivedBy(r.LastArrival)}
	if !hours.Equal(r.Window) {
		conditions = append(conditions, between(sqlast.Call("toUnixTimestamp64Milli", t.Time), r.Window.From.UnixMilli(), r.Window.To.UnixMilli()))
	}
	if len(r.Owners) > 0 {
		conditions = append(conditions, sqlast.Op(t.Owner, sqlast.In, owners))
	}
	if r.Stream != "" {
		conditions = append(conditions, equals(t.Stream, clickhouse.String(r.Stream)))
	}
	if r.Expiry && t.Outlives != nil {
		conditions = append(conditions, sqlast.Not(t.Outlives(sqlast.And(ownedBy(projectID), sqlast.And(conditions...)))))
	}
	return sqlast.And(conditions...)
}

func hoursOfAll(removals []Removal) (hours []int64) {
	for _, removal := range removals {
		hours = append(hours, removal.hours...)
	}
	slices.Sort(hours)
	return slices.Compact(hours)
}

// Hide takes the removal's rows out of every later snapshot, for good, and gives their number. Delete frees the disk.
func (t *Tracker) Hide(ctx context.Context, projectID uint64, removal Removal) (rows uint64, err error) {
	present, err := t.Latest(ctx, projectID)
	if removal.Window = removal.Window.Intersect(calendar.Always); err != nil || removal.Window.Intersect(present.Extent()).Empty() {
		return 0, err
	}
	going, err := t.readCells(ctx, projectID, sqlast.And(t.table.removes(projectID, removal, removal.boundValues()), present.Kept()))
	if err != nil || len(going) == 0 {
		return 0, err
	}
	for _, cell := range going {
		rows, removal.hours = rows+cell.Count, append(removal.hours, cell.Hour)
	}
	removal.hours = hoursOfAll([]Removal{removal})
	return rows, t.inLane(ctx, projectID, func(ctx context.Context, p *project) error {
		t.locked(p, func(*Contents) {
			removal.id = t.reserve(p, 1)
			p.lastRemoval = removal.id
		})
		// Even after an error the record may be there.
		defer t.locked(p, func(*Contents) { t.cache.Invalidate(p.id) })
		if err := t.record(ctx, projectID, removal); err != nil {
			return err
		}
		return t.announce(ctx, p, entry{kind: hiding, removal: removal.id})
	})
}

// inLane runs a step that has caught up, while nothing else changes or loads the project's contents.
func (t *Tracker) inLane(ctx context.Context, projectID uint64, step func(context.Context, *project) error) error {
	return t.lane.Exclusive(ctx, projectID, func(ctx context.Context) error {
		if _, err := t.InLane(ctx, projectID); err != nil {
			return err
		}
		p := t.project(projectID)
		return holding(ctx, p.loading, func() error { return step(ctx, p) })
	})
}

func (t *Tracker) record(ctx context.Context, projectID uint64, r Removal) error {
	return t.insertOwn(ctx, RemovalsTable, projectID,
		one("id", "UInt64", r.id), one("from_ms", "Int64", r.Window.From.UnixMilli()), one("to_ms", "Int64", r.Window.To.UnixMilli()),
		one("last_arrival", "UInt64", r.LastArrival), one("owners", "Array(String)", r.Owners), one("stream", "String", r.Stream),
		one("expiry", "Bool", r.Expiry), one("hours", "Array(Int64)", r.hours))
}

func (t *Tracker) readRemovals(ctx context.Context, projectID uint64) (removals []Removal, err error) {
	statement := sqlast.Select{From: RemovalsTable, Where: t.own(projectID)}
	for _, column := range []sqlast.Name{"id", "from_ms", "to_ms", "last_arrival", "owners", "stream", "expiry", "hours"} {
		statement.Columns = append(statement.Columns, column)
	}
	err = t.query(ctx, "removals", sqlast.Render(statement), func(row clickhouse.Row) error {
		var r Removal
		var from, to int64
		err := row.Scan(&r.id, &from, &to, &r.LastArrival, &r.Owners, &r.Stream, &r.Expiry, &r.hours)
		r.Window = calendar.Window{From: time.UnixMilli(from), To: time.UnixMilli(to)}
		removals = append(removals, r)
		return err
	})
	return removals, err
}

// Delete takes the rows that are hidden off the disk, also those of a removal that a crash interrupted.
// Calls that wait together share one mutation, which rewrites only the parts that hold such rows.
func (t *Tracker) Delete(ctx context.Context, projectID uint64) error {
	p := t.project(projectID)
	return holding(ctx, p.deleting, func() error {
		recorded, err := t.readRemovals(ctx, projectID)
		for removals := range slices.Chunk(recorded, removalsPerMutation) {
			if err == nil {
				err = t.deleteHidden(ctx, p, removals)
			}
		}
		return err
	})
}

func (t *Tracker) deleteHidden(ctx context.Context, p *project, removals []Removal) error {
	ids := make([]uint64, len(removals))
	for i, removal := range removals {
		ids[i] = removal.id
	}
	if err := t.readers.await(ctx, p.id); err != nil {
		return err
	}
	err := t.db.Locked(ctx, t.deletionLock(), func(ctx context.Context) error {
		err := t.inLane(ctx, p.id, func(ctx context.Context, p *project) error {
			t.locked(p, func(*Contents) { p.lastDeleted = max(p.lastDeleted, slices.Max(ids)) })
			return t.announce(ctx, p, entry{kind: deleting, removal: slices.Max(ids)})
		})
		if err != nil {
			return err
		}
		return t.mutate(ctx, p.id, removals)
	})
	if err != nil {
		return err
	}
	ofThese := sqlast.Op(sqlast.Name("id"), sqlast.In, sqlast.Bind(clickhouse.Uints(ids)))
	if err := t.delete(ctx, RemovalsTable, sqlast.And(t.own(p.id), ofThese)); err != nil {
		return err
	}
	return t.inLane(ctx, p.id, func(ctx context.Context, p *project) (err error) {
		t.locked(p, func(contents *Contents) {
			if contents != nil {
				t.cache.Set(p.id, contents.without(ids...))
			}
		})
		for i := 0; i < len(ids) && err == nil; i++ {
			err = t.announce(ctx, p, entry{kind: deleted, removal: ids[i]})
		}
		return err
	})
}

// mutate takes the owners from a subquery, as the engine keeps a mutation's text on disk.
func (t *Tracker) mutate(ctx context.Context, projectID uint64, removals []Removal) error {
	// On a cluster, a table that a mutation names alone is only its own shard's part.
	records := sqlast.Qualified{Table: RemovalsTable}
	err := t.query(ctx, "database", clickhouse.Statement{SQL: "SELECT currentDatabase()"},
		func(row clickhouse.Row) error { return row.Scan((*string)(&records.Database)) })
	if err != nil {
		return err
	}
	conditions := make([]sqlast.Expr, len(removals))
	for i, removal := range removals {
		conditions[i] = t.table.removes(projectID, removal, sqlast.Subquery(sqlast.Select{
			Columns: []sqlast.Expr{sqlast.Call("arrayJoin", sqlast.Name("owners"))},
			From:    records, Where: sqlast.And(t.own(projectID), equals("id", clickhouse.Uint(removal.id))),
		}))
	}
	return t.delete(ctx, t.table.Name, sqlast.And(ownedBy(projectID), inHours(hoursOfAll(removals)), sqlast.Or(conditions...)))
}

// Resume is Delete for every project that has rows to delete.
func (t *Tracker) Resume(ctx context.Context) error {
	const id = sqlast.Name("project_id")
	var projects []uint64
	statement := sqlast.Select{Columns: []sqlast.Expr{id}, From: RemovalsTable, Where: t.tracked(), GroupBy: []sqlast.Expr{id}}
	err := t.query(ctx, "removals", sqlast.Render(statement), func(row clickhouse.Row) error {
		projects = append(projects, 0)
		return row.Scan(&projects[len(projects)-1])
	})
	for _, projectID := range projects {
		err = errors.Join(err, t.Delete(ctx, projectID))
	}
	return err
}

// Expire removes the rows from before a cut-off.
func (t *Tracker) Expire(ctx context.Context, projectID uint64, cutoff time.Time) error {
	present, err := t.Latest(ctx, projectID)
	if err == nil && len(present.hidden) > 0 {
		// What outlives an expiry must not be a row that is about to go.
		err = t.Delete(ctx, projectID)
	}
	if err != nil {
		return err
	}
	old := Removal{Window: calendar.Window{From: calendar.Always.From, To: cutoff}, LastArrival: present.LastArrival, Expiry: true}
	if rows, err := t.Hide(ctx, projectID, old); err != nil || rows == 0 {
		return err
	}
	return t.Delete(ctx, projectID)
}

// EraseProject is a project.Eraser. It removes the rows that are still queued too.
func (t *Tracker) EraseProject(ctx context.Context, projectID uint64) error {
	return t.lane.Exclusive(ctx, projectID, func(ctx context.Context) error {
		p := t.project(projectID)
		return holding(ctx, p.loading, func() error {
			t.locked(p, func(*Contents) {
				p.lastRemoval = t.reserve(p, 1)
				p.lastDeleted = p.lastRemoval
				t.cache.Invalidate(p.id)
			})
			for table, where := range map[sqlast.Name]sqlast.Expr{t.table.Name: ownedBy(projectID), RemovalsTable: t.own(projectID), journalTable: t.own(projectID)} {
				if err := t.delete(ctx, table, where); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
