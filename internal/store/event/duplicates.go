package event

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// duplicateWindow is how close in time two events of one identity are the same event.
const duplicateWindow = millisPerDay

// identity is what two events share when one repeats the other.
type identity struct{ id, event, distinctID string }

// anyVisitor stands for a distinct id that is not compared. No event has it.
const anyVisitor = ""

func (r *row) identity(unnamed bool) identity {
	if unnamed {
		return identity{r.id, r.event, anyVisitor}
	}
	return identity{r.id, r.event, r.distinctID}
}

// sought is the identity that makes the row a duplicate. Only the newcomer's own
// route can waive the distinct id, so a stored cookieless event hides no named one.
func (r *row) sought() identity { return r.identity(r.visitorMadeByServer) }

// These give hash's value for a stored event, with its distinct id and with anyVisitor.
const (
	namedHashSQL   = `xxh3(concat(id, '\0', event, '\0', distinct_id))`
	unnamedHashSQL = `xxh3(concat(id, '\0', event, '\0'))`
)

func (i identity) hash() uint64 {
	text := append(append(make([]byte, 0, 256), i.id...), 0)
	return xxh3.Hash(append(append(append(text, i.event...), 0), i.distinctID...))
}

// heldIDs holds the times at which a project has each identity. A look-up takes
// the same few steps however many events share an id.
type heldIDs struct {
	// first has one event of each id, which is nearly always the only one.
	first map[string]heldEvent
	// later has the others, each under its own identity and under anyVisitor.
	later map[identityOnDay]timeSpan
}

type heldEvent struct {
	event, distinctID string
	millis            int64
}

type identityOnDay struct {
	identity
	day int64
}

// timeSpan lies within a UTC day, so whatever is near an event in it is near one of its ends.
type timeSpan struct{ first, last int64 }

func newHeldIDs(size int) heldIDs {
	return heldIDs{first: make(map[string]heldEvent, size), later: map[identityOnDay]timeSpan{}}
}

func (h heldIDs) add(i identity, millis int64) {
	if _, held := h.first[i.id]; !held {
		h.first[i.id] = heldEvent{i.event, i.distinctID, millis}
		return
	}
	for _, i.distinctID = range [...]string{i.distinctID, anyVisitor} {
		key := identityOnDay{i, millis / millisPerDay}
		span, held := h.later[key]
		if !held {
			span = timeSpan{millis, millis}
		}
		h.later[key] = timeSpan{min(span.first, millis), max(span.last, millis)}
	}
}

func (h heldIDs) holds(i identity, millis int64) bool {
	first, held := h.first[i.id]
	if !held {
		return false
	}
	isNear := func(other int64) bool { return max(other-millis, millis-other) <= duplicateWindow }
	if first.event == i.event && (i.distinctID == anyVisitor || i.distinctID == first.distinctID) && isNear(first.millis) {
		return true
	}
	for day := millis/millisPerDay - 1; day <= millis/millisPerDay+1; day++ {
		if span, held := h.later[identityOnDay{i, day}]; held && (isNear(span.first) || isNear(span.last)) {
			return true
		}
	}
	return false
}

// claim adds the row and reports true, unless the row is a duplicate.
func (h heldIDs) claim(r *row) bool {
	if r.idMadeByServer {
		return true
	}
	if h.holds(r.sought(), r.millis) {
		return false
	}
	h.add(r.identity(false), r.millis)
	return true
}

// The scan reads the ids' hashes alone, and the text behind the few that match,
// so two ids with one hash are still two events. It gives one row a day for each
// identity that is sought, and none for other events that share its id.
const heldIDsSQL = `
WITH ` + namedHashSQL + ` IN {identities:Array(UInt64)} AS sought_by_name
SELECT id, toString(event) AS name, if(sought_by_name, distinct_id, '') AS sender, min(timestamp), max(timestamp)
FROM events
PREWHERE id_hash IN {hashes:Array(UInt64)}
WHERE project_id = {project:UInt64} AND $visible AND hour IN CAST({hours:Array(Int64)} AS Array(DateTime('UTC')))
  AND (sought_by_name OR ` + unnamedHashSQL + ` IN {unnamed:Array(UInt64)})
GROUP BY id, name, sender, toDate(hour)`

// read adds what the table holds of the suspects' identities. It reads the hours around
// each suspect, not the span between them, so a straggler costs only its own days.
func (h heldIDs) read(ctx context.Context, stored storedEvents, suspects []*row) error {
	if len(suspects) == 0 {
		return nil
	}
	var named, unnamed []uint64
	hashes, own, hours := make([]uint64, len(suspects)), hourSet{}, hourSet{}
	for i, r := range suspects {
		hashes[i] = r.idHash
		own.addAround(r.millis, 0)
		if r.visitorMadeByServer {
			unnamed = append(unnamed, r.sought().hash())
		} else {
			named = append(named, r.sought().hash())
		}
	}
	for hour := range own {
		hours.addAround(hour*1000, duplicateWindow)
	}
	err := stored.query(ctx, clickhouse.Statement{
		SQL: heldIDsSQL,
		Params: clickhouse.Params{
			"hours":      clickhouse.Ints(slices.Collect(maps.Keys(hours))),
			"hashes":     clickhouse.Uints(hashes),
			"identities": clickhouse.Uints(named),
			"unnamed":    clickhouse.Uints(unnamed),
		},
		Tag: "event.write/duplicates",
	}, func(result clickhouse.Row) error {
		var (
			i           identity
			first, last time.Time
		)
		if err := result.Scan(&i.id, &i.event, &i.distinctID, &first, &last); err != nil {
			return err
		}
		if h.add(i, first.UnixMilli()); !last.Equal(first) {
			h.add(i, last.UnixMilli())
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for duplicates: %w", err)
	}
	return nil
}

// Holds reports, for each event, whether it is a duplicate of a stored one. It stores nothing.
func (s *Store) Holds(ctx context.Context, projectID uint64, events []Input) ([]bool, error) {
	rows, now := make([]*row, len(events)), s.options.Now()
	for i, in := range events {
		if in.Timestamp.IsZero() {
			in.Timestamp = now
		}
		rows[i] = &row{
			id: in.ID, idHash: xxh3.HashString(in.ID), event: in.Event, millis: in.Timestamp.UnixMilli(),
			distinctID: in.DistinctID, visitorMadeByServer: in.VisitorMadeByServer,
		}
	}
	snapshot, err := s.Changes.Latest(ctx, projectID)
	if err != nil {
		return nil, err
	}
	held, found := newHeldIDs(0), make([]bool, len(rows))
	if err := held.read(ctx, storedEvents{s.db, projectID, snapshot}, rows); err != nil {
		return nil, err
	}
	for i, r := range rows {
		found[i] = held.holds(r.sought(), r.millis)
	}
	return found, nil
}
