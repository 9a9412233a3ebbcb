package rollup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Listing is a table's size, and its rollups by field.
type Listing struct {
	Rows    uint64   `json:"rows"`
	Bytes   uint64   `json:"bytes" doc:"On disk, the rollups included."`
	Rollups []Status `json:"data" nullable:"false"`
}

// Status describes one rollup.
type Status struct {
	Field string `json:"field"`
	Rows  uint64 `json:"rows"`
	Bytes uint64 `json:"bytes"`
	// RowsCovered falls short of the table's rows until the backfill is done.
	RowsCovered uint64    `json:"rows_covered" doc:"The table's rows that are rolled up so far."`
	Ready       bool      `json:"ready" doc:"Whether all of them are."`
	Failure     string    `json:"failure,omitempty" doc:"Why the backfill last failed. The engine keeps trying."`
	Reads       uint64    `json:"reads" doc:"Queries planned on it since this server started."`
	LastRead    time.Time `json:"last_read,omitzero"`
}

// A part and its projections are read from one table, so that a merge cannot come between.
const coverageSQL = `
SELECT sum(rows), sum(bytes_on_disk), CAST(sumMap(projections, arrayMap(each -> rows, projections)) AS Map(String, UInt64))
FROM system.parts
WHERE database = currentDatabase() AND table = {table:String} AND active`

const statusSQL = `
SELECT name, sum(part_rows), sum(part_bytes), max(failure)
FROM
(
    SELECT name, 0 AS part_rows, 0 AS part_bytes, '' AS failure
    FROM system.projections
    WHERE database = currentDatabase() AND table = {table:String}
    UNION ALL
    SELECT name, rows, bytes_on_disk, ''
    FROM system.projection_parts
    WHERE database = currentDatabase() AND table = {table:String} AND active
    UNION ALL
    SELECT extract(command, 'MATERIALIZE PROJECTION (\\w+)'), 0, 0, latest_fail_reason
    FROM system.mutations
    WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done
)
WHERE name IN (SELECT name FROM system.projections WHERE database = currentDatabase() AND table = {table:String})
GROUP BY name`

// List describes a table's rollups.
func (m *Manager) List(ctx context.Context, table *Table) (Listing, error) {
	listing, covered := Listing{Rollups: []Status{}}, map[string]uint64{}
	params := clickhouse.Params{"table": clickhouse.String(string(table.Name))}
	_, err := m.db.Query(ctx, clickhouse.Statement{SQL: coverageSQL, Params: params, Tag: "rollup.list"}, func(row clickhouse.Row) error {
		return row.Scan(&listing.Rows, &listing.Bytes, &covered)
	})
	if err != nil {
		return Listing{}, fmt.Errorf("size up %s: %w", table.Name, err)
	}
	_, err = m.db.Query(ctx, clickhouse.Statement{SQL: statusSQL, Params: params, Tag: "rollup.list"}, func(row clickhouse.Row) error {
		var name string
		var status Status
		err := row.Scan(&name, &status.Rows, &status.Bytes, &status.Failure)
		if field, isRollup := projections.Text(name); isRollup {
			status.Field, status.RowsCovered, status.Ready = field, covered[name], covered[name] == listing.Rows
			listing.Rollups = append(listing.Rollups, status)
		}
		return err
	})
	if err != nil {
		return Listing{}, fmt.Errorf("size up the rollups of %s: %w", table.Name, err)
	}

	slices.SortFunc(listing.Rollups, func(a, b Status) int { return strings.Compare(a.Field, b.Field) })
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for i := range listing.Rollups {
		status := &listing.Rollups[i]
		used := m.uses[useKey{table.Name, status.Field}]
		status.Reads, status.LastRead = used.reads, used.last.UTC()
	}
	return listing, nil
}

// Find gives the rollup on a field.
func (l Listing) Find(field string) (Status, bool) {
	at := slices.IndexFunc(l.Rollups, func(status Status) bool { return status.Field == field })
	if at < 0 {
		return Status{}, false
	}
	return l.Rollups[at], true
}
