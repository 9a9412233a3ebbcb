package index

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// load reads a project's catalog, and finishes whatever a crash interrupted.
func (e *edit) load(ctx context.Context, projectID uint64, lastInsert *insertMark) error {
	e.Catalog = &Catalog{
		projectID: projectID, indexes: map[string]*Index{}, views: map[string]*Index{},
		templates: map[entryKey]*Template{}, tables: map[sqlast.Name]columnSet{}, lastInsert: lastInsert,
	}
	for name, view := range e.store.views {
		e.views[name] = view.index()
	}
	if err := e.loadEntries(ctx); err != nil {
		return err
	}
	if err := e.loadColumns(ctx); err != nil {
		return err
	}
	for table := range e.tables {
		if err := e.dropOrphans(ctx, table); err != nil {
			return err
		}
	}
	for _, index := range slices.Collect(maps.Values(e.indexes)) {
		if index.Unsettled {
			if err := e.settle(ctx, index); err != nil {
				return err
			}
		}
	}
	for table := range e.tables {
		if err := e.addCells(ctx, table, 0); err != nil {
			return err
		}
	}
	return e.publishLoaded(ctx)
}

func (e *edit) publishLoaded(ctx context.Context) error {
	e.holder.clock = max(e.holder.clock, e.lastSeq, e.loaded)
	return e.publish(ctx)
}

const entriesSQL = `
SELECT kind, name, max(version), argMax(document, version)
FROM index_catalog
WHERE project_id = {project:UInt64}
GROUP BY kind, name`

func (e *edit) loadEntries(ctx context.Context) error {
	return e.query(ctx, "load", entriesSQL, clickhouse.Params{"project": clickhouse.Uint(e.projectID)}, func(row clickhouse.Row) error {
		var key entryKey
		var version uint64
		var document string
		if err := row.Scan(&key.kind, &key.name, &version, &document); err != nil {
			return err
		}
		e.loaded = max(e.loaded, version)
		e.holder.clock = max(e.holder.clock, version)
		switch {
		case document == "":
			return nil
		case key.kind == indexKind:
			e.indexes[key.name] = &Index{}
			return json.Unmarshal([]byte(document), e.indexes[key.name])
		default:
			e.templates[key] = &Template{}
			return json.Unmarshal([]byte(document), e.templates[key])
		}
	})
}

const columnsSQL = `SELECT table, name FROM system.columns WHERE database = currentDatabase() AND startsWith(table, {prefix:String})`

func (e *edit) loadColumns(ctx context.Context) error {
	return e.query(ctx, "load", columnsSQL, clickhouse.Params{"prefix": clickhouse.String(tablePrefix(e.projectID))}, func(row clickhouse.Row) error {
		var table, column string
		if err := row.Scan(&table, &column); err != nil {
			return err
		}
		if e.tables[sqlast.Name(table)] == nil {
			e.tables[sqlast.Name(table)] = columnSet{}
		}
		e.tables[sqlast.Name(table)][sqlast.Name(column)] = true
		return nil
	})
}

const cellsSQL = `
SELECT index_id, toUnixTimestamp64Milli(time) - positiveModulo(toUnixTimestamp64Milli(time), 3600000) AS start, count(), sum(seq), max(seq)
FROM {table:Identifier}
WHERE seq > {after:UInt64}
GROUP BY index_id, start`

// addCells counts the rows whose sequence numbers are above after.
func (e *edit) addCells(ctx context.Context, table sqlast.Name, after uint64) error {
	params := tableParam(table)
	params["after"] = clickhouse.Uint(after)
	byIndex := map[uint64]map[int64]tally{}
	err := e.query(ctx, "load", cellsSQL, params, func(row clickhouse.Row) error {
		var id, lastSeq uint64
		var hour int64
		var sums tally
		if err := row.Scan(&id, &hour, &sums.rows, &sums.seqSum, &lastSeq); err != nil {
			return err
		}
		if byIndex[id] == nil {
			byIndex[id] = map[int64]tally{}
		}
		byIndex[id][hour], e.lastSeq = sums, max(e.lastSeq, lastSeq)
		return nil
	})
	for _, index := range e.inTable(table) {
		e.note(index.Name, func(index *Index) { index.cells = index.cells.with(byIndex[index.ID]) })
	}
	return err
}
