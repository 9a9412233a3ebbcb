package event

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

const (
	// A UUIDv7 anchors the events from anchorLead before its time to anchorSpan after.
	anchorLead = millisPerHour
	anchorSpan = 25 * millisPerHour
	// sessionGap is the longest pause within a server-made session.
	sessionGap = millisPerHour / 2
)

// joinSession puts the row in the session of that id and of the row's anchor.
// The anchor bounds a session in time, whatever its id is reused for.
func (r *row) joinSession(id string) {
	anchor := r.millis - r.millis%millisPerDay
	if born, ok := timeOfUUIDv7(id); ok && r.millis >= born-anchorLead && r.millis < born+anchorSpan {
		anchor = born
	}
	r.sessionID = id
	r.sessionKey = sessionKey(id, anchor)
	r.anchorHour = hourOf(anchor)
}

func sessionKey(id string, anchor int64) uint64 { return xxh3.HashStringSeed(id, uint64(anchor)) }

// SessionPlace is where the table holds a session: in a span of time, under a session_key.
type SessionPlace struct {
	From, To time.Time
	Key      uint64
}

// OwnPlace is that of the session that a UUIDv7 anchors. Any other id has none.
func OwnPlace(id string) (SessionPlace, bool) {
	born, ok := timeOfUUIDv7(id)
	return SessionPlace{time.UnixMilli(born - anchorLead), time.UnixMilli(born + anchorSpan), sessionKey(id, born)}, ok
}

// PlaceOnDay is that of the session that the UTC day of an instant anchors.
func PlaceOnDay(id string, instant time.Time) SessionPlace {
	day := instant.Truncate(24 * time.Hour)
	return SessionPlace{day, day.Add(24 * time.Hour), sessionKey(id, day.UnixMilli())}
}

func timeOfUUIDv7(text string) (millis int64, ok bool) {
	id, err := uuid.Parse(text)
	if err != nil || id.Version() != 7 {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(id[:]) >> 16), true
}

// UUIDv7 makes the id of an instant in Unix milliseconds, with random's bits.
func UUIDv7(millis int64, random func() uint64) string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(millis)<<16|0x7000|random()&0xfff)
	binary.BigEndian.PutUint64(id[8:], 1<<63|random()>>2)
	return id.String()
}

func newUUIDv7(millis int64) string { return UUIDv7(millis, rand.Uint64) }

// stretch is a part of a server-made session in which no pause exceeds twice
// the gap, so an instant is near one of its events just when it is near the stretch.
type stretch struct {
	sessionID   string
	first, last int64
}

// madeSessions holds, by visitor, the stretches that a commit's events could join.
type madeSessions map[uint64][]stretch

// An hour is twice the gap, so a session's events of one hour are a stretch.
const madeSessionsSQL = `
SELECT visitor, session_id, min(timestamp), max(timestamp)
FROM events
WHERE project_id = {project:UInt64} AND hour IN CAST({hours:Array(Int64)} AS Array(DateTime('UTC')))
  AND session_made_by_server AND visitor IN {visitors:Array(UInt64)}
GROUP BY visitor, session_id, hour`

// readMadeSessions makes one look-up for all the rows that lack a session.
func readMadeSessions(ctx context.Context, db clickhouse.DB, projectID uint64, rows []*row) (madeSessions, error) {
	sessions, hours := madeSessions{}, hourSet{}
	for _, r := range rows {
		if r.sessionID == "" {
			sessions[r.visitor] = nil
			hours.addAround(r.millis, sessionGap)
		}
	}
	if len(sessions) == 0 {
		return sessions, nil
	}
	_, err := db.Query(ctx, clickhouse.Statement{
		SQL: madeSessionsSQL,
		Params: clickhouse.Params{
			"project":  clickhouse.Uint(projectID),
			"hours":    clickhouse.Ints(slices.Collect(maps.Keys(hours))),
			"visitors": clickhouse.Uints(slices.Collect(maps.Keys(sessions))),
		},
		Tag: "event.write/sessions",
	}, func(result clickhouse.Row) error {
		var (
			visitor     uint64
			id          string
			first, last time.Time
		)
		if err := result.Scan(&visitor, &id, &first, &last); err != nil {
			return err
		}
		sessions[visitor] = append(sessions[visitor], stretch{id, first.UnixMilli(), last.UnixMilli()})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("look up sessions: %w", err)
	}
	return sessions, nil
}

// assign gives a session to each of one batch's rows that lacks one, in time order.
func (m madeSessions) assign(batch []*row) {
	var lacking []*row
	for _, r := range batch {
		if r.sessionID == "" {
			lacking = append(lacking, r)
		} else if r.sessionMadeByServer {
			m.record(r)
		}
	}
	slices.SortFunc(lacking, func(a, b *row) int { return cmp.Compare(a.millis, b.millis) })
	for _, r := range lacking {
		id := m.earliestNear(r)
		if id == "" {
			id = newUUIDv7(r.millis)
		}
		r.joinSession(id)
		r.sessionMadeByServer = true
		m.record(r)
	}
}

// earliestNear compares ids, which sort by the time they were made at. That is
// the order of the sessions' starts too: a session cannot grow back past an
// earlier one, which would take the events in between.
func (m madeSessions) earliestNear(r *row) (sessionID string) {
	for _, s := range m[r.visitor] {
		if s.isNear(r.millis) && (sessionID == "" || s.sessionID < sessionID) {
			sessionID = s.sessionID
		}
	}
	return sessionID
}

func (m madeSessions) record(r *row) {
	stretches, wanted := m[r.visitor]
	if !wanted {
		return
	}
	for i, s := range slices.Backward(stretches) {
		if s.sessionID == r.sessionID && s.isNear(r.millis) {
			stretches[i].first, stretches[i].last = min(s.first, r.millis), max(s.last, r.millis)
			return
		}
	}
	m[r.visitor] = append(stretches, stretch{r.sessionID, r.millis, r.millis})
}

func (s stretch) isNear(millis int64) bool {
	return millis >= s.first-sessionGap && millis <= s.last+sessionGap
}
