// Package materialized gives keys of a JSON or map column a column of their own.
//
// Such a column is MATERIALIZED by the very expression that a query would use
// without it. The engine computes it on insert, and on read in any part that
// lacks it, so it has the same values before, during and after its backfill.
// Whether a statement names it therefore bears on speed alone, and no
// fingerprint, bucket or cache key knows of it.
//
// A column goes in two steps. Retire marks it, and within listAge no server
// plans on it. Drop, which must come long after, then fails no read in flight.
package materialized

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// listAge is how long a table's list of columns is trusted. Another server may alter the table.
const listAge = 10 * time.Second

// Table is one of Griddle's own that keeps text by key in a wide column.
type Table struct {
	Name, Wide sqlast.Name
	// Prefix and a key make the name of a field.
	Prefix string
	// Extract spells the String at a key of Wide.
	Extract func(key string) sqlast.Expr
}

// Value spells a field without its column.
func (t *Table) Value(field string) sqlast.Expr {
	return t.Extract(strings.TrimPrefix(field, t.Prefix))
}

const (
	hotColumns sqlast.Naming = "hot"
	// MaxFieldBytes keeps a column's name, which is a file's, within 255 bytes.
	MaxFieldBytes = 100
	retiredMark   = "retired"
)

// Column names the one that a field has, or would have.
func (t *Table) Column(field string) sqlast.Name {
	return hotColumns.Name(strings.TrimPrefix(field, t.Prefix))
}

func (t *Table) fieldOf(column string) (field string, isHot bool) {
	key, isHot := hotColumns.Text(column)
	return t.Prefix + key, isHot
}

// Set has the columns that a statement may name, by field. It is never changed.
type Set map[string]sqlast.Name

// Manager knows the materialized columns of every table in a database. It is safe for concurrent use.
type Manager struct {
	db clickhouse.DB

	mutex sync.Mutex
	lists map[sqlast.Name]list
	// changes counts the alterations, so that a list read across one is not kept.
	changes int
}

type list struct {
	usable Set
	readAt time.Time
}

// NewManager makes a Manager.
func NewManager(db clickhouse.DB) *Manager { return &Manager{db: db, lists: map[sqlast.Name]list{}} }

// Usable gives the columns for a statement that is about to run.
func (m *Manager) Usable(ctx context.Context, table *Table) (Set, error) {
	m.mutex.Lock()
	known, changes := m.lists[table.Name], m.changes
	m.mutex.Unlock()
	if time.Since(known.readAt) < listAge {
		return known.usable, nil
	}

	fresh := list{usable: Set{}, readAt: time.Now()}
	columns, err := m.List(ctx, table)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		if !column.Retired {
			fresh.usable[column.Field] = table.Column(column.Field)
		}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.changes == changes {
		m.lists[table.Name] = fresh
	}
	return fresh.usable, nil
}

// Column is a field that has one.
type Column struct {
	Field   string
	Retired bool
}

const listSQL = `
SELECT name, comment FROM system.columns
WHERE database = currentDatabase() AND table = {table:String} AND default_kind = 'MATERIALIZED'
ORDER BY name`

// List reads a table's columns, the retired ones too.
func (m *Manager) List(ctx context.Context, table *Table) (columns []Column, err error) {
	_, err = m.db.Query(ctx, clickhouse.Statement{
		SQL: listSQL, Params: clickhouse.Params{"table": clickhouse.String(string(table.Name))}, Tag: "materialized.list",
	}, func(row clickhouse.Row) error {
		var name, comment string
		err := row.Scan(&name, &comment)
		if field, isHot := table.fieldOf(name); isHot {
			columns = append(columns, Column{Field: field, Retired: comment == retiredMark})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the columns of %s: %w", table.Name, err)
	}
	return columns, nil
}
