package mvcc

import (
	"context"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Processes that share a database write an entry to the journal, in the lane,
// before each change. Entries are numbered like rows, so whoever has the contents up
// to an arrival needs only the entries after it. A commit is over once all its rows
// are there, or once another entry follows it.
const journalTable = sqlast.Name("journal")

// journalTrusted is well within the table's TTL. A process that has not looked for longer loads its cells again.
const journalTrusted = 24 * time.Hour

// entryKind says what an entry announces.
type entryKind string

const (
	// adding precedes the insert of the rows from first to last.
	adding entryKind = "add"
	// hiding follows the record of a removal. deleting precedes its deletion, and deleted follows that.
	hiding   entryKind = "hide"
	deleting entryKind = "delete"
	deleted  entryKind = "deleted"
	// closing follows a commit that failed.
	closing entryKind = "close"
	// changing precedes any change to a state of Versions other than an insert.
	changing entryKind = "change"
)

type entry struct {
	kind        entryKind
	first, last uint64
	// streams and hours are pairs, one for each place that the rows go to.
	streams []string
	hours   []int64
	removal uint64
}

func entryOf(added Tally, first, last uint64) entry {
	e := entry{kind: adding, first: first, last: last}
	for stream, cells := range added.Streams() {
		for _, hour := range cells.Hours() {
			e.streams, e.hours = append(e.streams, stream), append(e.hours, hour)
		}
	}
	return e
}

// announce writes an entry, which takes an arrival of its own unless it is of rows.
func (t *Tracker) announce(ctx context.Context, p *project, e entry) error {
	if e.kind != adding && !t.db.Exclusive() {
		t.locked(p, func(*Contents) { e.first = t.reserve(p, 1) })
		e.last = e.first
	}
	return t.writeEntry(ctx, p.id, e)
}

func (t ownTables) writeEntry(ctx context.Context, projectID uint64, e entry) error {
	if t.db.Exclusive() {
		return nil
	}
	return t.insertOwn(ctx, journalTable, projectID,
		one("kind", "String", string(e.kind)), one("first_arrival", "UInt64", e.first), one("last_arrival", "UInt64", e.last),
		one("streams", "Array(String)", e.streams), one("hours", "Array(Int64)", e.hours), one("removal", "UInt64", e.removal),
		one("written", "DateTime('UTC')", time.Now()))
}

// journalEnd is where the journal has got to.
type journalEnd struct {
	// settled is the arrival before the last entry, which alone can be under way. It is 0 without any.
	settled, lastRemoval, lastDeleted uint64
}

func (t ownTables) journalEnd(ctx context.Context, projectID uint64) (end journalEnd, err error) {
	if t.db.Exclusive() {
		return end, nil
	}
	latest := sqlast.Fold("max", sqlast.Name("removal"))
	columns := []sqlast.Expr{sqlast.Fold("max", sqlast.Name("first_arrival")), latest, latest.Where(equals("kind", clickhouse.String(string(deleting))))}
	statement := sqlast.Render(sqlast.Select{Columns: columns, From: journalTable, Where: t.own(projectID)})
	err = t.query(ctx, "journal", statement, func(row clickhouse.Row) error { return row.Scan(&end.settled, &end.lastRemoval, &end.lastDeleted) })
	end.settled = max(end.settled, 1) - 1
	return end, err
}

const entriesSQL = `
SELECT kind, first_arrival, last_arrival, streams, hours, removal
FROM journal
WHERE project_id = {project:UInt64} AND tracked = {tracked:String} AND first_arrival > {known:UInt64}
ORDER BY first_arrival`

func (t ownTables) readEntries(ctx context.Context, projectID, known uint64) (entries []entry, err error) {
	if t.db.Exclusive() {
		return nil, nil
	}
	statement := clickhouse.Statement{SQL: entriesSQL, Params: clickhouse.Params{
		"project": clickhouse.Uint(projectID), "tracked": clickhouse.String(string(t.name)), "known": clickhouse.Uint(known),
	}}
	err = t.query(ctx, "journal", statement, func(row clickhouse.Row) error {
		var e entry
		err := row.Scan((*string)(&e.kind), &e.first, &e.last, &e.streams, &e.hours, &e.removal)
		entries = append(entries, e)
		return err
	})
	return entries, err
}

// caughtUp reports whether the contents have all that was acknowledged before an instant.
func (p *project) caughtUp(since time.Time, inLane bool) bool {
	if p.underWay != nil && p.underWay.own {
		return true // This process holds the lane, and caught up when it took it.
	}
	return !p.followed.Before(since) && (p.underWay == nil || !inLane)
}

// follow brings the contents in memory up to what the journal held when called. Readers that wait together share a reading.
func (t *Tracker) follow(ctx context.Context, p *project, called time.Time, inLane bool) error {
	began := time.Now()
	var known *Contents
	t.locked(p, func(cached *Contents) {
		if !p.followed.IsZero() && began.Sub(p.followed) > journalTrusted {
			t.cache.Invalidate(p.id)
		} else if !p.caughtUp(called, inLane) {
			known = cached
		}
	})
	if known == nil {
		return nil
	}
	entries, err := t.readEntries(ctx, p.id, known.LastArrival)
	if err != nil {
		return err
	}
	caughtUp, underWay, err := t.apply(ctx, p, known, entries, inLane)
	if err != nil {
		return err
	}
	t.locked(p, func(cached *Contents) {
		switch {
		case cached != known || p.underWay != nil && p.underWay.own:
			// This process has taken the lane meanwhile.
		case caughtUp == nil || caughtUp.Failovers != t.failovers.Load():
			t.cache.Invalidate(p.id)
		default:
			p.underWay, p.followed = underWay, began
			t.cache.Set(p.id, caughtUp)
		}
	})
	return nil
}

// apply gives the contents after the entries, or nil if all the cells have to be read again.
func (t *Tracker) apply(ctx context.Context, p *project, contents *Contents, entries []entry, inLane bool) (_ *Contents, underWay *commit, err error) {
	if len(entries) == 0 {
		return contents, nil, nil
	}
	for _, e := range entries {
		t.locked(p, func(*Contents) {
			if p.clock.pass(e.last); e.kind == deleting {
				p.lastDeleted = max(p.lastDeleted, e.removal)
			}
		})
		switch {
		case e.removal > contents.LastRemoval:
			return nil, nil, nil
		case e.kind == deleted:
			contents = contents.without(e.removal)
		}
	}
	last := entries[len(entries)-1]
	if contents, _, err = t.plusRowsOf(ctx, contents, entries[:len(entries)-1]); err != nil {
		return nil, nil, err
	}
	after, rows, err := t.plusRowsOf(ctx, contents, []entry{last})
	switch {
	case err != nil || last.kind != adding || rows == last.last-last.first+1:
		return after, nil, err
	case inLane:
		// The commit failed. What it left is about to be found by a search for duplicates, so everyone must count it.
		return after, nil, t.announce(ctx, p, entry{kind: closing})
	}
	places := Tally{}
	for i, hour := range last.hours {
		places.Add(last.streams[i], Cell{Hour: hour, LastArrival: last.last})
	}
	return contents, &commit{first: last.first, after: contents.plus(places, last.last)}, nil
}

// plusRowsOf adds the rows that the entries have left in the table.
func (t *Tracker) plusRowsOf(ctx context.Context, contents *Contents, entries []entry) (_ *Contents, rows uint64, err error) {
	if len(entries) == 0 {
		return contents, 0, nil
	}
	var hours []int64
	for _, e := range entries {
		hours = append(hours, e.hours...)
	}
	last := entries[len(entries)-1].last
	if len(hours) == 0 {
		return contents.plus(nil, last), 0, nil
	}
	slices.Sort(hours)
	added, err := t.readCells(ctx, contents.projectID,
		sqlast.And(inHours(slices.Compact(hours)), sqlast.Not(arrivedBy(contents.LastArrival)), arrivedBy(last), contents.Kept()))
	next := contents.plus(added, last)
	next.Generation = t.generations.Add(1)
	for _, cell := range added {
		rows += cell.Count
	}
	return next, rows, err
}
