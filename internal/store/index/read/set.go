package read

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
	"github.com/griddlehq/griddle/internal/store/index/text"
	"github.com/griddlehq/griddle/internal/store/project"
)

// maxTables bounds a statement, which has one scan for each.
const maxTables = 64

// indexSet is the rows of some indexes, as one catalog has them.
type indexSet struct {
	store   *Reader
	catalog *index.Catalog
	asOf    time.Time
	indexes []*index.Index
	// tables are those in which the indexes have rows.
	tables []*tableSet
}

// tableSet is the part of an indexSet that lies in one table.
type tableSet struct {
	name sqlast.Name
	// indexes have rows; so have the neighbours, which are all the table's.
	indexes, neighbours []*index.Index
	set                 *indexSet
}

var _ source.Source = (*indexSet)(nil)

func (s *Reader) newSet(catalog *index.Catalog, asOf time.Time, indexes []*index.Index) (*indexSet, error) {
	set := &indexSet{store: s, catalog: catalog, asOf: asOf, indexes: indexes}
	for _, idx := range indexes {
		if idx.Documents() == 0 {
			continue
		}
		at := slices.IndexFunc(set.tables, func(table *tableSet) bool { return table.name == idx.Table })
		if at < 0 {
			neighbours := slices.DeleteFunc(catalog.InTable(idx.Table), func(idx *index.Index) bool { return idx.Documents() == 0 })
			at, set.tables = len(set.tables), append(set.tables, &tableSet{name: idx.Table, neighbours: neighbours, set: set})
		}
		if at == maxTables {
			return nil, index.Refuse(index.Illegal, "", "one search can read at most %d families of indexes, whose names differ in more than their digits", maxTables)
		}
		set.tables[at].indexes = append(set.tables[at].indexes, idx)
	}
	return set, nil
}

func (s *indexSet) Project() uint64 { return s.catalog.ProjectID }

func (s *indexSet) AsOf() time.Time { return s.asOf }

func (s *indexSet) Identity() string {
	var identity strings.Builder
	for _, idx := range s.indexes {
		_, _ = fmt.Fprint(&identity, " ", idx.ID)
	}
	return "indexes" + identity.String()
}

func (s *indexSet) Definition(field query.Field) string {
	definition := fmt.Sprintf("%q", field.Name)
	// The ids in Identity settle the rest, but an alias can come to name another field.
	if found, _ := storedFields(field, s.indexes); len(found) > 0 {
		definition += fmt.Sprint(found)
	}
	return definition
}

func (*indexSet) Tiers() []source.Tier {
	return []source.Tier{source.Cache, source.Precompute, source.Rollup, source.Raw}
}

func (s *indexSet) Precomputes(q *query.Query) (bool, source.Reason) { return source.ManyRows(s, q) }

// Extent leaves out the documents without a time, or the range "all" would begin in 1900.
func (s *indexSet) Extent() calendar.Window { return extentOf(s.indexes, index.FirstTime) }

func extentOf(indexes []*index.Index, from int64) (extent calendar.Window) {
	for _, idx := range indexes {
		extent = extent.Span(idx.Cells().Between(from/1000, math.MaxInt64).Extent())
	}
	return extent
}

func (s *indexSet) Rows(window calendar.Window) (rows uint64) {
	for _, idx := range s.indexes {
		rows += idx.Cells().Touching(window).Rows()
	}
	return rows
}

func (s *indexSet) Fingerprint(*query.Query) func(calendar.Window) uint64 {
	return func(window calendar.Window) (fingerprint uint64) {
		for _, idx := range s.indexes {
			fingerprint = idx.Cells().Touching(window).Fingerprint(fingerprint)
		}
		return fingerprint
	}
}

// Since never finds a read overtaken, as rows leave the disk only once their readers are done.
func (s *indexSet) Since(ctx context.Context) (source.Changes, error) {
	inserted := s.insertedHours()
	// After a write that failed there is no catalog, and anything may have changed.
	present, err := s.Opener()(ctx)
	return func(q *query.Query, window calendar.Window) bool {
		return err != nil || slices.ContainsFunc(inserted, func(hours calendar.Window) bool { return !hours.Intersect(window).Empty() }) ||
			source.Differences(s, present)(q, window)
	}, nil
}

// insertedHours are those of the inserts into the set's tables that began after its catalog.
func (s *indexSet) insertedHours() (hours []calendar.Window) {
	for _, table := range s.tables {
		hours = append(hours, s.catalog.Inserted(table.name)...)
	}
	return calendar.Coalesce(hours)
}

