package profile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// sender says who sent an id's events. Of two, the greater holds. The sightings table stores these numbers.
type sender uint8

const (
	// unknownSender is that of a sighting that was stored without one. Below it, anyone may have sent every event.
	unknownSender  sender = 1
	writeKeySender sender = 2

	senderSQL = "toUInt8(if(min(from_anyone), 0, 2))"

	// PREWHERE finds the rows first, as from_anyone is worked out from the properties of older ones.
	sentByWriteKeySQL = `
SELECT DISTINCT distinct_id
FROM events
PREWHERE project_id = {project:UInt64} AND hour BETWEEN {first:DateTime('UTC')} AND {last:DateTime('UTC')} AND distinct_id IN ` + boundIDs + `
WHERE NOT from_anyone`
)

// findSenders marks the ids that a public update could absorb, and that the write key has sent an event of.
func (r *reader) findSenders(ctx context.Context, loaded people, batches []*ingest.Batch[Update]) error {
	atRisk := loaded.atRisk(batches)
	if len(atRisk) == 0 {
		return nil
	}
	sightings, err := r.sightings(ctx, atRisk)
	if err != nil {
		return err
	}
	var (
		unknown []string
		span    sighting
	)
	for id, seen := range sightings {
		if loaded[id].sentByWriteKey = seen.sender == writeKeySender; seen.sender == unknownSender {
			unknown, span = append(unknown, id), span.with(seen)
		}
	}
	for some := range slices.Chunk(unknown, idsPerStatement) {
		params := clickhouse.Params{
			"ids":   clickhouse.Strings(some),
			"first": clickhouse.Seconds(time.UnixMilli(span.first).Truncate(time.Hour)),
			"last":  clickhouse.Seconds(time.UnixMilli(span.last)),
		}
		err := r.query(ctx, "senders", clickhouse.Statement{SQL: sentByWriteKeySQL, Params: params}, func(row clickhouse.Row) error {
			var id string
			if err := row.Scan(&id); err != nil {
				return err
			}
			loaded[id].sentByWriteKey = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// atRisk is the ids that look anonymous and that a public update could absorb. Such a person has no aliases.
func (p people) atRisk(batches []*ingest.Batch[Update]) []string {
	ids := map[string]bool{}
	for _, batch := range batches {
		for _, u := range batch.Items {
			if !u.Public || !u.merges() {
				continue
			}
			if other := p.personOf(u.Alias); other.anonymous() {
				ids[other.id] = true
			}
			if person := p.personOf(u.ID); u.signedOut && person.anonymous() {
				ids[person.id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(ids))
}
