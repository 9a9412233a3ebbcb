package mvcc

import (
	"cmp"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
)

// Cell sums up the rows of one stream that share an hour and a group. It changes
// whenever they do, so it fingerprints whatever was built from them.
type Cell struct {
	// Hour is the start of a UTC hour, in Unix seconds.
	Hour int64
	// Group is the value of the table's Group column.
	Group int64
	Count uint64
	// HashSum is the sum of row_hash.
	HashSum     uint64
	LastArrival uint64
}

// Window is the cell's hour.
func (c Cell) Window() calendar.Window { return hourAt(c.Hour) }

func hourAt(start int64) calendar.Window {
	return calendar.Window{From: time.Unix(start, 0), To: time.Unix(start, 0).Add(time.Hour)}
}

func (c *Cell) add(other Cell) {
	c.Count += other.Count
	c.HashSum += other.HashSum
	c.LastArrival = max(c.LastArrival, other.LastArrival)
}

func compareCells(a, b Cell) int {
	return cmp.Or(cmp.Compare(a.Hour, b.Hour), cmp.Compare(a.Group, b.Group))
}

// Cells are sorted by Hour, then by Group. Snapshots share them, so they never change.
type Cells []Cell

// Between is the cells whose Hour lies in [from, to), in Unix seconds.
func (c Cells) Between(from, to int64) Cells {
	place := func(hour int64) int {
		i, _ := slices.BinarySearchFunc(c, hour, func(cell Cell, hour int64) int { return cmp.Compare(cell.Hour, hour) })
		return i
	}
	return c[place(from):place(max(from, to))]
}

// Touching is the cells of the hours that the window touches.
func (c Cells) Touching(window calendar.Window) Cells {
	window = window.TouchedHours()
	return c.Between(window.From.Unix(), window.To.Unix())
}

// After is the cells that have a row which came later than an arrival.
func (c Cells) After(arrival uint64) (later Cells) {
	for _, cell := range c {
		if cell.LastArrival > arrival {
			later = append(later, cell)
		}
	}
	return later
}

// Rows is how many rows the cells count.
func (c Cells) Rows() (rows uint64) {
	for _, cell := range c {
		rows += cell.Count
	}
	return rows
}

// Extent runs from the first cell's hour through the last one's.
func (c Cells) Extent() calendar.Window {
	if len(c) == 0 {
		return calendar.Window{}
	}
	return calendar.Window{From: c[0].Window().From, To: c[len(c)-1].Window().To}
}

// Hours lists the cells' hours, once each.
func (c Cells) Hours() []int64 {
	hours := make([]int64, len(c))
	for i, cell := range c {
		hours[i] = cell.Hour
	}
	return slices.Compact(hours)
}

// Windows lists the cells' hours, and joins those that touch.
func (c Cells) Windows() []calendar.Window {
	hours := make([]calendar.Window, len(c))
	for i, cell := range c {
		hours[i] = cell.Window()
	}
	return calendar.Coalesce(hours)
}

// Fingerprint differs for other cells. It is a polynomial, as the hash sums are well mixed already.
func (c Cells) Fingerprint(seed uint64) uint64 {
	const prime = 0x9E3779B97F4A7C55
	for _, cell := range c {
		seed = (((seed*prime+uint64(cell.Hour))*prime+cell.Count)*prime+cell.HashSum)*prime + cell.LastArrival
	}
	return seed
}

// Cut takes whole hours from the front until they hold enough rows.
func (c Cells) Cut(enough uint64) (front, rest Cells) {
	var rows uint64
	for i, cell := range c {
		if rows >= enough && cell.Hour != c[i-1].Hour {
			return c[:i], c[i:]
		}
		rows += cell.Count
	}
	return c, nil
}

// Plus gives the cells of both sets of rows.
func (c Cells) Plus(added Cells) Cells {
	all := make(Cells, 0, len(c)+len(added))
	for _, cell := range added {
		i, exists := slices.BinarySearchFunc(c, cell, compareCells)
		all, c = append(all, c[:i]...), c[i:]
		if exists {
			cell.add(c[0])
			c = c[1:]
		}
		all = append(all, cell)
	}
	return append(all, c...)
}

// Minus gives the cells once some of their rows have gone. A cell that keeps any rows keeps its LastArrival.
func (c Cells) Minus(removed Cells) Cells {
	if len(removed) == 0 {
		return c
	}
	negated := make(Cells, len(removed))
	for i, cell := range removed {
		negated[i] = Cell{Hour: cell.Hour, Group: cell.Group, Count: -cell.Count, HashSum: -cell.HashSum}
	}
	return slices.DeleteFunc(c.Plus(negated), func(cell Cell) bool { return cell.Count == 0 })
}

// Tally gathers cells in any order.
type Tally map[place]*Cell

type place struct {
	stream      string
	hour, group int64
}

// Add counts a cell's rows in a stream.
func (t Tally) Add(stream string, cell Cell) {
	at := place{stream, cell.Hour, cell.Group}
	if sum := t[at]; sum != nil {
		sum.add(cell)
	} else {
		t[at] = new(cell)
	}
}

// Streams gives the cells of each stream.
func (t Tally) Streams() map[string]Cells {
	streams := map[string]Cells{}
	for at, cell := range t {
		streams[at.stream] = append(streams[at.stream], *cell)
	}
	for _, cells := range streams {
		slices.SortFunc(cells, compareCells)
	}
	return streams
}
