package index

import (
	"context"
	"encoding/json"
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

// index describes the view to those who list indexes.
func (v View) index() *Index {
	spec := &mapping.Spec{Property: mapping.Property{Properties: map[string]*mapping.Property{}}}
	for _, field := range v.Fields {
		spec.Properties[field.Name] = &mapping.Property{Type: string(field.Class)}
	}
	compiled, err := mapping.New(spec, nil)
	if err != nil {
		panic("BUG: " + err.Error())
	}
	return &Index{Name: v.Name, Mapping: compiled}
}

// source writes a row as JSON, from the values of Fields. It leaves out empty texts.
func (v View) source(values [][]query.Value) ([]byte, error) {
	document := map[string]any{}
	for i, field := range v.Fields {
		for _, value := range values[i] {
			switch {
			case field.Class == mapping.Date:
				document[field.Name] = datefmt.Default.Print(value.Int(), time.UTC)
			case field.Class == mapping.Boolean:
				document[field.Name] = value.Int() != 0
			case field.Class.Numeric():
				document[field.Name] = json.Number(value.String())
			case value.String() != "":
				document[field.Name] = value.String()
			}
		}
	}
	return json.Marshal(document)
}
