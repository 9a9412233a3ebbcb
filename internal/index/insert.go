package index

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/ingest"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// The sort key holds the instants from firstTime to lastTime. Rows without a time have the hour before to themselves.
var (
	noTime    = calendar.Always.From.UnixMilli()
	firstTime = noTime + hourMillis
	lastTime  = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
)

// insertMark is an insert that has begun. A reader of a rollup, which cannot
// leave out newer rows, follows the chain to learn which hours may have some.
type insertMark struct {
	table sqlast.Name
	hours []calendar.Window
	next  atomic.Pointer[insertMark]
}

func (c *tableCommit) insert(ctx context.Context, writes []*write) error {
	byIndex := map[string][]*write{}
	for _, w := range writes {
		byIndex[w.index.Name] = append(byIndex[w.index.Name], w)
	}
	for name, own := range byIndex {
		c.observe(c.indexes[name], own)
	}
	inserts, _ := ingest.Inserts(writes, func(w *write) partition { return partition{w.index.ID, w.period} })
	batches := make([]clickhouse.Batch, len(inserts))
	for i, rows := range inserts {
		fields := gather(rows)
		if err := c.addColumns(ctx, c.table, fields.lackedBy(c.tables[c.table])); err != nil {
			return err
		}
		batches[i] = clickhouse.Batch{Table: string(c.table), Tag: "index.write", Columns: append(ownColumns(rows), fields.columns()...)}
	}
	c.stamp(c.table)
	if err := c.save(ctx); err != nil {
		return err
	}
	c.markInsert(writes)
	for _, batch := range batches {
		if err := c.store.db.Insert(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (c *tableCommit) markInsert(writes []*write) {
	mark, seen := &insertMark{table: c.table}, map[int64]bool{}
	for _, w := range writes {
		if hour := hourOf(w.time); !seen[hour] {
			seen[hour] = true
			mark.hours = append(mark.hours, calendar.Window{From: time.UnixMilli(hour), To: time.UnixMilli(hour + hourMillis)})
		}
	}
	c.lastInsert.next.Store(mark)
	c.lastInsert = mark
}

// observe brings an index's shapes and time field up to date with its new rows, and gives each its time.
func (e *edit) observe(index *Index, writes []*write) {
	next := *index
	next.Shapes = shapesWith(index, writes)
	if next.TimeField == "" {
		next.TimeField = next.chooseTimeField()
	}
	timeField := next.Mapping.Field(next.TimeField)
	for _, w := range writes {
		w.time = noTime
		if at := slices.IndexFunc(w.document.Values, func(value mapping.Value) bool { return timeField != nil && value.Field == timeField.Number }); at >= 0 {
			given := w.document.Values[at].Int
			w.time = max(firstTime, min(given, lastTime))
			next.Outliers = next.Outliers || w.time != given
		}
		if next.Retention > 0 {
			w.period = periodOf(w.time)
		}
	}
	if !slices.Equal(next.Shapes, index.Shapes) || next.TimeField != index.TimeField || next.Outliers != index.Outliers {
		index = e.update(index.Name, func(index *Index) { *index = next })
	}
	for _, w := range writes {
		w.index = index
	}
}

func shapesWith(index *Index, writes []*write) []Shape {
	shapes := make([]Shape, len(index.Mapping.Fields))
	copy(shapes, index.Shapes)
	rowsWith, lastRow := make([]int, len(shapes)), make([]*write, len(shapes))
	hadValues := slices.Clone(shapes)
	for _, w := range writes {
		for _, value := range w.document.Values {
			if lastRow[value.Field] == w {
				shapes[value.Field] |= arrays
			} else {
				lastRow[value.Field] = w
				rowsWith[value.Field]++
			}
		}
	}
	for number, rows := range rowsWith {
		if rows > 0 && shapes[number]&arrays == 0 {
			shapes[number] |= scalars
		}
		if shapes[number] != 0 && (rows < len(writes) || hadValues[number] == 0 && index.Documents() > 0) {
			shapes[number] |= gaps
		}
	}
	return shapes
}

func (i *Index) chooseTimeField() string {
	usual := []*mapping.Field{i.Mapping.Field(streamTimeField), i.Mapping.Field("timestamp"), i.Mapping.Field("time")}
	for position, field := range append(usual, i.Mapping.Fields...) {
		if field != nil && field.Class == mapping.Date && (position < len(usual) || i.shape(field) != gaps) {
			return field.Path
		}
	}
	return ""
}

// ownColumns are those that every table has. One that would hold only its default is left out.
func ownColumns(rows []*write) []clickhouse.Column {
	columns := []clickhouse.Column{
		clickhouse.ColumnOfPointers("index_id", "UInt64", rows, func(w *write) uint64 { return w.index.ID }),
		clickhouse.ColumnOfPointers("period", "UInt32", rows, func(w *write) uint32 { return w.period }),
		clickhouse.ColumnOfPointers("time", "DateTime64(3, 'UTC')", rows, func(w *write) time.Time { return time.UnixMilli(w.time) }),
		clickhouse.ColumnOfPointers("hour", "DateTime('UTC')", rows, func(w *write) time.Time {
			return time.Unix(max(0, min(w.time/hourMillis, math.MaxUint32/3600))*3600, 0)
		}),
		clickhouse.ColumnOfPointers("seq", "UInt64", rows, func(w *write) uint64 { return w.outcome.Seq }),
		clickhouse.ColumnOfPointers("shape", "String", rows, func(w *write) string { return w.document.Shape }),
		clickhouse.ColumnOfPointers("literals", "String", rows, func(w *write) string { return w.document.Literals }),
	}
	if !slices.ContainsFunc(rows, func(w *write) bool { return w.ID != "" }) {
		return columns
	}
	return append(columns,
		clickhouse.ColumnOfPointers("id", "String", rows, func(w *write) string { return w.ID }),
		clickhouse.ColumnOfPointers("id_hash", "UInt64", rows, func(w *write) uint64 { return hashID(w.ID) }),
		clickhouse.ColumnOfPointers("version", "UInt32", rows, func(w *write) uint32 { return w.outcome.Version }),
		clickhouse.ColumnOfPointers("replaces", "UInt64", rows, func(w *write) uint64 { return w.replaces }))
}

func hashID(id string) uint64 {
	if id == "" {
		return 0
	}
	return xxh3.HashString(id)
}
