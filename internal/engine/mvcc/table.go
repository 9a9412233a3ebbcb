package mvcc

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Table describes a table whose rows are added and removed, but never changed. It has the columns project_id,
// hour, arrival and row_hash, and a projection of count(), sum(row_hash) and max(arrival) for each cell.
type Table struct {
	Name sqlast.Name
	// Time is a DateTime64 that lies in the row's hour.
	Time sqlast.Name
	// Stream, unless it is "", is a column of text that most questions name, so that each depends on its own streams alone.
	Stream sqlast.Name
	// Group is a column of numbers that tells the cells of one hour apart.
	Group sqlast.Name
	// Owner is the column of text by which someone's rows are removed.
	Owner sqlast.Name
	// Outlives, unless nil, picks the rows among old that must stay when those expire.
	Outlives func(old sqlast.Expr) sqlast.Expr
}

const (
	hourColumn    = sqlast.Name("hour")
	arrivalColumn = sqlast.Name("arrival")
)

func equals(column sqlast.Name, value clickhouse.Param) sqlast.Expr {
	return sqlast.Op(column, sqlast.Equal, sqlast.Bind(value))
}

func ownedBy(projectID uint64) sqlast.Expr { return equals("project_id", clickhouse.Uint(projectID)) }

func arrivedBy(arrival uint64) sqlast.Expr {
	return sqlast.Op(arrivalColumn, sqlast.LessOrEqual, sqlast.Bind(clickhouse.Uint(arrival)))
}

// maxListedHours keeps a statement short. Past it, the span from the first hour to the last stands in.
const maxListedHours = 2000

// inHours holds at least for the hours, which are in order.
func inHours(hours []int64) sqlast.Expr {
	switch {
	case len(hours) == 0:
		return sqlast.Bool(false)
	case len(hours) > maxListedHours:
		return between(hourColumn, hours[0], hours[len(hours)-1]+1)
	default:
		return sqlast.Op(hourColumn, sqlast.In, sqlast.Cast(sqlast.Bind(clickhouse.Ints(hours)), "Array(DateTime('UTC'))"))
	}
}

// between is in integers. The engine stores a mutation as text, and cannot always read a DateTime64 back from it.
func between(value sqlast.Expr, from, to int64) sqlast.Expr {
	return sqlast.And(
		sqlast.Op(value, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Int(from))),
		sqlast.Op(value, sqlast.Less, sqlast.Bind(clickhouse.Int(to))))
}

// readCells sums up a project's rows. Without a condition, the projection serves it.
func (t *Tracker) readCells(ctx context.Context, projectID uint64, where sqlast.Expr) (Tally, error) {
	statement := sqlast.Select{From: t.table.Name, Where: sqlast.And(ownedBy(projectID), where), GroupBy: []sqlast.Expr{hourColumn, t.table.Group}}
	stream := sqlast.Bind(clickhouse.String(""))
	if t.table.Stream != "" {
		stream, statement.GroupBy = t.table.Stream, append(statement.GroupBy, t.table.Stream)
	}
	statement.Columns = []sqlast.Expr{
		stream, sqlast.Call("toInt64", hourColumn), sqlast.Call("toInt64", t.table.Group),
		sqlast.Fold("count"), sqlast.Fold("sum", sqlast.Name("row_hash")), sqlast.Fold("max", arrivalColumn),
	}
	var (
		read = Tally{}
		name string
		cell Cell
	)
	err := t.query(ctx, "cells", sqlast.Render(statement), func(row clickhouse.Row) error {
		err := row.Scan(&name, &cell.Hour, &cell.Group, &cell.Count, &cell.HashSum, &cell.LastArrival)
		read.Add(name, cell)
		return err
	})
	return read, err
}

// ownTables reads and writes the journal and the removals, whose rows say what they are about in the column tracked.
type ownTables struct {
	db   clickhouse.DB
	name sqlast.Name
	// failovers is the highest count that a statement has reported.
	failovers *atomic.Uint64
}

func newOwnTables(db clickhouse.DB, name sqlast.Name) ownTables {
	return ownTables{db, name, new(atomic.Uint64)}
}

func (t ownTables) tag(step string) string { return "mvcc." + string(t.name) + "/" + step }

func (t ownTables) query(ctx context.Context, step string, statement clickhouse.Statement, each func(clickhouse.Row) error) error {
	statement.Tag = t.tag(step)
	stats, err := t.db.Query(ctx, statement, each)
	if err != nil {
		return fmt.Errorf("%s: %w", statement.Tag, err)
	}
	for seen := t.failovers.Load(); seen < stats.Failovers; seen = t.failovers.Load() {
		t.failovers.CompareAndSwap(seen, stats.Failovers)
	}
	return nil
}

// own picks what the journal or the removals hold of one project's rows in the tracked one.
func (t ownTables) own(projectID uint64) sqlast.Expr {
	return sqlast.And(ownedBy(projectID), t.tracked())
}

func (t ownTables) tracked() sqlast.Expr {
	return equals("tracked", clickhouse.String(string(t.name)))
}

// insertOwn adds one row to the journal or the removals.
func (t ownTables) insertOwn(ctx context.Context, table sqlast.Name, projectID uint64, columns ...clickhouse.Column) error {
	columns = append(columns, one("project_id", "UInt64", projectID), one("tracked", "String", string(t.name)))
	if err := t.db.Insert(ctx, clickhouse.Batch{Table: string(table), Tag: t.tag(string(table)), Columns: columns}); err != nil {
		return fmt.Errorf("write to %s: %w", table, err)
	}
	return nil
}

func one[V any](name, columnType string, value V) clickhouse.Column {
	return clickhouse.Column{Name: name, Type: columnType, Values: []V{value}}
}

func (t ownTables) delete(ctx context.Context, table sqlast.Name, where sqlast.Expr) error {
	statement := sqlast.DeleteRows(table, where).Render()
	statement.Tag, statement.Settings = t.tag("delete/"+string(table)), clickhouse.WholeMutation()
	if err := t.db.Exec(ctx, statement); err != nil {
		return fmt.Errorf("delete from %s: %w", table, err)
	}
	return nil
}
