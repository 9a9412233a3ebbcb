package project

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	projectsTable = "projects"
	serverTable   = "server_state"
)

// tables hold documents by name; the highest version of a name is its current one.
// Their versions are one rising series. Callers use them one at a time.
type tables struct {
	db clickhouse.DB
	// loaded has the highest version that has been read of each table.
	loaded map[string]uint64
	// latest is the highest that has been read or given.
	latest uint64
}

// entry is a name's current document, which is empty once the name is removed.
type entry struct{ table, name, document string }

// next gives a number above all earlier ones, even those of failed writes. It
// follows the clock so that numbers are not reused after a restore either.
func (t *tables) next() uint64 {
	t.latest = max(t.latest+1, uint64(time.Now().UnixMicro()))
	return t.latest
}

const changesSQL = `
SELECT source, name, max(version), argMax(document, version)
FROM
(
    SELECT 'projects' AS source, name, version, document FROM projects WHERE version > {projects:UInt64}
    UNION ALL
    SELECT 'server_state', name, version, document FROM server_state WHERE version > {server:UInt64}
)
GROUP BY source, name`

// changes gives the entries that were written since the last call.
func (t *tables) changes(ctx context.Context) (changed []entry, err error) {
	loaded := map[string]uint64{projectsTable: t.loaded[projectsTable], serverTable: t.loaded[serverTable]}
	statement := clickhouse.Statement{SQL: changesSQL, Tag: "project.load", Params: clickhouse.Params{
		"projects": clickhouse.Uint(loaded[projectsTable]), "server": clickhouse.Uint(loaded[serverTable]),
	}}
	_, err = t.db.Query(ctx, statement, func(row clickhouse.Row) error {
		var e entry
		var version uint64
		err := row.Scan(&e.table, &e.name, &version, &e.document)
		changed, loaded[e.table] = append(changed, e), max(loaded[e.table], version)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("load the projects: %w", err)
	}
	t.loaded, t.latest = loaded, max(t.latest, loaded[projectsTable], loaded[serverTable])
	return changed, nil
}

// put runs to its end even if the caller hangs up, or the table could hold a change that memory lacks.
func (t *tables) put(ctx context.Context, e entry) error {
	err := t.db.Insert(context.WithoutCancel(ctx), clickhouse.Batch{
		Table: e.table,
		Tag:   "project.save",
		Columns: []clickhouse.Column{
			{Name: "name", Type: "String", Values: []string{e.name}},
			{Name: "version", Type: "UInt64", Values: []uint64{t.next()}},
			{Name: "document", Type: "String", Values: []string{e.document}},
		},
	})
	if err != nil {
		return fmt.Errorf("write to %s: %w", e.table, err)
	}
	return nil
}
