package parts

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// Sum is a UInt64 that each row has, to be added up by part and hour.
type Sum struct {
	key   string
	value sqlast.Expr
}

// rowCount is the sum that every part has. It reads the time alone: a row's number is a hash of its part's key.
var rowCount = Sum{}

// SumOf is the sum of an expression.
func SumOf(value sqlast.Expr) Sum { return Sum{sqlast.Identity(value), value} }

// Content is the sum that changes with anything that a query reads of a row.
func Content(t *schema.Table, q *query.Query) Sum {
	if t.Merging {
		return rowCount
	}
	return SumOf(t.Hash(schema.FieldsOf(q)))
}

// Snapshot is a table's parts at one instant, with their rows counted by hour. One that is Opaque knows no rows.
type Snapshot struct {
	listing
	// Extent holds all the rows. It is worked out once.
	Extent    func() calendar.Window
	tracker   *Tracker
	table     *schema.Table
	serverRun string
}

// Need is the sums that a snapshot should have for a window.
type Need struct {
	Sums   []Sum
	Window calendar.Window
	// Patient lets the scan be of any size.
	Patient bool
	awaited bool
}

// With scans for what is needed. It gives the same snapshot, or a later one if parts were merged away meanwhile.
func (s *Snapshot) With(ctx context.Context, need Need) (_ *Snapshot, met bool, err error) {
	seen := map[string]bool{rowCount.key: true}
	need.Sums = slices.DeleteFunc(slices.Clone(need.Sums), func(sum Sum) (again bool) {
		again, seen[sum.key] = seen[sum.key], true
		return again
	})
	s.tracker.want(need.Sums)
	return s.tracker.complete(ctx, s.table, s, need)
}

// Total adds up the rows and a sum over the hours that a window touches. known is false if a part there lacks the sum.
func (s *Snapshot) Total(of Sum, window calendar.Window) (rows, total uint64, known bool) {
	if s.Opaque != "" {
		return 0, 0, false
	}
	from, to := HoursOf(window)
	for _, p := range s.parts {
		if totals := p.totals(of); totals != nil {
			count, sum := totals.Between(from, to)
			rows, total = rows+count, total+sum
		} else if p.touches(from, to) {
			return 0, 0, false
		}
	}
	return rows, total, true
}

// Rows counts every version of a row, in the hours that the window touches.
func (s *Snapshot) Rows(window calendar.Window) uint64 {
	rows, _, _ := s.Total(rowCount, window)
	return rows
}

func (s *Snapshot) spanOfParts() (extent calendar.Window) {
	for _, p := range s.parts {
		extent = extent.Span(p.totals(rowCount).Extent())
	}
	return extent
}

// DescendsFrom reports whether every part that had rows in the window is still there, or has only been merged.
func (s *Snapshot) DescendsFrom(earlier *Snapshot, window calendar.Window) bool {
	if s.Opaque != "" || earlier.Opaque != "" || s.tracker != earlier.tracker || s.serverRun != earlier.serverRun {
		return false
	}
	from, to := HoursOf(window)
	present := make(map[string]bool, len(s.parts))
	for _, p := range s.parts {
		present[p.name+p.patches] = true
	}
	return !slices.ContainsFunc(earlier.parts, func(older part) bool {
		return !present[older.name+older.patches] && older.touches(from, to) &&
			!slices.ContainsFunc(s.parts, func(p part) bool { return p.descendsFrom(older) })
	})
}

// HoursOf bounds the hours that a window touches, in Unix seconds.
func HoursOf(window calendar.Window) (from, to int64) {
	if window.Empty() {
		return 0, 0
	}
	hours := window.TouchedHours()
	return hours.From.Unix(), hours.To.Unix()
}
