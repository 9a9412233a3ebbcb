package index

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/index/text"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/source"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// maxTables bounds a statement, which has one scan for each.
const maxTables = 64

// indexSet is the rows of some indexes, as one catalog has them.
type indexSet struct {
	store   *Store
	catalog *Catalog
	asOf    time.Time
	indexes []*Index
	// tables are those in which the indexes have rows.
	tables []*tableSet
}

// tableSet is the part of an indexSet that lies in one table.
type tableSet struct {
	name sqlast.Name
	// indexes have rows; so have the neighbours, which are all the table's.
	indexes, neighbours []*Index
	set                 *indexSet
}

var _ source.Source = (*indexSet)(nil)

func (s *Store) newSet(catalog *Catalog, asOf time.Time, indexes []*Index) (*indexSet, error) {
	set := &indexSet{store: s, catalog: catalog, asOf: asOf, indexes: indexes}
	for _, index := range indexes {
		if index.Documents() == 0 {
			continue
		}
		at := slices.IndexFunc(set.tables, func(table *tableSet) bool { return table.name == index.Table })
		if at < 0 {
			neighbours := slices.DeleteFunc(catalog.inTable(index.Table), func(index *Index) bool { return index.Documents() == 0 })
			at, set.tables = len(set.tables), append(set.tables, &tableSet{name: index.Table, neighbours: neighbours, set: set})
		}
		if at == maxTables {
			return nil, refuse(Illegal, "", "one search can read at most %d families of indexes, whose names differ in more than their digits", maxTables)
		}
		set.tables[at].indexes = append(set.tables[at].indexes, index)
	}
	return set, nil
}

func (s *indexSet) Project() uint64 { return s.catalog.projectID }

func (s *indexSet) AsOf() time.Time { return s.asOf }

func (s *indexSet) Identity() string {
	var identity strings.Builder
	for _, index := range s.indexes {
		_, _ = fmt.Fprint(&identity, " ", index.ID)
	}
	return "indexes" + identity.String()
}

func (s *indexSet) Definition(field query.Field) string {
	definition := fmt.Sprintf("%q", field.Name)
	// The ids in Identity settle the rest, but an alias can come to name another field.
	if found, _ := holdings(field, s.indexes); len(found) > 0 {
		definition += fmt.Sprint(found)
	}
	return definition
}

func (*indexSet) Tiers() []source.Tier {
	return []source.Tier{source.Cache, source.Precompute, source.Rollup, source.Raw}
}

func (s *indexSet) Precomputes(q *query.Query) (bool, source.Reason) { return source.ManyRows(s, q) }

// Extent leaves out the documents without a time, or the range "all" would begin in 1900.
func (s *indexSet) Extent() calendar.Window { return extentOf(s.indexes, firstTime) }

func extentOf(indexes []*Index, from int64) (extent calendar.Window) {
	for _, index := range indexes {
		extent = extent.Span(index.cells.extent(from))
	}
	return extent
}

func (s *indexSet) Rows(window calendar.Window) uint64 { return s.tally(window).rows }

func (s *indexSet) tally(window calendar.Window) (sum tally) {
	for _, index := range s.indexes {
		sum = sum.plus(index.cells.within(window))
	}
	return sum
}

func (s *indexSet) Fingerprint(*query.Query) func(calendar.Window) uint64 {
	return func(window calendar.Window) uint64 {
		sum := s.tally(window)
		return xxh3.Hash(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, sum.rows), sum.seqSum))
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
	for mark := s.catalog.lastInsert.next.Load(); mark != nil; mark = mark.next.Load() {
		if slices.ContainsFunc(s.tables, func(table *tableSet) bool { return table.name == mark.table }) {
			hours = append(hours, mark.hours...)
		}
	}
	return calendar.Coalesce(hours)
}

