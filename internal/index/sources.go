package index

import (
	"context"

	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/tables"
)

// Tables is a tables.Provider of the indexes whose documents have a time.
type Tables struct{ Store *Store }

// Names implements tables.Provider.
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
var fieldTypes = map[mapping.Class]fields.Type{
	mapping.Keyword: fields.String, mapping.Long: fields.Integer, mapping.Double: fields.Float,
	mapping.Float: fields.Float, mapping.Boolean: fields.Boolean, mapping.Date: fields.Time,
}

// Open implements tables.Provider.
func (t Tables) Open(ctx context.Context, p project.Project, name string) (*tables.Table, error) {
	target, err := t.Store.Open(ctx, p, name, Options{})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, target.Close)
	table := &tables.Table{Source: target.Source, Kind: "index"}
	for _, field := range target.Fields() {
		if of, readable := fieldTypes[field.Class]; readable {
			table.Fields.Listed = append(table.Fields.Listed, fields.Field{Name: field.Name, Type: of, Field: field.Field})
		}
	}
	return table, nil
}
