package event

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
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

// recentIDs knows the id hashes of the UTC days being written to, so that a new
// event, which nearly every event is, needs no scan of the two days around it.
// It serves only the database's sole writer.
//
// A day's set holds at least what the table holds: hashes go in before their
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
	// day counts from 1970.
	day int64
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

// screen returns the rows whose ids the table may hold, and notes all rows' ids
// as about to be stored.
func (c *recentIDs) screen(ctx context.Context, projectID uint64, stored *Cells, rows []*row) ([]*row, error) {
	sets, err := c.setsAround(ctx, projectID, stored, rows)
	if err != nil {
		return nil, err
	}
	var suspects []*row
	for _, r := range rows {
		if !r.idMadeByServer && sets.mayHold(r) {
			suspects = append(suspects, r)
		}
	}
	for _, r := range rows {
		if hashes := sets[r.millis/millisPerDay].hashes; hashes != nil {
			hashes.add(r.idHash)
		}
	}
	c.charge(sets)
	return suspects, nil
}

// idDays holds the days that one commit reads or writes, by number.
type idDays map[int64]*idDay

func (d idDays) mayHold(r *row) bool {
	own := r.millis / millisPerDay
	for day := own - 1; day <= own+1; day++ {
		if hashes := d[day].hashes; hashes == nil || hashes.has(r.idHash) {
			return true
		}
	}
	return false
}

func (c *recentIDs) setsAround(ctx context.Context, projectID uint64, stored *Cells, rows []*row) (idDays, error) {
	days, searched := idDays{}, map[int64]uint64{}
	var total uint64
	for i, r := range rows {
		own := r.millis / millisPerDay
		if i > 0 && own == rows[i-1].millis/millisPerDay && r.idMadeByServer == rows[i-1].idMadeByServer {
			continue
		}
		for day := own - 1; day <= own+1; day++ {
			if days[day] == nil {
				days[day] = c.use(dayKey{projectID, day})
			}
			if _, counted := searched[day]; !counted && !r.idMadeByServer {
				searched[day] = stored.count(day*secondsPerDay, (day+1)*secondsPerDay)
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

const dayOfIDsSQL = `
SELECT id_hash FROM events
WHERE project_id = {project:UInt64} AND hour >= {day:DateTime('UTC')} AND hour < {day:DateTime('UTC')} + 86400`

func (c *recentIDs) load(ctx context.Context, d *idDay, count int) error {
	hashes := newHashSet(count)
	var hash uint64
	destinations := []any{&hash}
	_, err := c.db.Query(ctx, clickhouse.Statement{
		SQL: dayOfIDsSQL,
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
