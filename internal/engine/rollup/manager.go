package rollup

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Manager knows the rollups of every table in a database. It is safe for concurrent use.
type Manager struct {
	db     clickhouse.DB
	maxAge time.Duration
	// altering lets one Add or Drop change a table at a time.
	altering sync.Mutex

	mutex sync.Mutex
	lists map[sqlast.Name]*list
	// changes counts the calls of Forget, so that a list read across one is not kept.
	changes int
	uses    map[useKey]use
}

// list is the rollups that a table had when it was read.
type list struct {
	// rollups are in order of size, the smallest first.
	rollups []*rollup
	// aggregates are those that the rollups were asked about.
	aggregates []string
	readAt     time.Time
}

type rollup struct {
	field string
	// holds has the identities of the table's aggregates that this rollup stores.
	holds map[string]bool
}

type useKey struct {
	table sqlast.Name
	field string
}

type use struct {
	reads uint64
	last  time.Time
}

// NewManager makes a Manager. It reads a table's list of rollups again after maxAge, as others may have altered the table.
func NewManager(db clickhouse.DB, maxAge time.Duration) *Manager {
	return &Manager{db: db, maxAge: maxAge, lists: map[sqlast.Name]*list{}, uses: map[useKey]use{}}
}

// Forget drops what is known of a table's projections, as when the table is dropped.
func (m *Manager) Forget(table sqlast.Name) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.lists, table)
	m.changes++
}

func (m *Manager) countUse(table sqlast.Name, field string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := useKey{table, field}
	m.uses[key] = use{m.uses[key].reads + 1, time.Now()}
}

func (m *Manager) rollupsOf(ctx context.Context, table *Table) ([]*rollup, error) {
	var aggregates []string
	for _, aggregate := range table.aggregates() {
		aggregates = append(aggregates, sqlast.Identity(aggregate))
	}
	m.mutex.Lock()
	known, changes := m.lists[table.Name], m.changes
	m.mutex.Unlock()
	if known != nil && slices.Equal(known.aggregates, aggregates) && time.Since(known.readAt) < m.maxAge {
		return known.rollups, nil
	}

	rollups, err := m.readRollups(ctx, table.Name, aggregates)
	if err != nil {
		return nil, fmt.Errorf("list the rollups of %s: %w", table.Name, err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.changes == changes {
		m.lists[table.Name] = &list{rollups, aggregates, time.Now()}
	}
	return rollups, nil
}

// The engine prints each aggregate as it printed the projection, so the texts can be compared.
const rollupsSQL = `
SELECT name, arrayFilter(
    wanted -> position(query, substring(formatQuerySingleLine('SELECT ' || wanted), length('SELECT '))) > 0,
    {aggregates:Array(String)})
FROM system.projections AS defined
LEFT JOIN
(
    SELECT name, sum(rows) AS size
    FROM system.projection_parts
    WHERE database = currentDatabase() AND table = {table:String} AND active
    GROUP BY name
) AS stored USING (name)
WHERE database = currentDatabase() AND table = {table:String}
ORDER BY size, name`

func (m *Manager) readRollups(ctx context.Context, table sqlast.Name, aggregates []string) (rollups []*rollup, err error) {
	_, err = m.db.Query(ctx, clickhouse.Statement{
		SQL:    rollupsSQL,
		Params: clickhouse.Params{"table": clickhouse.String(string(table)), "aggregates": clickhouse.Strings(aggregates)},
		Tag:    "rollup.list",
	}, func(row clickhouse.Row) error {
		var name string
		var held []string
		if err := row.Scan(&name, &held); err != nil {
			return err
		}
		if field, isRollup := projections.Text(name); isRollup {
			found := &rollup{field: field, holds: map[string]bool{}}
			for _, aggregate := range held {
				found.holds[aggregate] = true
			}
			rollups = append(rollups, found)
		}
		return nil
	})
	return rollups, err
}