func (s *indexSet) Opener() source.Opener {
	store, projectID, names := s.store, s.Project(), make([]string, len(s.indexes))
	for i, index := range s.indexes {
		names[i] = index.Name
	}
	return func(context.Context) (source.Source, error) {
		asOf := time.Now()
		catalog := store.holder(projectID).present()
		if catalog == nil {
			return nil, project.ErrNotFound
		}
		var indexes []*Index
		for _, name := range names {
			if index := catalog.indexes[name]; index != nil {
				indexes = append(indexes, index)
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
		pin := s.catalog.pin(table.indexes)
		if !request.Pinned && !request.Edges && table.atRest() && len(s.insertedHours()) == 0 {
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
			return sqlast.Call("materialize", spell(field, nil))
		}
		return sqlast.Call("materialize", sqlast.Call("defaultValueOfTypeName", sqlast.TypeName(field.Kind.Type())))
	},
}

// touchedBy leaves out the indexes that have no rows in the windows.
func (t *tableSet) touchedBy(windows []calendar.Window) *tableSet {
	touched := *t
	touched.indexes = slices.DeleteFunc(slices.Clone(t.indexes), func(index *Index) bool {
		return !slices.ContainsFunc(windows, func(window calendar.Window) bool { return index.cells.within(window).rows > 0 })
	})
	return &touched
}

// restAfter is how long a table must have had no write for a scan to count on there being none while it runs.
const restAfter = time.Minute

// atRest tables are scanned without the pin, which costs a column. If an insert does begin, the scan is repeated with it.
// Another server's insert would go unnoticed.
func (t *tableSet) atRest() bool {
	return t.set.store.db.Exclusive() && !slices.ContainsFunc(t.set.catalog.inTable(t.name), func(index *Index) bool {
		return index.leaving != nil || time.Since(index.written) < restAfter
	})
}

func (t *tableSet) scan(request source.Request, pin sqlast.Expr) pancake.Scan {
	windows, filter := request.Windows, request.Query.Filter
	extent := extentOf(t.indexes, noTime)
	spans := make([]sqlast.Expr, len(windows))
	for i, window := range windows {
		// A bound that cuts off no row would only cost the reading of its column.
		var from, to sqlast.Expr
		if window.From.After(extent.From) {
			from = sqlast.Op(timeColumn, sqlast.GreaterOrEqual, instant(window.From.UnixMilli()))
		}
		if window.To.Before(extent.To) {
			to = sqlast.Op(timeColumn, sqlast.Less, instant(window.To.UnixMilli()))
		}
		spans[i] = sqlast.And(from, to)
	}
	return pancake.Scan{
		From:  t.name,
		Where: sqlast.And(t.ownRows(), sqlast.Or(spans...), pin, query.Condition(filter, t.row)),
		Row:   t.row,
	}
}

// ownRows leaves out the rows of the table's other indexes. Without any it is nil,
// which saves reading a column: the pin hides an index that is newer than the catalog.
func (t *tableSet) ownRows() sqlast.Expr {
	if catalog := t.set.catalog; !catalog.hasOrphans && len(catalog.inTable(t.name)) == len(t.indexes) {
		return nil
	}
	return ofIndexes(t.indexes)
}

// instant binds a time as a number. A mutation cannot read back a bound DateTime64 from before 1970.
func instant(millis int64) sqlast.Expr {
	return sqlast.Call("fromUnixTimestamp64Milli", sqlast.Bind(clickhouse.Int(millis)), sqlast.TypeName("UTC"))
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
		for i, index := range t.indexes {
			ids[i], names[i] = index.ID, index.Name
		}
		return sqlast.Call("transform", indexIDColumn, sqlast.Bind(clickhouse.Uints(ids)), sqlast.Bind(clickhouse.Strings(names)), sqlast.Bind(clickhouse.String("")))
	case Doc:
		return sqlast.Call("toInt64", seqColumn)
	case indexIDField:
		return sqlast.Call("toInt64", indexIDColumn)
	case idHashField:
		return sqlast.Name("id_hash")
	}
	found, view := holdings(field, t.indexes)
	switch {
	case view == termsView:
		return text.TermsOf(spellText(found))
	case len(found) > 0 && found[0].class == mapping.Text, len(found) == 0 && !field.Multi && !field.Nullable:
		return spellText(found)
	default:
		return spell(field, found)
	}
}
