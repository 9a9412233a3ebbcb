package precompute

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// grace is how long rows outlive their listing. It is longer than another
// server keeps a list, plus the longest that a read or a build step runs.
const grace = 30 * time.Minute

// Flush stores which buckets reads have used, so that they do not expire.
func (s *Store) Flush(ctx context.Context) error {
	s.erasures.flushing.Lock()
	defer s.erasures.flushing.Unlock()
	facts := slices.DeleteFunc(s.usage.take(s.now()), func(f fact) bool { return s.erasures.of(f.project).erased.Load() })
	return s.registry.write(ctx, facts)
}

// Sweep retires the buckets that have expired or been built again, and deletes
// the rows of those retired earlier, and of builds that never finished.
func (s *Store) Sweep(ctx context.Context) error {
	if err := s.Flush(ctx); err != nil {
		return err
	}
	now := s.now()
	err := s.registry.retire(ctx, clickhouse.Statement{
		SQL: `SELECT project_id, shape, bucket
FROM (
  SELECT project_id, shape, bucket, max(expires_ms) AS expires,
    row_number() OVER (PARTITION BY project_id, shape, max(from_ms), max(to_ms) ORDER BY max(as_of_ms) DESC, bucket) AS recency
  FROM buckets
  GROUP BY project_id, shape, bucket
  HAVING max(retired_ms) = 0
)
WHERE expires < {now:Int64} OR recency > 1`,
		Params: clickhouse.Params{"now": clickhouse.Int(now.UnixMilli())},
		Tag:    "precompute/sweep",
	}, now)
	if err != nil {
		return err
	}
	return s.deleteUnlisted(ctx, now.Add(-grace))
}

// makeRoomForShape retires a project's least recently used shapes, down to one under the cap.
func (s *Store) makeRoomForShape(ctx context.Context, project uint64) error {
	if err := s.Flush(ctx); err != nil {
		return err
	}
	return s.registry.retire(ctx, clickhouse.Statement{
		SQL: `SELECT project_id, shape, arrayJoin(ids)
FROM (
  SELECT project_id, shape, groupArray(bucket) AS ids, row_number() OVER (ORDER BY max(used) DESC, shape) AS recency
  FROM (
    SELECT project_id, shape, bucket, max(used_ms) AS used FROM buckets
    WHERE project_id = {project:UInt64}
    GROUP BY project_id, shape, bucket
    HAVING max(retired_ms) = 0
  )
  GROUP BY project_id, shape
)
WHERE recency >= {cap:Int64}`,
		Params: clickhouse.Params{"project": clickhouse.Uint(project), "cap": clickhouse.Int(int64(s.options.MaxShapes))},
		Tag:    "precompute/sweep",
	}, s.now())
}

// deleteUnlisted deletes what has been off the lists since before cutoff.
func (s *Store) deleteUnlisted(ctx context.Context, cutoff time.Time) error {
	params := clickhouse.Params{"cutoff": clickhouse.Int(cutoff.UnixMilli()), "first_recent": clickhouse.Uint(firstBucketID(cutoff))}
	err := s.deleteFound(ctx, "buckets", `SELECT bucket FROM {table:Identifier} WHERE retired_ms BETWEEN 1 AND {cutoff:Int64}`, params)
	if err != nil {
		return err
	}
	tables, err := s.listRowTables(ctx)
	for _, table := range tables {
		if err != nil {
			break
		}
		err = s.deleteFound(ctx, table, `SELECT CAST(bucket, 'UInt64') FROM (SELECT bucket FROM {table:Identifier} GROUP BY bucket)
WHERE bucket < {first_recent:UInt64} AND bucket NOT IN (SELECT bucket FROM buckets)`, params)
	}
	return err
}

// deleteFound deletes from a table the buckets that a query of it finds.
func (s *Store) deleteFound(ctx context.Context, table, find string, params clickhouse.Params) error {
	params["table"] = clickhouse.Identifier(table)
	ids, err := clickhouse.Values[uint64](ctx, s.db, clickhouse.Statement{SQL: find, Params: params, Tag: "precompute/sweep"})
	if err != nil {
		return fmt.Errorf("find what to delete from %s: %w", table, err)
	}
	// A mutation's text holds its values, and must stay under the engine's limit on that.
	const idsPerMutation = 5000
	for start := 0; start < len(ids) && err == nil; start += idsPerMutation {
		err = s.deleteWhere(ctx, table, "bucket IN {value:Array(UInt64)}", clickhouse.Uints(ids[start:min(start+idsPerMutation, len(ids))]))
	}
	return err
}

func (s *Store) deleteWhere(ctx context.Context, table, condition string, value clickhouse.Param) error {
	err := s.db.Exec(ctx, clickhouse.Statement{
		SQL:      "ALTER TABLE {table:Identifier} DELETE WHERE " + condition,
		Params:   clickhouse.Params{"table": clickhouse.Identifier(table), "value": value},
		Settings: clickhouse.Settings{"mutations_sync": "1"},
		Tag:      "precompute/delete",
	})
	if err != nil {
		return fmt.Errorf("delete from %s: %w", table, err)
	}
	return nil
}

func (s *Store) listRowTables(ctx context.Context) ([]string, error) {
	return clickhouse.Values[string](ctx, s.db, clickhouse.Statement{
		SQL:    `SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(name, {prefix:String})`,
		Params: clickhouse.Params{"prefix": clickhouse.String(RowTablePrefix)},
		Tag:    "precompute/sweep",
	})
}
