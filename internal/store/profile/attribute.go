package profile

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// carriedSQL is what the ids' events set before setters were recorded. Later events prove nothing, as anyone can send one.
const carriedSQL = `
SELECT DISTINCT distinct_id, JSONExtractRaw(properties, '$set'), JSONExtractRaw(properties, '$set_once')
FROM events
PREWHERE project_id = {project:UInt64} AND hour >= {first:DateTime('UTC')} AND distinct_id IN ` + boundIDs + `
WHERE arrival < (SELECT (toUInt64(min(applied_at)) + 1) * 1000000 FROM schema_migrations WHERE version = 11)`

// attribute finds the setters of the unattributed properties that stand in the way of
// a public update. A value that an event carried is taken to be anyone's, and any other
// came through the API. That costs a scan, so it is done once for a person, and only at need.
func (r *reader) attribute(ctx context.Context, loaded people, batches []*ingest.Batch[Update]) error {
	contested := map[string]*record{}
	for _, person := range loaded.contested(batches) {
		for _, id := range person.ids() {
			contested[id] = person
		}
	}
	if len(contested) == 0 {
		return nil
	}
	ids := slices.Sorted(maps.Keys(contested))
	sightings, err := r.sightings(ctx, ids)
	if err != nil {
		return err
	}
	var seen sighting
	for _, one := range sightings {
		seen = seen.with(one)
	}
	for some := range slices.Chunk(slices.Sorted(maps.Keys(sightings)), idsPerStatement) {
		params := clickhouse.Params{"ids": clickhouse.Strings(some), "first": clickhouse.Seconds(time.UnixMilli(seen.first).Truncate(time.Hour))}
		err := r.query(ctx, "carried", clickhouse.Statement{SQL: carriedSQL, Params: params}, func(row clickhouse.Row) error {
			var id, set, setOnce string
			if err := row.Scan(&id, &set, &setOnce); err != nil {
				return err
			}
			for _, carried := range slices.Concat(members(gjson.Parse(set)), members(gjson.Parse(setOnce))) {
				if held := contested[id].setting(carried.Name); held.by == unattributed && sameValue(held.value, carried.Value) {
					contested[id].attributeTo(anyone, carried.Name)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, id := range ids {
		person := contested[id]
		person.attributeTo(writeKey, person.namesSetBy(unattributed)...)
		person.changed = true
	}
	return nil
}

// sameValue does not mind how the engine spells a number or an escape.
func sameValue(a, b event.Value) bool {
	return reflect.DeepEqual(gjson.Parse(string(a)).Value(), gjson.Parse(string(b)).Value())
}

// contested is the persons with an unattributed property that a public update would change or absorb.
func (p people) contested(batches []*ingest.Batch[Update]) (persons []*record) {
	listed := map[*record]bool{}
	list := func(person *record, contested bool) {
		if contested && !listed[person] {
			listed[person], persons = true, append(persons, person)
		}
	}
	for _, batch := range batches {
		for _, u := range batch.Items {
			if !u.Public {
				continue
			}
			person := p.personOf(u.ID)
			for _, property := range u.Set {
				held := person.setting(property.Name)
				list(person, held.by == unattributed && held.value != property.Value.Compact())
			}
			for _, name := range u.Unset {
				list(person, person.setters[name] == unattributed)
			}
			if u.merges() {
				other := p.personOf(u.Alias)
				list(other, !other.identified && len(other.namesSetBy(unattributed)) > 0)
			}
		}
	}
	return persons
}

// keptBySDK reports whether a property is one, such as $browser, that SDKs set by themselves.
func keptBySDK(name string) bool {
	return strings.HasPrefix(name, "$") && name != "$name" && name != "$email"
}
