package index

import (
	"context"
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// CatalogTable holds every project's indexes and templates.
const CatalogTable = "index_catalog"

// CatalogColumns are those of CatalogTable, in order.
var CatalogColumns = []sqlast.Expr{sqlast.Name("project_id"), sqlast.Name("kind"), sqlast.Name("name"), sqlast.Name("version"), sqlast.Name("document")}

// Snapshot is one state of a project's indexes, as the rows that would store it.
type Snapshot struct {
	// Entries gives its rows of CatalogTable. It is nil if there are none.
	Entries sqlast.Query
	// Rows has the condition that picks its documents in each table.
	Rows map[sqlast.Name]sqlast.Expr
}

// Snapshot keeps a state on disk while use runs. A write that replaces or deletes documents waits for it.
func (s *Store) Snapshot(ctx context.Context, projectID uint64, use func(Snapshot) error) error {
	catalog, done, err := s.Open(ctx, projectID)
	if err != nil {
		return err
	}
	defer done()

	snapshot, keys := Snapshot{Rows: map[sqlast.Name]sqlast.Expr{}}, slices.Collect(maps.Keys(catalog.templates))
	for name, index := range catalog.indexes {
		keys = append(keys, entryKey{indexKind, name})
		if catalog.tables[index.Table] != nil && snapshot.Rows[index.Table] == nil {
			family := catalog.InTable(index.Table)
			snapshot.Rows[index.Table] = sqlast.And(RowsOf(family), catalog.Visible(family))
		}
	}
	entries, err := catalog.entries(keys)
	if err != nil {
		return err
	}
	if len(keys) > 0 {
		const kind, name, document = sqlast.Name("kind"), sqlast.Name("name"), sqlast.Name("document")
		list := func(values []string, as sqlast.Name) sqlast.Expr {
			return sqlast.As(sqlast.Bind(clickhouse.Strings(values)), as)
		}
		number := func(value uint64, as sqlast.Name) sqlast.Expr {
			return sqlast.As(sqlast.Bind(clickhouse.Uint(value)), as)
		}
		snapshot.Entries = sqlast.Select{
			Columns:        []sqlast.Expr{number(projectID, "project_id"), kind, name, number(catalog.lastVersion, "version"), document},
			From:           sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Int(0), "nothing")}},
			LeftArrayJoins: [][]sqlast.Expr{{list(entries.kinds, kind), list(entries.names, name), list(entries.documents, document)}},
		}
	}
	return use(snapshot)
}
