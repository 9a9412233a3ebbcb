package read

import (
	"context"

	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/tables"
)

// Tables is a tables.Provider of the indexes whose documents have a time.
type Tables struct{ Reader *Reader }

// Names implements tables.Provider.
func (t Tables) Names(ctx context.Context, p project.Project) (names []string, err error) {
	known, err := t.Reader.indexes.Catalog(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	indexes, err := known.Resolve("*", index.Options{})
	for _, idx := range indexes {
		if idx.TimeField != "" {
			names = append(names, idx.Name)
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
	target, err := t.Reader.Open(ctx, p, name, index.Options{})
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
