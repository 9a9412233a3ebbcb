package mvcc

import (
	"slices"
	"sort"

	"github.com/griddlehq/griddle/internal/base/calendar"
)

// Totals holds cells as running sums, so that adding up a window costs the same
// however many hours it has. That matters where each of many parts has its own. It never changes.
type Totals struct {
	// Each of these counts the rows of its hour and of all the hours before.
	running Cells
}

// NewTotals sorts the cells, and keeps only their counts and hash sums by hour.
func NewTotals(cells []Cell) *Totals {
	slices.SortFunc(cells, compareCells)
	var running Cells
	var total Cell
	for i, cell := range cells {
		total.add(cell)
		if i == len(cells)-1 || cells[i+1].Hour != cell.Hour {
			running = append(running, Cell{Hour: cell.Hour, Count: total.Count, HashSum: total.HashSum})
		}
	}
	// These are kept for long, so the copy sheds the room that append left.
	return &Totals{slices.Clone(running)}
}

// MergeTotals gives the totals of all their rows.
func MergeTotals(all []*Totals) *Totals {
	var cells []Cell
	for _, totals := range all {
		var before Cell
		for _, through := range totals.running {
			cells, before = append(cells, through.minus(before)), through
		}
	}
	return NewTotals(cells)
}

func (c Cell) minus(other Cell) Cell {
	return Cell{Hour: c.Hour, Count: c.Count - other.Count, HashSum: c.HashSum - other.HashSum}
}

// Between adds up the cells whose Hour lies in [from, to), in Unix seconds.
func (t *Totals) Between(from, to int64) (count, hashSum uint64) {
	total := t.before(max(from, to)).minus(t.before(from))
	return total.Count, total.HashSum
}

func (t *Totals) before(hour int64) Cell {
	if i := sort.Search(len(t.running), func(i int) bool { return t.running[i].Hour >= hour }); i > 0 {
		return t.running[i-1]
	}
	return Cell{}
}

// Extent is that of the cells, as far as a window can reach.
func (t *Totals) Extent() calendar.Window {
	if extent := t.running.Extent().Intersect(calendar.Always); !extent.Empty() {
		return extent
	}
	return calendar.Window{}
}
