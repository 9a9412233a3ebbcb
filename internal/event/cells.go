package event

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// Cell sums up the events of one hour whose sessions are anchored in one hour.
// It changes whenever they do, so it fingerprints whatever was built from them.
type Cell struct {
	// Hour and AnchorHour are starts of UTC hours, in Unix seconds.
	Hour, AnchorHour int64
	Count            uint64
	// HashSum is the sum of row_hash.
	HashSum     uint64
	LastArrival uint64
}

// Cells is one state of a project's events. It never changes, and is shared.
type Cells struct {
	// All is sorted by Hour, then by AnchorHour.
	All []Cell
	// LastArrival pins this state: the rows with an arrival up to it are exactly
	// those that All counts, until an erasure.
	LastArrival uint64
	// Stats is what this reading cost, which is nothing when it came from memory.
	Stats clickhouse.Stats
}

func compareCells(a, b Cell) int {
	return cmp.Or(cmp.Compare(a.Hour, b.Hour), cmp.Compare(a.AnchorHour, b.AnchorHour))
}

// Between is the cells whose Hour lies in [from, to), in Unix seconds.
func (c *Cells) Between(from, to int64) []Cell {
	place := func(hour int64) int {
		i, _ := slices.BinarySearchFunc(c.All, hour, func(cell Cell, hour int64) int { return cmp.Compare(cell.Hour, hour) })
		return i
	}
	return c.All[place(from):place(max(from, to))]
}

func (c *Cells) count(from, to int64) (events uint64) {
	for _, cell := range c.Between(from, to) {
		events += cell.Count
	}
	return events
}

func (c *Cell) absorb(other Cell) {
	c.Count += other.Count
	c.HashSum += other.HashSum
	c.LastArrival = max(c.LastArrival, other.LastArrival)
}

// with is the state after a commit of rows, which are in order of arrival.
func (c *Cells) with(rows []*row) *Cells {
	added := map[[2]int64]*Cell{}
	for _, r := range rows {
		key := [2]int64{hourOf(r.millis), r.anchorHour}
		cell := added[key]
		if cell == nil {
			cell = &Cell{Hour: key[0], AnchorHour: key[1]}
			added[key] = cell
		}
		cell.absorb(Cell{Count: 1, HashSum: uint64(r.rowHash), LastArrival: r.arrival})
	}
	all, rest := make([]Cell, 0, len(c.All)+len(added)), c.All
	for _, cell := range slices.SortedFunc(maps.Values(added), func(a, b *Cell) int { return compareCells(*a, *b) }) {
		i, exists := slices.BinarySearchFunc(rest, *cell, compareCells)
		all, rest = append(all, rest[:i]...), rest[i:]
		if exists {
			cell.absorb(rest[0])
			rest = rest[1:]
		}
		all = append(all, *cell)
	}
	return &Cells{All: append(all, rest...), LastArrival: rows[len(rows)-1].arrival}
}

// The aggregates are those of the projection named cells, which serves this.
const cellsSQL = `
SELECT hour, anchor_hour, count(), sum(row_hash), max(arrival)
FROM events
WHERE project_id = {project:UInt64}
GROUP BY hour, anchor_hour
ORDER BY hour, anchor_hour`

func readCells(ctx context.Context, db clickhouse.DB, projectID uint64) (*Cells, error) {
	var (
		cells        Cells
		cell         Cell
		hour, anchor time.Time
		err          error
	)
	cells.Stats, err = db.Query(ctx, clickhouse.Statement{
		SQL:    cellsSQL,
		Params: clickhouse.Params{"project": clickhouse.Uint(projectID)},
		Tag:    "event.cells",
	}, func(result clickhouse.Row) error {
		if err := result.Scan(&hour, &anchor, &cell.Count, &cell.HashSum, &cell.LastArrival); err != nil {
			return err
		}
		cell.Hour, cell.AnchorHour = hour.Unix(), anchor.Unix()
		cells.All = append(cells.All, cell)
		cells.LastArrival = max(cells.LastArrival, cell.LastArrival)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read cells: %w", err)
	}
	return &cells, nil
}
