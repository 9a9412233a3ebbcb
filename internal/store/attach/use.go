package attach

import (
	"context"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/projection"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Uses implements source.Tunable.
func (s *Source) Uses(q *query.Query) (uses []source.Use) {
	t := s.table
	for _, of := range schema.FieldsOf(q) {
		if _, _, inMap := t.MapEntry(of.Name); inMap {
			uses = append(uses, source.Use{Kind: source.ExtractedAttached, Table: s.attachment.Name, Field: of.Name})
		}
	}
	field, alone := rollup.SoleField(q, func(of query.Field) bool { return of.Name == t.Spec.Tenant })
	if !alone || !t.IsColumn(field.Name) || slices.ContainsFunc(rollup.MetricsOf(q.Node), beyondRollups) {
		return uses
	}
	return append(uses, source.Use{Kind: source.RollableAttached, Table: s.attachment.Name, Field: field.Name})
}

func beyondRollups(metric query.Metric) bool {
	switch metric.Measure.(type) {
	case query.Count, query.Sum, query.Min, query.Max, query.Mean:
		return metric.Filter != nil
	default:
		return true
	}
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
		field := t.Fields[use.Field].Field.Field
		_, refusal := projection.Keys(t, use.Field)
		if helps := refusal == nil && !slices.ContainsFunc(src.projections, func(p *projection.Projection) bool { return p.HasKey(field) }); !helps {
			return nil, nil
		}
		return &Advice{Table: t.String()}, nil
	}

	container, key, inMap := t.MapEntry(use.Field)
	advice := &Advice{Table: t.String(), Column: container.Name + "_" + key}
	if !inMap || t.IsColumn(advice.Column) || t.IsDistributed() {
		return nil, nil
	}
	_, types, _ := schema.Bare(container.Type)
	entries, name := sqlast.Name(container.Name), sqlast.Name(advice.Column)
	value, valueType := sqlast.Call("arrayElement", entries, sqlast.Text(key)), types[1]
	if typeName, _, _ := schema.Bare(valueType); typeName != "Array" {
		// The field is null where the key is absent, and so must the column be.
		value, valueType = sqlast.Call("if", sqlast.Call("mapContains", entries, sqlast.Text(key)), value, sqlast.Null), nullable(valueType)
	}
	for _, change := range []sqlast.Alter{sqlast.AddColumn("", name, valueType, value), sqlast.MaterializeColumn("", name)} {
		advice.DDL = append(advice.DDL, change.On(t.Name()).Render().SQL)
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
