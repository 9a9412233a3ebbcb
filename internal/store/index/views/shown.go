package views

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index/read"
)

// shown is one grain of another source, as plain rows. Filters apply to the rows
// as they are shown, whatever that source would take them to mean.
type shown struct {
	source.Source
	name  string
	grain query.Grain
	// tier is the one of the source's that scans.
	tier source.Tier
	// id and doc spell read.ID and read.Doc.
	id, doc sqlast.Expr
	// text gives the source's own field for a keyword.
	text func(name string) query.Field
}

// keyword is how a source's text is shown. Where that is "", a document lacks the field, as its _source says.
func keyword(name string) query.Field { return query.Field{Name: name, Nullable: true} }

// inner is the source's field behind one that is shown.
func (s shown) inner(field query.Field) query.Field {
	if field == keyword(field.Name) {
		return s.text(field.Name)
	}
	return field
}

func (s shown) Identity() string { return "index " + s.name + " of " + s.Source.Identity() }

func (shown) Tiers() []source.Tier { return []source.Tier{source.Cache, source.Precompute, source.Raw} }

func (s shown) Precomputes(q *query.Query) (bool, source.Reason) { return source.ManyRows(s, q) }

func (s shown) Definition(field query.Field) string {
	if s.own(field) != nil {
		return field.Name
	}
	return s.Source.Definition(s.inner(field))
}

func (s shown) Opener() source.Opener {
	open := s.Source.Opener()
	s.Source = nil
	return func(ctx context.Context) (_ source.Source, err error) {
		present := s
		present.Source, err = open(ctx)
		return present, err
	}
}

func (s shown) Since(ctx context.Context) (source.Changes, error) {
	changed, err := s.Source.Since(ctx)
	return func(q *query.Query, window calendar.Window) bool { return changed(s.needs(q), window) }, err
}

func (s shown) Fingerprint(q *query.Query) func(calendar.Window) uint64 {
	return s.Source.Fingerprint(s.needs(q))
}

// Uses leaves out the source's rollups, which these rows are never read from.
func (s shown) Uses(q *query.Query) []source.Use {
	return slices.DeleteFunc(source.UsesOf(s.Source, s.needs(q)), func(use source.Use) bool { return use.Kind == source.Rollable })
}

func (s shown) own(field query.Field) sqlast.Expr {
	switch field {
	case read.ID:
		return s.id
	case read.Doc:
		return sqlast.Call("toInt64", s.doc)
	case read.Name:
		return sqlast.Call("materialize", sqlast.Bind(clickhouse.String(s.name)))
	default:
		return nil
	}
}

// needs is a query without a filter that reads the same fields of the grain.
func (s shown) needs(q *query.Query) *query.Query {
	needed := &query.Query{Window: q.Window}
	needed.Metrics = []query.Metric{{Measure: query.Count{}, Grain: s.grain}}
	for _, field := range slices.Concat(q.Fields(""), query.FieldsOf(q.Filter)) {
		if s.own(field) == nil {
			needed.Metrics = append(needed.Metrics, query.Metric{Measure: query.Max{Field: s.inner(field)}, Grain: s.grain})
		}
	}
	return needed
}

func (s shown) Plan(ctx context.Context, request source.Request) (source.Plan, error) {
	filter := request.Query.Filter
	request.Query, request.Tier = s.needs(request.Query), s.tier
	inner, err := s.Source.Plan(ctx, request)
	plan := source.Plan{Tier: source.Raw, Segments: source.Segments(source.Raw, request.Windows), Unpinned: inner.Unpinned}
	for _, scan := range inner.Scans {
		row := func(field query.Field) sqlast.Expr {
			if own := s.own(field); own != nil {
				return own
			}
			if field == keyword(field.Name) {
				return sqlast.Call("nullIf", sqlast.Cast(scan.Row(s.inner(field)), "String"), sqlast.Bind(clickhouse.String("")))
			}
			return scan.Row(field)
		}
		plan.Scans = append(plan.Scans, pancake.Scan{From: scan.From, Where: sqlast.And(scan.Where, query.Condition(filter, row)), Row: row})
	}
	return plan, err
}
