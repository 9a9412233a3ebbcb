package attach

import (
	"context"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Views implements read.ViewProvider. It reads no table, so the fields are those that each had when it was attached.
func (s *Store) Views(ctx context.Context, projectID uint64) ([]read.View, error) {
	attachments, err := s.registry.list(ctx, projectID)
	views := make([]read.View, len(attachments))
	for i, attachment := range attachments {
		views[i] = viewOf(schema.Recall(attachment.Spec), attachment.Name)
	}
	return views, err
}

// OpenView implements read.ViewProvider.
func (s *Store) OpenView(ctx context.Context, p project.Project, name string) (read.View, source.Source, error) {
	src, err := s.open(ctx, p, name)
	if err != nil {
		return read.View{}, nil, err
	}
	return viewOf(src.table, name), src, nil
}

func viewOf(t *schema.Table, name string) read.View {
	find := func(name string) (fields.Field, bool) { return viewField(t, name) }
	view := read.View{Name: name, Fields: fields.Set{Families: []fields.Family{{Find: find}}}}
	for _, name := range t.Listed {
		listed, _ := find(name)
		view.Fields.Listed = append(view.Fields.Listed, listed)
	}
	return view
}

func viewField(t *schema.Table, name string) (fields.Field, bool) {
	if _, own := t.Fields[name]; !own && name == "@timestamp" {
		return fields.Field{Name: name, Type: fields.Time, Field: query.Time}, true
	}
	if base, isKeyword := strings.CutSuffix(name, ".keyword"); isKeyword && t.Fields[base].Column.Name == base && base != "" {
		if name = base; t.Fields[base].Type != fields.String {
			name += schema.AsText
		}
	}
	found, ok := t.Find(name)
	shown := found.Field
	if shown.Field.Unsigned {
		long, _ := t.Find(name + schema.AsLong)
		digits, _ := t.Find(name + schema.AsText)
		shown.Field, shown.Printed = long.Field.Field, digits.Field.Field
	}
	return shown, ok
}

// addDocumentFields spells what every document of an index has. A row has no id, so a hash of its content stands for one.
func addDocumentFields(t *schema.Table, indexName string) {
	var stored []query.Field
	for _, name := range t.Listed {
		if !t.Fields[name].Column.Alias {
			stored = append(stored, t.Fields[name].Field.Field)
		}
	}
	hash := t.Hash(stored)
	t.Compute(read.Name, sqlast.Call("materialize", sqlast.Bind(clickhouse.String(indexName))))
	t.Compute(read.ID, sqlast.Call("hex", hash))
	// A sort value must survive a client that reads numbers as floats.
	t.Compute(read.Doc, sqlast.Call("toInt64", sqlast.Call("bitShiftRight", hash, sqlast.Int(11))))
}
