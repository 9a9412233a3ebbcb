package index

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/source"
)

// Uses implements source.Tunable.
func (s *indexSet) Uses(q *query.Query) (uses []source.Use) {
	// Most searches stop here, before each table's measures are worked out.
	if _, alone := rollup.SoleField(q, func(field query.Field) bool { return field == indexIDField }); !alone {
		return nil
	}
	for _, table := range s.tables {
		uses = append(uses, table.forRollups().Uses(q)...)
	}
	return uses
}

// Families gives the tables that hold a project's documents, each by the name of one of its indexes.
func (s *Store) Families(ctx context.Context, projectID uint64) (map[string]*rollup.Table, error) {
	catalog, err := s.Catalog(ctx, projectID)
	if err != nil {
		return nil, err
	}
	families, seen := map[string]*rollup.Table{}, map[string]bool{}
	for _, index := range catalog.indexes {
		if index.IsView() || index.Documents() == 0 || seen[string(index.Table)] {
			continue
		}
		seen[string(index.Table)] = true
		members := catalog.inTable(index.Table)
		slices.SortFunc(members, func(a, b *Index) int { return strings.Compare(a.Name, b.Name) })
		set, err := s.newSet(catalog, time.Now(), members)
		if err != nil {
			return nil, err
		}
		family := set.tables[0]
		families[family.indexes[len(family.indexes)-1].Name] = family.forRollups()
	}
	return families, nil
}
