package event

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// duplicateWindow is how close in time two events of one id are the same event.
const duplicateWindow = millisPerDay

// heldIDs holds the timestamps under which a project has each id. Nearly every
// id has one, which is kept apart to spare it a slice.
type heldIDs struct {
	first map[string]int64
	later map[string][]int64
}

func newHeldIDs(size int) heldIDs {
	return heldIDs{first: make(map[string]int64, size), later: map[string][]int64{}}
}

func (h heldIDs) add(id string, millis int64) {
	if _, held := h.first[id]; held {
		h.later[id] = append(h.later[id], millis)
	} else {
		h.first[id] = millis
	}
}

// claim adds the row's id and reports true, unless the row is a duplicate.
func (h heldIDs) claim(r *row) bool {
	if r.idMadeByServer {
		return true
	}
	isNear := func(millis int64) bool { return max(millis-r.millis, r.millis-millis) <= duplicateWindow }
	if first, held := h.first[r.id]; held && (isNear(first) || slices.ContainsFunc(h.later[r.id], isNear)) {
		return false
	}
	h.add(r.id, r.millis)
	return true
}

// The scan reads hashes alone. The ids behind the few that match are read too,
// so two ids with one hash are still two events.
const heldIDsSQL = `
SELECT id, timestamp
FROM events
PREWHERE id_hash IN {hashes:Array(UInt64)}
WHERE project_id = {project:UInt64} AND hour IN CAST({hours:Array(Int64)} AS Array(DateTime('UTC')))`

// read adds what the table holds of the suspects' ids. It reads the hours around
// each suspect, not the span between them, so a straggler costs only its own days.
func (h heldIDs) read(ctx context.Context, db clickhouse.DB, projectID uint64, suspects []*row) error {
	if len(suspects) == 0 {
		return nil
	}
	hashes, own, hours := make([]uint64, len(suspects)), hourSet{}, hourSet{}
	for i, r := range suspects {
		hashes[i] = r.idHash
		own.addAround(r.millis, 0)
	}
	for hour := range own {
		hours.addAround(hour*1000, duplicateWindow)
	}
	_, err := db.Query(ctx, clickhouse.Statement{
		SQL: heldIDsSQL,
		Params: clickhouse.Params{
			"project": clickhouse.Uint(projectID),
			"hours":   clickhouse.Ints(slices.Collect(maps.Keys(hours))),
			"hashes":  clickhouse.Uints(hashes),
		},
		Tag: "event.write/duplicates",
	}, func(result clickhouse.Row) error {
		var (
			id        string
			timestamp time.Time
		)
		if err := result.Scan(&id, &timestamp); err != nil {
			return err
		}
		h.add(id, timestamp.UnixMilli())
		return nil
	})
	if err != nil {
		return fmt.Errorf("look for duplicates: %w", err)
	}
	return nil
}
