package attach

import (
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
)

// cell is a number of rows, and the sum of some number that each has. Both wrap.
type cell struct{ rows, sum uint64 }

func (c cell) plus(other cell) cell  { return cell{c.rows + other.rows, c.sum + other.sum} }
func (c cell) minus(other cell) cell { return cell{c.rows - other.rows, c.sum - other.sum} }

// digest is a cell for each UTC hour in which some rows lie. It never changes.
type digest struct {
	// hours are counted from 1970, and rise.
	hours []int64
	// before[i] is the total of the cells before hours[i]. Its last is that of all.
	before []cell
}

func newDigest(cells map[int64]cell) *digest {
	d := &digest{hours: slices.Sorted(maps.Keys(cells)), before: make([]cell, len(cells)+1)}
	for i, hour := range d.hours {
		d.before[i+1] = d.before[i].plus(cells[hour])
	}
	return d
}

// combine is the digest of all the digests' rows.
func combine(digests []*digest) *digest {
	cells := map[int64]cell{}
	for _, d := range digests {
		for i, hour := range d.hours {
			cells[hour] = cells[hour].plus(d.before[i+1].minus(d.before[i]))
		}
	}
	return newDigest(cells)
}

// hourSpan is the hours from first up to end.
type hourSpan struct{ first, end int64 }

func touchedBy(window calendar.Window) hourSpan {
	if window.Empty() {
		return hourSpan{}
	}
	hours := window.TouchedHours()
	return hourSpan{hours.From.UnixMilli() / hourMillis, hours.To.UnixMilli() / hourMillis}
}

func (d *digest) total(span hourSpan) cell {
	first, _ := slices.BinarySearch(d.hours, span.first)
	end, _ := slices.BinarySearch(d.hours, span.end)
	return d.before[end].minus(d.before[first])
}

func (d *digest) extent() calendar.Window {
	if len(d.hours) == 0 {
		return calendar.Window{}
	}
	all := calendar.Window{From: time.UnixMilli(d.hours[0] * hourMillis), To: time.UnixMilli((d.hours[len(d.hours)-1] + 1) * hourMillis)}
	return all.Intersect(calendar.Always)
}

// hull is the shortest window that holds both.
func hull(a, b calendar.Window) calendar.Window {
	switch {
	case a.Empty():
		return b
	case b.Empty():
		return a
	}
	return calendar.Window{
		From: slices.MinFunc([]time.Time{a.From, b.From}, time.Time.Compare),
		To:   slices.MaxFunc([]time.Time{a.To, b.To}, time.Time.Compare),
	}
}
