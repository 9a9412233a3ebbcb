package event

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

const (
	recentIDsBytes = 192 << 20
	// Loading a day costs about as much as scanning it this many times.
	scansBeforeLoad = 4
	// mostLoadedIDs keeps a batch that is scattered over more days than fit in
	// memory from loading them in turn, each to push out another.
	mostLoadedIDs = recentIDsBytes / 16 / 2
	// dayOverhead is what a day costs in memory without its hashes.
	dayOverhead = 200
)

// recentIDs knows the hashes of the identities of the UTC days being written to, so that a new
// event, which nearly every event is, needs no scan of the two days around it.
//
// A day has one set for events that name their visitor and one for those whose
// visitor the server names, each made only when such an event comes.
//
// A set holds at least what the table holds: hashes go in before their
// insert and never come out. So a miss proves an event new, and a hit is checked
// in the table. Failed inserts and erasures need no care.
//
// A project's days are used only from its lane; the mutex guards the index.
type recentIDs struct {
	db     clickhouse.DB
	budget int

	mutex sync.Mutex
	days  map[dayKey]*list.Element
	byUse list.List
	bytes int
}

type dayKey struct {
	projectID uint64
	// generation is the snapshot's, so a set is given up once another process has written.
	generation uint64
	// day counts from 1970.
	day int64
	// unnamed says that the identities have anyVisitor.
	unnamed bool
}

type idDay struct {
	key dayKey
	// hashes is nil until the day is loaded.
	hashes *hashSet
	scans  int
	// charged is how many bytes of the budget the day holds.
	charged int
}

func newRecentIDs(db clickhouse.DB, budget int) *recentIDs {
	return &recentIDs{db: db, budget: budget, days: map[dayKey]*list.Element{}}
}

// screen returns the rows whose identities the table may hold, and notes all rows
// as about to be stored.
func (c *recentIDs) screen(ctx context.Context, stored storedEvents, rows []*row) (suspects []*row, _ error) {
	for _, unnamed := range []bool{false, true} {
		sets, err := c.setsAround(ctx, stored, rows, unnamed)
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			if r.seeks(unnamed) && sets.mayHold(r) {
				suspects = append(suspects, r)
			}
		}
		for _, r := range rows {
			if hashes := sets[r.millis/millisPerDay].hashes; hashes != nil {
				hashes.add(r.identity(unnamed).hash())
			}
		}
		c.charge(sets)
	}
	return suspects, nil
}

// seeks reports whether the row is looked for in that kind of set.
func (r *row) seeks(unnamed bool) bool { return !r.idMadeByServer && r.visitorMadeByServer == unnamed }

// idDays holds the days that one commit reads or writes, by number.
type idDays map[int64]*idDay

func (d idDays) mayHold(r *row) bool {
	own, hash := r.millis/millisPerDay, r.sought().hash()
	for day := own - 1; day <= own+1; day++ {
		if hashes := d[day].hashes; hashes == nil || hashes.has(hash) {
			return true
		}
	}
	return false
}

func (c *recentIDs) setsAround(ctx context.Context, stored storedEvents, rows []*row, unnamed bool) (idDays, error) {
	days, searched := idDays{}, map[int64]uint64{}
	var total uint64
	for i, r := range rows {
		own := r.millis / millisPerDay
		if i > 0 && own == rows[i-1].millis/millisPerDay && r.seeks(unnamed) == rows[i-1].seeks(unnamed) {
			continue
		}
		for day := own - 1; day <= own+1; day++ {
			if days[day] == nil {
				days[day] = c.use(dayKey{stored.projectID, stored.snapshot.Generation, day, unnamed})
			}
			if _, counted := searched[day]; !counted && r.seeks(unnamed) {
				searched[day] = stored.cells().Between(day*secondsPerDay, (day+1)*secondsPerDay).Rows()
				total += searched[day]
			}
		}
	}
	for day, count := range searched {
		switch d := days[day]; {
		case d.hashes != nil:
		case count == 0:
			d.hashes = newHashSet(0)
		case d.scans < scansBeforeLoad || total > mostLoadedIDs:
			d.scans++
		default:
			if err := c.load(ctx, d, int(count)); err != nil {
				return nil, err
			}
		}
	}
	return days, nil
}

const dayOfEventsSQL = `
FROM events
WHERE project_id = {project:UInt64} AND hour >= {day:DateTime('UTC')} AND hour < {day:DateTime('UTC')} + 86400`

func (c *recentIDs) load(ctx context.Context, d *idDay, count int) error {
	hashes := newHashSet(count)
	hashSQL := namedHashSQL
	if d.key.unnamed {
		hashSQL = unnamedHashSQL
	}
	var hash uint64
	destinations := []any{&hash}
	_, err := c.db.Query(ctx, clickhouse.Statement{
		SQL: "SELECT " + hashSQL + dayOfEventsSQL,
		Params: clickhouse.Params{
			"project": clickhouse.Uint(d.key.projectID),
			"day":     clickhouse.Seconds(time.Unix(d.key.day*secondsPerDay, 0)),
		},
		Tag: "event.write/ids",
	}, func(result clickhouse.Row) error {
		err := result.Scan(destinations...)
		hashes.add(hash)
		return err
	})
	if err != nil {
		return fmt.Errorf("load a day's ids: %w", err)
	}
	d.hashes = hashes
	return nil
}

// use finds or adds a day, and makes it the last to be dropped.
func (c *recentIDs) use(key dayKey) *idDay {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if element := c.days[key]; element != nil {
		c.byUse.MoveToFront(element)
		return element.Value.(*idDay)
	}
	d := &idDay{key: key}
	c.days[key] = c.byUse.PushFront(d)
	return d
}

// charge counts what days have grown to, and drops the least recently used days
// of any project until the rest fit.
func (c *recentIDs) charge(days idDays) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, d := range days {
		if c.days[d.key] == nil {
			continue // Another project's commit dropped it meanwhile.
		}
		c.bytes -= d.charged
		d.charged = dayOverhead
		if d.hashes != nil {
			d.charged += d.hashes.bytes()
		}
		c.bytes += d.charged
	}
	for c.bytes > c.budget {
		d := c.byUse.Remove(c.byUse.Back()).(*idDay)
		delete(c.days, d.key)
		c.bytes -= d.charged
	}
}
