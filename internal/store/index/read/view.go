package read

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/datefmt"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
	"github.com/griddlehq/griddle/internal/store/project"
)

// View shows another of a project's sources as an index that cannot be written.
type View struct {
	Name string
	// The listed Fields are what the mapping has, and a document's source.
	Fields fields.Set
	// Open gives the rows under the zero grain. They also have ID, Name and Doc.
	Open func(context.Context, project.Project) (source.Source, error)
}

var viewClasses = map[fields.Type]mapping.Class{
	fields.String: mapping.Keyword, fields.Integer: mapping.Long, fields.Float: mapping.Double,
	fields.Boolean: mapping.Boolean, fields.Time: mapping.Date,
}

func (v View) field(name string) (FieldInfo, bool) {
	field, err := v.Fields.Find(name)
	class := viewClasses[field.Type]
	info := FieldInfo{Name: name, Type: string(class), Class: class, Field: field.Field}
	if class == mapping.Date {
		info.Format = datefmt.Default
	}
	return info, err == nil
}

// describe shows the view to those who list indexes. It leaves out a field whose name no mapping can hold.
func (v View) describe() *index.Index {
	compiled, err := mappingOf(v.Fields.Listed)
	if err != nil {
		var held []fields.Field
		for _, field := range v.Fields.Listed {
			if _, err := mappingOf(append(held, field)); err == nil {
				held = append(held, field)
			}
		}
		compiled, _ = mappingOf(held)
	}
	return &index.Index{Name: v.Name, Mapping: compiled}
}

func mappingOf(listed []fields.Field) (*mapping.Mapping, error) {
	spec := &mapping.Spec{Property: mapping.Property{Properties: map[string]*mapping.Property{}}}
	for _, field := range listed {
		spec.Properties[field.Name] = &mapping.Property{Type: string(viewClasses[field.Type])}
	}
	return mapping.New(spec, nil)
}

// source writes a row as JSON, from the values of the listed fields. It leaves out empty texts.
func (v View) source(values [][]query.Value) ([]byte, error) {
	document := map[string]any{}
	for i, field := range v.Fields.Listed {
		var printed []any
		for _, value := range values[i] {
			switch {
			case field.Type == fields.Time:
				printed = append(printed, datefmt.Default.Print(value.Int(), time.UTC))
			case field.Type == fields.Boolean:
				printed = append(printed, value.Int() != 0)
			case field.Type != fields.String:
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
func (s *Reader) Provide(provider ViewProvider) { s.provider = provider }

// viewsOf gives the project's provided views beside the fixed ones.
func (s *Reader) viewsOf(ctx context.Context, projectID uint64) (map[string]*index.Index, error) {
	if s.provider == nil {
		return s.viewIndexes, nil
	}
	provided, err := s.provider.Views(ctx, projectID)
	all := maps.Clone(s.viewIndexes)
	for _, view := range provided {
		if all[view.Name] == nil {
			all[view.Name] = view.describe()
		}
	}
	return all, err
}

func (s *Reader) openView(ctx context.Context, p project.Project, name string) (View, source.Source, error) {
	view, fixed := s.views[name]
	if !fixed {
		return s.provider.OpenView(ctx, p, name)
	}
	rows, err := view.Open(ctx, p)
	return view, rows, err
}
