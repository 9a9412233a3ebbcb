package attach

import (
	"context"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// Uses implements source.Tunable.
func (s *Source) Uses(q *query.Query) (uses []source.Use) {
	t := s.table
	for _, of := range fieldsOf(q) {
		if _, _, inMap := t.mapEntry(of.Name); inMap {
			uses = append(uses, source.Use{Kind: source.ExtractedAttached, Table: t.attachment.Name, Field: of.Name})
		}
	}
	field, alone := rollup.SoleField(q, func(of query.Field) bool { return of.Name == t.attachment.Tenant })
	if !alone || !t.isColumn(field.Name) || slices.ContainsFunc(rollup.MetricsOf(q.Node), beyondRollups) {
		return uses
	}
	return append(uses, source.Use{Kind: source.RollableAttached, Table: t.attachment.Name, Field: field.Name})
}

func beyondRollups(metric query.Metric) bool {
	switch metric.Measure.(type) {
	case query.Count, query.Sum, query.Min, query.Max, query.Mean:
		return metric.Filter != nil
	default:
		return true
	}
}

// mapEntry splits the name of a field that is read from a map. A JSON column keeps its paths apart by itself.
func (t *table) mapEntry(name string) (container column, key string, inMap bool) {
	found, known := t.find(name)
	if typeName, arguments, _ := bare(found.column.declared); !known || typeName != "Map" {
		return column{}, "", false
	} else if keyType, _, _ := bare(arguments[0]); keyType != "String" {
		return column{}, "", false
	}
	key = strings.TrimPrefix(name, found.column.name+".")
	for _, suffix := range []string{asLong, asNumber, asText} {
		key = strings.TrimSuffix(key, suffix)
	}
	return found.column, key, true
}

// Advice is a change that a table's owner could make.
type Advice struct {
	// Table has its database's name before it.
	Table string
	// DDL adds Column. Both are empty for a rollup, which AddRollup measures and words.
	DDL    []string
	Column string
}

// Advise says what would speed up a use of an attached table, or gives nil if nothing would any more.
func (s *Store) Advise(ctx context.Context, p project.Project, use source.Use) (*Advice, error) {
	if !s.Has(ctx, p.ID, use.Table) {
		return nil, nil
	}
	src, err := s.open(ctx, p, use.Table)
	if err != nil {
		return nil, err
	}
	t := src.table
	if use.Kind == source.RollableAttached {
		field := t.fields[use.Field].Field.Field
		_, refusal := t.rollupKeys(src, use.Field)
		if helps := refusal == nil && !slices.ContainsFunc(t.projections, func(p *projection) bool { return p.HasKey(field) }); !helps {
			return nil, nil
		}
		return &Advice{Table: t.String()}, nil
	}

	container, key, inMap := t.mapEntry(use.Field)
	advice := &Advice{Table: t.String(), Column: container.name + "_" + key}
	if !inMap || t.isColumn(advice.Column) {
		return nil, nil
	}
	_, types, _ := bare(container.declared)
	entries, name := sqlast.Name(container.name), sqlast.Name(advice.Column)
	value, valueType := sqlast.Call("arrayElement", entries, sqlast.Text(key)), types[1]
	if typeName, _, _ := bare(valueType); typeName != "Array" {
		// The field is null where the key is absent, and so must the column be.
		value, valueType = sqlast.Call("if", sqlast.Call("mapContains", entries, sqlast.Text(key)), value, sqlast.Null), nullable(valueType)
	}
	for _, change := range []sqlast.Alter{sqlast.AddColumn("", name, valueType, value), sqlast.MaterializeColumn("", name)} {
		advice.DDL = append(advice.DDL, change.On(t.name()).Render().SQL)
	}
	return advice, nil
}

func nullable(declared string) string {
	if inner, wrapped := strings.CutPrefix(declared, "LowCardinality("); wrapped {
		return "LowCardinality(" + nullable(strings.TrimSuffix(inner, ")")) + ")"
	}
	if strings.HasPrefix(declared, "Nullable(") {
		return declared
	}
	return "Nullable(" + declared + ")"
}
