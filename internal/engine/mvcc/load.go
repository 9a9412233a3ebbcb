package mvcc

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// load reads all of a project's cells, unless they are in memory. No commit of this process runs meanwhile.
func (t *Tracker) load(ctx context.Context, p *project) error {
	var contents *Contents
	var lastRemoval uint64
	if t.locked(p, func(cached *Contents) { contents, lastRemoval = cached, p.lastRemoval }); contents != nil {
		return nil
	}
	end, err := t.journalEnd(ctx, p.id)
	if err != nil {
		return err
	}
	contents = &Contents{table: t.table, projectID: p.id, Streams: map[string]Cells{}, Generation: t.generations.Add(1), LastArrival: end.settled}
	contents.Failovers = t.failovers.Load()
	if contents.hidden, err = t.readRemovals(ctx, p.id); err != nil {
		return err
	}
	cells, err := t.readCells(ctx, p.id, nil)
	if err != nil {
		return err
	}
	if end.settled == 0 {
		// The journal has no entry to stop at. If it has none afterwards either, no commit was under way.
		if after, err := t.journalEnd(ctx, p.id); err != nil || after.settled != 0 {
			return err
		}
		for _, cell := range cells {
			contents.LastArrival = max(contents.LastArrival, cell.LastArrival)
		}
	}
	if err := t.keepVisible(ctx, contents, cells); err != nil {
		return err
	}
	contents.Streams = cells.Streams()
	contents.LastRemoval = max(lastRemoval, end.lastRemoval)
	for _, removal := range contents.hidden {
		contents.LastRemoval = max(contents.LastRemoval, removal.id)
	}
	t.locked(p, func(*Contents) {
		p.lastRemoval, p.lastDeleted = max(p.lastRemoval, contents.LastRemoval), max(p.lastDeleted, end.lastDeleted)
		p.clock.pass(p.lastRemoval)
		p.underWay, p.followed = nil, time.Time{}
		t.cache.Set(p.id, contents)
	})
	return nil
}

// keepVisible sums up again, from the rows themselves, the hours in which the projection counts some that are not visible.
func (t *Tracker) keepVisible(ctx context.Context, contents *Contents, cells Tally) error {
	hours := hoursOfAll(contents.hidden)
	for _, cell := range cells {
		if cell.LastArrival > contents.LastArrival {
			hours = append(hours, cell.Hour)
		}
	}
	if len(hours) == 0 {
		return nil
	}
	slices.Sort(hours)
	hours = slices.Compact(hours)
	visible, err := t.readCells(ctx, contents.projectID, sqlast.And(inHours(hours), contents.Visible()))
	maps.DeleteFunc(cells, func(at place, _ *Cell) bool {
		_, found := slices.BinarySearch(hours, at.hour)
		return found
	})
	maps.Copy(cells, visible)
	return err
}
