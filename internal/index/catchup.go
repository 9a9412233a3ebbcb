package index

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Servers that share a database learn of each other's work from index_catalog,
// whose versions rise across servers because the lane does. A table gets a stamp
// there before it gets rows. Any other change to the rows comes after a change
// to their index's entry. So a server that finds only stamps has rows to add to
// its cells, and one that finds anything else loads the catalog again.
const stampKind = "stamp"

func (e *edit) stamp(table sqlast.Name) {
	if !e.store.db.Exclusive() {
		e.touch(entryKey{stampKind, string(table)})
	}
}

// latestVersion is one that a catalog must have reached to hold every acknowledged write.
func (s *Store) latestVersion(ctx context.Context, projectID uint64) (version uint64, err error) {
	if s.db.Exclusive() {
		return 0, nil
	}
	_, err = s.db.Query(ctx, clickhouse.Statement{
		SQL:    "SELECT max(version) FROM index_catalog WHERE project_id = {project:UInt64}",
		Params: clickhouse.Params{"project": clickhouse.Uint(projectID)},
		Tag:    "index.load",
	}, func(row clickhouse.Row) error { return row.Scan(&version) })
	if err != nil {
		return 0, fmt.Errorf("look for changes to the indexes: %w", err)
	}
	return version, nil
}

const changesSQL = `SELECT kind, name, version FROM index_catalog WHERE project_id = {project:UInt64} AND version > {known:UInt64}`

// catchUp takes in what other servers have done since this one last held the lane.
func (e *edit) catchUp(ctx context.Context) error {
	if e.store.db.Exclusive() {
		return nil
	}
	grown, reload := map[sqlast.Name]bool{}, false
	params := clickhouse.Params{"project": clickhouse.Uint(e.projectID), "known": clickhouse.Uint(e.holder.known.Load())}
	err := e.query(ctx, "load", changesSQL, params, func(row clickhouse.Row) error {
		var key entryKey
		var version uint64
		err := row.Scan(&key.kind, &key.name, &version)
		table := sqlast.Name(key.name)
		grown[table], e.loaded = true, max(e.loaded, version)
		reload = reload || key.kind != stampKind || e.tables[table] == nil
		return err
	})
	switch {
	case err != nil || len(grown) == 0:
		return err
	case reload:
		return e.load(ctx, e.projectID, e.lastInsert)
	}
	e.Catalog = e.clone()
	after := e.lastSeq
	for table := range grown {
		if err := e.addCells(ctx, table, after); err != nil {
			return err
		}
	}
	return e.publishLoaded(ctx)
}
