package index

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/index/datefmt"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
)

// View shows another of a project's sources as an index that cannot be written.
type View struct {
	Name string
	// Fields are what the mapping lists and a document's source has. None is a text or an address.
	Fields []ViewField
	// Other finds a field that is not listed. It may be nil.
	Other func(name string) (ViewField, bool)
	// Open gives the rows under the zero grain. They also have ID, Name and Doc.
	Open func(context.Context, project.Project) (source.Source, error)
}

// ViewField is one field of a View.
type ViewField struct {
	Name  string
	Class mapping.Class
	Field query.Field
	// Printed, unless zero, is read in place of Field for a document's source.
	Printed query.Field
}

func (v View) field(name string) (FieldInfo, bool) {
	var field ViewField
	var found bool
	if at := slices.IndexFunc(v.Fields, func(field ViewField) bool { return field.Name == name }); at >= 0 {
		field, found = v.Fields[at], true
	} else if v.Other != nil {
		field, found = v.Other(name)
	}
	info := FieldInfo{Name: name, Type: string(field.Class), Class: field.Class, Field: field.Field}
	if field.Class == mapping.Date {
		info.Format = datefmt.Default
	}
	return info, found
}

// index describes the view to those who list indexes. It leaves out a field whose name no mapping can hold.
func (v View) index() *Index {
	compiled, err := mappingOf(v.Fields)
	if err != nil {
		var held []ViewField
		for _, field := range v.Fields {
			if _, err := mappingOf(append(held, field)); err == nil {
				held = append(held, field)
			}
		}
		compiled, _ = mappingOf(held)
	}
	return &Index{Name: v.Name, Mapping: compiled}
}

func mappingOf(fields []ViewField) (*mapping.Mapping, error) {
	spec := &mapping.Spec{Property: mapping.Property{Properties: map[string]*mapping.Property{}}}
	for _, field := range fields {
		spec.Properties[field.Name] = &mapping.Property{Type: string(field.Class)}
	}
	return mapping.New(spec, nil)
}

// source writes a row as JSON, from the values of Fields. It leaves out empty texts.
func (v View) source(values [][]query.Value) ([]byte, error) {
	document := map[string]any{}
	for i, field := range v.Fields {
		var printed []any
		for _, value := range values[i] {
			switch {
			case field.Class == mapping.Date:
				printed = append(printed, datefmt.Default.Print(value.Int(), time.UTC))
			case field.Class == mapping.Boolean:
				printed = append(printed, value.Int() != 0)
			case field.Class.Numeric():
				printed = append(printed, json.Number(value.String()))
			case value.String() != "":
				printed = append(printed, value.String())
			}
		}
		if len(printed) > 0 {
			if document[field.Name] = printed; !field.Field.Multi {
				document[field.Name] = printed[0]
			}
		}
	}
	return json.Marshal(document)
}

// ViewProvider holds views that differ from project to project, and can change.
type ViewProvider interface {
	// Views lists a project's. Their Open is not used.
	Views(ctx context.Context, projectID uint64) ([]View, error)
	// OpenView gives one as it is now, with its rows.
	OpenView(ctx context.Context, p project.Project, name string) (View, source.Source, error)
}

// Provide adds a provider's views to every catalog. It must come before any use of the store.
func (s *Store) Provide(provider ViewProvider) { s.provider = provider }

// withProvided is the catalog with the project's provided views beside the fixed ones.
func (s *Store) withProvided(ctx context.Context, catalog *Catalog) (*Catalog, error) {
	if s.provider == nil {
		return catalog, nil
	}
	provided, err := s.provider.Views(ctx, catalog.projectID)
	if err != nil || len(provided) == 0 && len(catalog.views) == len(s.views) {
		return catalog, err
	}
	extended := *catalog
	extended.views = maps.Clone(catalog.views)
	maps.DeleteFunc(extended.views, func(name string, _ *Index) bool { return s.views[name].Open == nil })
	for _, view := range provided {
		if extended.views[view.Name] == nil {
			extended.views[view.Name] = view.index()
		}
	}
	return &extended, nil
}

func (s *Store) openView(ctx context.Context, p project.Project, name string) (View, source.Source, error) {
	view, fixed := s.views[name]
	if !fixed {
		return s.provider.OpenView(ctx, p, name)
	}
	rows, err := view.Open(ctx, p)
	return view, rows, err
}
