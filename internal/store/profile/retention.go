package profile

import (
	"context"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/store/event"
)

// personsPerExpiry bounds how long a project's writes stand still.
const personsPerExpiry = 10_000

// lapsedSQL has every person who has lapsed, and some whom an alias keeps.
const lapsedSQL = `
SELECT id
FROM profiles FINAL
WHERE project_id = {project:UInt64} AND person = '' AND posted_at < {cutoff:DateTime('UTC')}
  AND (origin = 'events' OR origin = 'unknown'
    AND (identified OR cityHash64(id) IN (SELECT cityHash64(id) FROM sightings WHERE project_id = {project:UInt64})))
  AND cityHash64(id) NOT IN (SELECT cityHash64(id) FROM sightings WHERE project_id = {project:UInt64} AND last_ms >= {cutoff_ms:Int64})`

// Expire removes the profiles that came from events and have had neither an event
// nor an update through the API since cutoff, and what else is kept of ids that old.
// It comes before the events' own expiry.
//
// A person ends with the insert of an expired version of their record, so a
// read sees all of them or nothing. The rows are deleted later, while writes go on.
func (s *Store) Expire(ctx context.Context, projectID uint64, cutoff time.Time) error {
	events, err := s.events.Changes.Latest(ctx, projectID)
	if last, _ := s.expiredTo.Load(projectID); err != nil || last == cutoff.Unix() && len(event.CellsOf(events).Between(0, cutoff.Unix())) == 0 {
		return err
	}
	r := s.reader(projectID, "expire")
	if err := s.Tend(ctx, projectID); err != nil {
		return err
	}
	var candidates []string
	params := clickhouse.Params{"cutoff": clickhouse.Seconds(cutoff), "cutoff_ms": clickhouse.Int(cutoff.UnixMilli())}
	if err := r.query(ctx, "lapsed", clickhouse.Statement{SQL: lapsedSQL, Params: params}, func(row clickhouse.Row) error {
		candidates = append(candidates, "")
		return row.Scan(&candidates[len(candidates)-1])
	}); err != nil {
		return err
	}
	return s.inUpkeep(ctx, projectID, func(ctx context.Context) error {
		for some := range slices.Chunk(candidates, personsPerExpiry) {
			// Both lanes stand still, as an event's update is stored before the event.
			err := s.events.Exclusive(ctx, projectID, func(ctx context.Context) error {
				return s.writer.Exclusive(ctx, projectID, func(ctx context.Context) error { return r.expire(ctx, some, cutoff) })
			})
			if err != nil {
				return err
			}
		}
		err := r.sweep(ctx, cutoff)
		if err == nil {
			s.expiredTo.Store(projectID, cutoff.Unix())
		}
		return err
	})
}

// expire ends those of the candidates who have lapsed as things stand now.
func (r *reader) expire(ctx context.Context, candidates []string, cutoff time.Time) error {
	loaded, err := r.load(ctx, candidates)
	if err != nil {
		return err
	}
	var persons []*record
	for _, id := range candidates {
		if person := loaded[id]; person.exists && person.person == "" && person.origin != fromAPI && person.postedAt < cutoff.Unix() {
			persons = append(persons, person)
		}
	}
	described, err := r.describe(ctx, persons)
	if err != nil {
		return err
	}
	var ended, aliases []record
	for i, person := range persons {
		if last := described[i].LastSeen; last == nil || last.Before(cutoff) {
			ended = append(ended, record{id: person.id, version: person.version + 1, origin: expired})
			for _, id := range person.aliases {
				aliases = append(aliases, record{id: id, version: person.version + 1, origin: expired})
			}
		}
	}
	// Aliases are found through their person, who therefore goes last.
	return r.insert(ctx, r.projectID, aliases, ended)
}

// sweep deletes the rows of expired ids, and the old sightings of ids that have no profile.
// It takes the ids from subqueries, as the engine keeps a mutation's text on disk.
func (r *reader) sweep(ctx context.Context, cutoff time.Time) error {
	// On a cluster, a table that a mutation names alone is only its own shard's part.
	var database string
	if err := r.query(ctx, "database", clickhouse.Statement{SQL: "SELECT currentDatabase()"}, func(row clickhouse.Row) error { return row.Scan(&database) }); err != nil {
		return err
	}
	among := func(key sqlast.Expr, table sqlast.Name, final bool, where sqlast.Expr) sqlast.Expr {
		from := sqlast.Qualified{Database: sqlast.Name(database), Table: table, Final: final}
		return sqlast.Op(key, sqlast.In, sqlast.Subquery(sqlast.Select{Columns: []sqlast.Expr{key}, From: from, Where: sqlast.And(owned(r.projectID), where)}))
	}
	// deleteIf spares the table a rewrite that would change nothing.
	deleteIf := func(table sqlast.Name, probe sqlast.Expr, steps ...sqlast.Expr) error {
		found, err := r.ids(ctx, "sweep", sqlast.Select{Columns: []sqlast.Expr{idColumn}, From: table, Where: sqlast.And(owned(r.projectID), probe), Limit: sqlast.Int(1)})
		for _, where := range steps {
			if err == nil && len(found) > 0 {
				err = r.delete(ctx, r.projectID, table, where)
			}
		}
		return err
	}

	// Only subqueries name origin, which the old table that a rebuild has kept may lack.
	isExpired := sqlast.Op(sqlast.Name("origin"), sqlast.Equal, sqlast.Bind(clickhouse.String(string(expired))))
	isMarker := among(sqlast.Call("tuple", idColumn, versionColumn), profilesTable, false, isExpired)
	// The expired versions go last, or a read could find those before them.
	if err := deleteIf(profilesTable, isExpired, sqlast.And(among(idColumn, profilesTable, true, isExpired), sqlast.Not(isMarker)), isMarker); err != nil {
		return err
	}
	isRecent := sqlast.Op(sqlast.Name("last_ms"), sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Int(cutoff.UnixMilli())))
	isLapsed := sqlast.And(sqlast.Not(isRecent), sqlast.Not(among(idColumn, sightingsTable, false, isRecent)), sqlast.Not(among(idColumn, profilesTable, false, nil)))
	return deleteIf(sightingsTable, isLapsed, isLapsed)
}
