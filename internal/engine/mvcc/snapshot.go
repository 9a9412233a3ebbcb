package mvcc

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Snapshot is one state of a project's rows in a table.
type Snapshot struct {
	*Contents
	// AsOf is an instant before which every row that the snapshot holds arrived, and no other.
	AsOf time.Time
}

// Contents is what snapshots share until the rows change. It never changes itself.
type Contents struct {
	// Streams has the cells of each value of the table's Stream column, or of "" without one.
	Streams map[string]Cells
	// LastArrival is no earlier than any of the rows, and earlier than any that comes after them.
	LastArrival uint64
	// LastRemoval is the id of the latest removal that is in effect.
	LastRemoval uint64
	// Generation stays the same for as long as rows come only through this process's commits.
	Generation uint64
	// Failovers is clickhouse.Stats.Failovers as of the reading. The last commit may have been on that replica alone.
	Failovers uint64

	table     *Table
	projectID uint64
	// hidden are the removals whose rows may still be on disk. The cells leave those rows out.
	hidden []Removal
}

// Visible is the condition that one of the project's rows belongs to the snapshot.
func (c *Contents) Visible() sqlast.Expr { return sqlast.And(arrivedBy(c.LastArrival), c.Kept()) }

// Kept is the condition that a row has not been removed. It is true unless a removal is under way.
func (c *Contents) Kept() sqlast.Expr {
	removed := make([]sqlast.Expr, len(c.hidden))
	for i, removal := range c.hidden {
		removed[i] = c.table.removes(c.projectID, removal, removal.boundValues())
	}
	return sqlast.Not(sqlast.Or(removed...))
}

// VisibleIn puts Visible in the place of $visible in a statement that is written as text.
func (c *Contents) VisibleIn(statement clickhouse.Statement) clickhouse.Statement {
	condition := sqlast.RenderExpr(c.Visible())
	maps.Copy(condition.Params, statement.Params)
	statement.SQL, statement.Params = strings.ReplaceAll(statement.SQL, "$visible", condition.SQL), condition.Params
	return statement
}

// Unsettled lists the hours of the window in which the streams have a row that
// arrived after lastArrival, or that is being removed. A projection cannot apply
// Visible, so it shows the rows up to lastArrival only in the other hours.
func (c *Contents) Unsettled(lastArrival uint64, streams []string, window calendar.Window) []calendar.Window {
	var hours []calendar.Window
	for _, stream := range streams {
		if c.LastArrival > lastArrival {
			hours = append(hours, c.Streams[stream].Touching(window).After(lastArrival).Windows()...)
		}
	}
	for _, hour := range hoursOfAll(c.hidden) {
		hours = append(hours, hourAt(hour).Intersect(window.TouchedHours()))
	}
	return calendar.Coalesce(hours)
}

// Names lists the streams in order.
func (c *Contents) Names() []string { return slices.Sorted(maps.Keys(c.Streams)) }

// Extent holds the rows of all the streams.
func (c *Contents) Extent() (extent calendar.Window) {
	for _, cells := range c.Streams {
		extent = extent.Span(cells.Extent())
	}
	return extent
}

func (c *Contents) size() (cells int) {
	for _, stream := range c.Streams {
		cells += len(stream)
	}
	return cells
}

// plus is the contents with more rows, up to an arrival.
func (c *Contents) plus(added Tally, lastArrival uint64) *Contents {
	next := *c
	next.Streams, next.LastArrival = maps.Clone(c.Streams), max(c.LastArrival, lastArrival)
	for stream, cells := range added.Streams() {
		// The name may share the memory of a whole request.
		next.Streams[strings.Clone(stream)] = c.Streams[stream].Plus(cells)
	}
	return &next
}

// without is the contents once some removals have left the disk.
func (c *Contents) without(ids ...uint64) *Contents {
	next := *c
	next.hidden = slices.DeleteFunc(slices.Clone(c.hidden), func(removal Removal) bool { return slices.Contains(ids, removal.id) })
	return &next
}
