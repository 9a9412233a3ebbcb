package attach

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/index/read"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// asLong is the suffix of a UInt64 as the search protocol's long, which fails rather than wraps.
const asLong = ":long"

// Views implements read.ViewProvider. It reads no table, so the fields are those that each had when it was attached.
func (s *Store) Views(ctx context.Context, projectID uint64) ([]read.View, error) {
	attachments, err := s.registry.list(ctx, projectID)
	views := make([]read.View, len(attachments))
	for i, attachment := range attachments {
		var columns []column
		for _, name := range slices.Sorted(maps.Keys(attachment.Columns)) {
			columns = append(columns, column{name: name, declared: attachment.Columns[name]})
		}
		t := &table{attachment: attachment, zone: time.UTC}
		t.addFields(columns)
		views[i] = t.view()
	}
	return views, err
}

// OpenView implements read.ViewProvider.
func (s *Store) OpenView(ctx context.Context, p project.Project, name string) (read.View, source.Source, error) {
	src, err := s.open(ctx, p, name)
	if err != nil {
		return read.View{}, nil, err
	}
	return src.table.view(), src, nil
}

func (t *table) view() read.View {
	view := read.View{Name: t.attachment.Name, Fields: fields.Set{Families: []fields.Family{{Find: t.viewField}}}}
	for _, name := range t.listed {
		listed, _ := t.viewField(name)
		view.Fields.Listed = append(view.Fields.Listed, listed)
	}
	return view
}

func (t *table) viewField(name string) (fields.Field, bool) {
	if _, own := t.fields[name]; !own && name == "@timestamp" {
		return fields.Field{Name: name, Type: fields.Time, Field: query.Time}, true
	}
	if base, isKeyword := strings.CutSuffix(name, ".keyword"); isKeyword && t.isColumn(base) {
		if name = base; t.fields[base].Type != fields.String {
			name += asText
		}
	}
	found, ok := t.find(name)
	shown := found.Field
	if shown.Field.Unsigned {
		long, _ := t.find(name + asLong)
		digits, _ := t.find(name + asText)
		shown.Field, shown.Printed = long.Field.Field, digits.Field.Field
	}
	return shown, ok
}

// recast gives a field of the suffix's type, for each of another's values.
func recast(from field, suffix string) field {
	shape := query.Field{Kind: query.String, Multi: from.Field.Field.Multi, Nullable: from.Field.Field.Nullable}
	how := reading{meaning: fields.String, shape: shape, convert: apply("toString")}
	if suffix == asLong {
		how.meaning, how.shape.Kind = fields.Integer, query.Int
		how.convert = func(value sqlast.Expr) sqlast.Expr {
			message := "a value of " + from.Name + " is too large for a long; use " + from.Name + ".keyword"
			tooLarge := sqlast.Call("ifNull", sqlast.Op(value, sqlast.Greater, sqlast.Int(1<<63-1)), sqlast.Int(0))
			return sqlast.Op(sqlast.Call("toInt64", value), sqlast.Plus, sqlast.Call("throwIf", tooLarge, sqlast.Bind(clickhouse.String(message))))
		}
	}
	if ofOne := how.convert; shape.Multi {
		how.convert = func(values sqlast.Expr) sqlast.Expr { return each("arrayMap", ofOne, values) }
	}
	made := newField(from.Name+suffix, from.column, how, from.value)
	made.unchecked = from.value
	return made
}

// documentField spells what every document of an index has. A row has no id, so a hash of its content stands for one.
func (t *table) documentField(of query.Field) (field, bool) {
	spelled := field{Field: fields.Field{Name: of.Name, Field: of}}
	if of == read.Name {
		spelled.value = sqlast.Call("materialize", sqlast.Bind(clickhouse.String(t.attachment.Name)))
		return spelled, true
	}
	if of != read.ID && of != read.Doc {
		return field{}, false
	}
	var stored []query.Field
	for _, name := range t.listed {
		if !t.fields[name].column.alias {
			stored = append(stored, t.fields[name].Field.Field)
		}
	}
	if spelled.value = sqlast.Call("hex", t.hash(stored)); of == read.Doc {
		// A sort value must survive a client that reads numbers as floats.
		spelled.value = sqlast.Call("toInt64", sqlast.Call("bitShiftRight", t.hash(stored), sqlast.Int(11)))
	}
	return spelled, true
}