func (s *indexSet) Opener() source.Opener {
	store, projectID, names := s.store, s.Project(), make([]string, len(s.indexes))
	for i, idx := range s.indexes {
		names[i] = idx.Name
	}
	return func(context.Context) (source.Source, error) {
		asOf := time.Now()
		catalog := store.indexes.Present(projectID)
		if catalog == nil {
			return nil, project.ErrNotFound
		}
		var indexes []*index.Index
		for _, name := range names {
			if idx := catalog.Named(name); idx != nil {
				indexes = append(indexes, idx)
			}
		}
		return store.newSet(catalog, asOf, indexes)
	}
}

func (s *indexSet) Plan(ctx context.Context, request source.Request) (source.Plan, error) {
	var touched []*tableSet
	for _, table := range s.tables {
		if table = table.touchedBy(request.Windows); len(table.indexes) > 0 {
			touched = append(touched, table)
		}
	}
	if request.Tier == source.Rollup {
		return planRollups(ctx, touched, request)
	}
	plan := source.Plan{Tier: source.Raw, Segments: source.Segments(source.Raw, request.Windows)}
	for _, table := range touched {
		pin := s.catalog.Visible(table.indexes)
		// The pin costs a column. If an insert does begin, the scan is repeated with it.
		if !request.Pinned && !request.Edges && s.catalog.Idle(table.name) && len(s.insertedHours()) == 0 {
			pin, plan.Unpinned = nil, []calendar.Window{calendar.Always}
		}
		plan.Scans = append(plan.Scans, table.scan(request, pin))
	}
	if len(touched) == 0 {
		plan.Scans = []pancake.Scan{noRows}
	}
	return plan, nil
}

var noRows = pancake.Scan{
	From:  sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Int(0), "nothing")}},
	Where: sqlast.Bool(false),
	Row: func(field query.Field) sqlast.Expr {
		if field.Multi || field.Nullable {
			return sqlast.Call("materialize", fieldExpr(field, nil))
		}
		return sqlast.Call("materialize", sqlast.Call("defaultValueOfTypeName", sqlast.TypeName(field.Kind.Type())))
	},
}

// touchedBy leaves out the indexes that have no rows in the windows.
func (t *tableSet) touchedBy(windows []calendar.Window) *tableSet {
	touched := *t
	touched.indexes = slices.DeleteFunc(slices.Clone(t.indexes), func(idx *index.Index) bool {
		return !slices.ContainsFunc(windows, func(window calendar.Window) bool { return len(idx.Cells().Touching(window)) > 0 })
	})
	return &touched
}

func (t *tableSet) scan(request source.Request, pin sqlast.Expr) pancake.Scan {
	windows, filter := request.Windows, request.Query.Filter
	extent := extentOf(t.indexes, index.NoTime)
	spans := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		// A bound that cuts off no row would only cost the reading of its column.
		var from, to sqlast.Expr
		if window.From.After(extent.From) {
			from = sqlast.Op(index.TimeColumn, sqlast.GreaterOrEqual, index.Instant(window.From.UnixMilli()))
		}
		if window.To.Before(extent.To) {
			to = sqlast.Op(index.TimeColumn, sqlast.Less, index.Instant(window.To.UnixMilli()))
		}
		spans[i] = sqlast.And(from, to)
	}
	return pancake.Scan{
		From:  t.name,
		Where: sqlast.And(t.set.catalog.Only(t.name, t.indexes), sqlast.Or(spans...), pin, query.Condition(filter, t.row)),
		Row:   t.row,
	}
}

// Fields that only this package asks for.
var (
	indexIDField = query.Field{Name: viewMark + "index", Kind: query.Int}
	idHashField  = query.Field{Name: viewMark + "id_hash", Kind: query.Hash}
)

func (t *tableSet) row(field query.Field) sqlast.Expr {
	switch field {
	case query.Time:
		return timeOfRow
	case ID:
		return idOfRow
	case Name:
		ids, names := make([]uint64, len(t.indexes)), make([]string, len(t.indexes))
		for i, idx := range t.indexes {
			ids[i], names[i] = idx.ID, idx.Name
		}
		return sqlast.Call("transform", index.IndexIDColumn, sqlast.Bind(clickhouse.Uints(ids)), sqlast.Bind(clickhouse.Strings(names)), sqlast.Bind(clickhouse.String("")))
	case Doc:
		return sqlast.Call("toInt64", index.SeqColumn)
	case indexIDField:
		return sqlast.Call("toInt64", index.IndexIDColumn)
	case idHashField:
		return sqlast.Name("id_hash")
	}
	found, view := storedFields(field, t.indexes)
	switch {
	case view == termsView:
		return text.TermsOf(textExpr(found))
	case len(found) > 0 && found[0].class == mapping.Text, len(found) == 0 && !field.Multi && !field.Nullable:
		return textExpr(found)
	default:
		return fieldExpr(field, found)
	}
}
