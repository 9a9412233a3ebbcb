package mvcc

import (
	"context"
	"time"
)

// Commit numbers rows and has insert store them. It runs in the project's lane,
// and before is what InLane gave there. arrive gives the row at a position its
// arrival, and returns its stream and a cell that counts it alone.
func (t *Tracker) Commit(ctx context.Context, before Snapshot, rows int, arrive func(row int, arrival uint64) (string, Cell), insert func() error) error {
	p := t.project(before.projectID)
	return holding(ctx, p.loading, func() (err error) {
		begun := commit{own: true, after: before.Contents}
		t.locked(p, func(*Contents) {
			begun.first = t.reserve(p, rows)
			p.underWay = new(begun)
			// They may have been evicted since, and loaded again without the journal's last entry.
			t.cache.Set(p.id, before.Contents)
		})
		stored := false
		defer t.locked(p, func(*Contents) {
			if p.underWay = nil; stored {
				p.followed = time.Now()
				t.cache.Set(p.id, begun.after)
			} else {
				// Any part of the rows may be there, and only the table knows which.
				t.cache.Invalidate(p.id)
			}
		})

		added, last := Tally{}, begun.first+uint64(rows)-1
		for row := range rows {
			added.Add(arrive(row, begun.first+uint64(row)))
		}
		begun.after = before.plus(added, last)
		t.locked(p, func(*Contents) { p.underWay = new(begun) })
		if err = t.announce(ctx, p, entryOf(added, begun.first, last)); err == nil {
			err = insert()
		}
		stored = err == nil
		return err
	})
}
