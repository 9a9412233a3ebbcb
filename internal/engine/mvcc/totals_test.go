package mvcc

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTotalsEqualTheSumOfTheirCells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var all Cells
	var parts []*Totals
	for size := range 12 {
		cells := make([]Cell, size)
		for i := range cells {
			// Hours repeat and lie on both sides of 1970, and the hash sums wrap.
			cells[i] = Cell{Hour: (random.Int64N(20) - 10) * 3600, Count: 1 + random.Uint64N(9), HashSum: random.Uint64()}
		}
		all, parts = append(all, cells...), append(parts, NewTotals(cells))
	}
	slices.SortFunc(all, compareCells)
	merged := MergeTotals(parts)
	for from := int64(-12 * 3600); from <= 12*3600; from += 1800 {
		for to := int64(-12 * 3600); to <= 12*3600; to += 1800 {
			var want Cell
			for _, cell := range all.Between(from, to) {
				want.add(cell)
			}
			if count, hashSum := merged.Between(from, to); count != want.Count || hashSum != want.HashSum {
				t.Fatalf("[%d, %d) has %d rows and the sum %d, want %+v", from, to, count, hashSum, want)
			}
		}
	}
	if !merged.Extent().Equal(all.Extent()) || !parts[0].Extent().Empty() {
		t.Errorf("the extents are %v and %v, want %v and none", merged.Extent(), parts[0].Extent(), all.Extent())
	}
}
