package parts

import (
	"context"
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/model/pancake"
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

// Versions is the sum for a read with FINAL, whose rows depend on which part each came in.
var Versions = rowCount

// SumOf is the sum of an expression.
func SumOf(value sqlast.Expr) Sum { return Sum{sqlast.Identity(value), value} }

func straysFrom(key schema.TimeKey) Sum { return SumOf(sqlast.Call("toUInt64", key.Strays)) }

// baseSums are those that every part of a snapshot has.
func baseSums(t *schema.Table) []Sum {
	sums := []Sum{rowCount}
	for _, key := range t.TimeKeys {
		sums = append(sums, straysFrom(key))
	}
	return sums
}

// Content is the sum that changes with anything that a query reads of a row.
func Content(t *schema.Table, q *query.Query) Sum {
	if t.Merging {
		return Versions
	}
	return SumOf(t.Hash(schema.FieldsOf(q)))
}

// Snapshot is a table's parts at one instant, with their rows counted by hour. One that is Opaque knows no rows.
type Snapshot struct {
	listing
	// Extent holds all the rows. It is worked out once.
	Extent    func() calendar.Window
	byHost    func() map[string][]part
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
	// Hurried keeps even the count of new parts from being a large scan.
	Hurried bool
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

// Total adds up the rows and a sum over the hours that a window touches. known is false
// if a part there lacks the sum, or two replicas differ.
func (s *Snapshot) Total(of Sum, window calendar.Window) (rows, total uint64, known bool) {
	sum, agreed, complete := s.add(of, window)
	if !agreed || !complete {
		return 0, 0, false
	}
	return sum.Count, sum.HashSum, true
}

// Rows counts every version of a row, in the hours that the window touches.
func (s *Snapshot) Rows(window calendar.Window) uint64 {
	sum, _, _ := s.add(rowCount, window)
	return sum.Count
}

// add takes the most that any replica of each shard has.
func (s *Snapshot) add(of Sum, window calendar.Window) (sum mvcc.Cell, agreed, complete bool) {
	if s.Opaque != "" {
		return sum, false, false
	}
	from, to := HoursOf(window)
	byShard, agreed := map[string]mvcc.Cell{}, true
	for host, parts := range s.byHost() {
		var own mvcc.Cell
		for _, p := range parts {
			if totals := p.totals(of); totals != nil {
				count, total := totals.Between(from, to)
				own.Count, own.HashSum = own.Count+count, own.HashSum+total
			} else if p.touches(from, to) {
				return sum, false, false
			}
		}
		shard := shardOf(s.table.Storage, host)
		other, replicated := byShard[shard]
		agreed = agreed && (!replicated || other == own)
		byShard[shard] = mvcc.Cell{Count: max(own.Count, other.Count), HashSum: max(own.HashSum, other.HashSum)}
	}
	for _, shard := range byShard {
		sum.Count, sum.HashSum = sum.Count+shard.Count, sum.HashSum+shard.HashSum
	}
	return sum, agreed, true
}

func (s *Snapshot) groupByHost() map[string][]part {
	grouped := make(map[string][]part, len(s.hosts))
	for host := range s.hosts {
		grouped[host] = nil
	}
	for _, p := range s.parts {
		grouped[p.host] = append(grouped[p.host], p)
	}
	return grouped
}

// Scan reads windows raw. It finds the snapshot's rows, or those of a later one.
func (s *Snapshot) Scan(windows []calendar.Window, filter query.Filter) pancake.Scan {
	return s.table.Scan(windows, filter, s.Known(windows))
}

// Known is what the snapshot can tell a scan of the windows.
func (s *Snapshot) Known(windows []calendar.Window) schema.Known {
	known := schema.Known{Extent: s.Extent(), Behind: s.Behind > 0}
	for _, key := range s.table.TimeKeys {
		strays := straysFrom(key)
		if !slices.ContainsFunc(windows, func(window calendar.Window) bool {
			sum, _, complete := s.add(strays, window)
			return !complete || sum.HashSum > 0
		}) {
			known.TimeKeys = append(known.TimeKeys, key)
		}
	}
	return known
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
	// A scan may have gone to a replica that only one of the two lists.
	if !maps.EqualFunc(s.hosts, earlier.hosts, func(_, _ *host) bool { return true }) {
		return false
	}
	from, to := HoursOf(window)
	present := make(map[string]bool, len(s.parts))
	for _, p := range s.parts {
		present[p.id()+p.patches] = true
	}
	return !slices.ContainsFunc(earlier.parts, func(older part) bool {
		return !present[older.id()+older.patches] && older.touches(from, to) &&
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
