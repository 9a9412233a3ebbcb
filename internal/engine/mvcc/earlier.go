package mvcc

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// CellsAt gives the cells that a window of a stream had at an earlier arrival, less the rows that have been removed since.
// If they have the fingerprint that they had then, rows have only been added, and those have later arrivals.
func (t *Tracker) CellsAt(ctx context.Context, snapshot Snapshot, stream string, window calendar.Window, arrival uint64) (Cells, error) {
	cells := snapshot.Streams[stream].Touching(window)
	hours := cells.After(arrival).Hours()
	if len(hours) == 0 {
		return cells, nil
	}
	read, err := t.readCells(ctx, snapshot.projectID, sqlast.And(inHours(hours), arrivedBy(arrival), snapshot.Kept()))
	changed := func(cell Cell) bool {
		_, found := slices.BinarySearch(hours, cell.Hour)
		return found
	}
	earlier := slices.DeleteFunc(read.Streams()[stream], func(cell Cell) bool { return !changed(cell) })
	return slices.DeleteFunc(slices.Clone(cells), changed).Plus(earlier), err
}
