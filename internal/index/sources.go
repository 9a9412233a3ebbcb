package index

import (
	"context"

	"github.com/griddlehq/griddle/internal/catalog"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/project"
)

// Tables is a catalog.Provider of the indexes whose documents have a time.
type Tables struct{ Store *Store }

// Names implements catalog.Provider.
func (t Tables) Names(ctx context.Context, p project.Project) (names []string, err error) {
	known, err := t.Store.Catalog(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	indexes, err := known.Resolve("*", Options{})
	for _, index := range indexes {
		if index.TimeField != "" {
			names = append(names, index.Name)
		}
	}
	return names, err
}

// A text is held as tokens and an address as bytes, which only a search can read.
var catalogTypes = map[mapping.Class]catalog.Type{
	mapping.Keyword: catalog.String, mapping.Long: catalog.Integer, mapping.Double: catalog.Float,
	mapping.Float: catalog.Float, mapping.Boolean: catalog.Boolean, mapping.Date: catalog.Time,
}

// Open implements catalog.Provider.
func (t Tables) Open(ctx context.Context, p project.Project, name string) (*catalog.Table, error) {
	target, err := t.Store.Open(ctx, p, name, Options{})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, target.Close)
	table := &catalog.Table{Source: target.Source, Kind: "index"}
	for _, field := range target.Fields() {
		if of, readable := catalogTypes[field.Class]; readable {
			table.Fields = append(table.Fields, catalog.Field{Name: field.Name, Type: of, Field: field.Field})
		}
	}
	return table, nil
}
