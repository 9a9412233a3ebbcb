package index

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// edit is the next catalog, while it is being made in the project's lane.
type edit struct {
	*Catalog
	store  *Store
	holder *holder
	// unsaved has the entries that differ from the disk's.
	unsaved map[entryKey]bool
	// loaded is the highest version of the entries that the edit has read.
	loaded uint64
}

// entryKey names a row of index_catalog.
type entryKey struct{ kind, name string }

const indexKind = "index"

// tick gives a number above all earlier ones. It follows the clock, so that the
// numbers of a failed write are not reused after a restart.
func (e *edit) tick() uint64 { return e.reserve(1) }

// reserve gives the first of count such numbers in a row.
func (e *edit) reserve(count int) uint64 {
	first := max(e.holder.clock+1, uint64(time.Now().UnixMicro()))
	e.holder.clock = first + uint64(count) - 1
	return first
}

func (e *edit) touch(key entryKey) {
	if e.unsaved == nil {
		e.unsaved = map[entryKey]bool{}
	}
	e.unsaved[key] = true
}

// update puts a changed copy in an index's place, to be saved.
func (e *edit) update(name string, change func(*Index)) *Index {
	e.touch(entryKey{indexKind, name})
	return e.note(name, change)
}

// note is update for what is kept only in memory.
func (e *edit) note(name string, change func(*Index)) *Index {
	changed := new(*e.indexes[name])
	change(changed)
	e.indexes[name] = changed
	return changed
}

// document is an entry as it is stored, which is empty once it is gone.
func (c *Catalog) document(key entryKey) ([]byte, error) {
	if index := c.indexes[key.name]; key.kind == indexKind && index != nil {
		return json.Marshal(index)
	}
	if template := c.templates[key]; template != nil {
		return json.Marshal(template)
	}
	return nil, nil
}

// save writes the changed entries, all of them or none.
func (e *edit) save(ctx context.Context) error {
	if len(e.unsaved) == 0 {
		return nil
	}
	var projects, versions []uint64
	var kinds, names, documents []string
	for key := range e.unsaved {
		document, err := e.document(key)
		if err != nil {
			return err
		}
		projects, versions = append(projects, e.projectID), append(versions, e.tick())
		kinds, names, documents = append(kinds, key.kind), append(names, key.name), append(documents, string(document))
	}
	clear(e.unsaved)
	e.holder.known.Store(e.holder.clock)
	return e.store.db.Insert(ctx, clickhouse.Batch{Table: CatalogTable, Tag: "index.save", Columns: []clickhouse.Column{
		{Name: "project_id", Type: "UInt64", Values: projects},
		{Name: "kind", Type: "String", Values: kinds},
		{Name: "name", Type: "String", Values: names},
		{Name: "version", Type: "UInt64", Values: versions},
		{Name: "document", Type: "String", Values: documents},
	}})
}

// publish saves the catalog and shows it to readers. The edit goes on with a copy.
func (e *edit) publish(ctx context.Context) error {
	if err := e.save(ctx); err != nil {
		return err
	}
	e.holder.publish(e.Catalog, e.loaded)
	e.Catalog = e.clone()
	return nil
}

// awaitDone makes a mutation return only once it has been applied.
var awaitDone = clickhouse.Settings{"mutations_sync": "2", "lightweight_deletes_sync": "2"}

func (e *edit) exec(ctx context.Context, step, sql string, params clickhouse.Params) error {
	if err := e.store.db.Exec(ctx, clickhouse.Statement{SQL: sql, Params: params, Settings: awaitDone, Tag: "index." + step}); err != nil {
		return fmt.Errorf("%s an index: %w", step, err)
	}
	return nil
}

func (e *edit) query(ctx context.Context, step, sql string, params clickhouse.Params, each func(clickhouse.Row) error) error {
	if _, err := e.store.db.Query(ctx, clickhouse.Statement{SQL: sql, Params: params, Tag: "index." + step}, each); err != nil {
		return fmt.Errorf("%s indexes: %w", step, err)
	}
	return nil
}
