package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/sqlast"
)

const dayMillis = 24 * hourMillis

// periodOf numbers days from that of noTime.
func periodOf(millis int64) uint32 { return uint32((millis - noTime) / dayMillis) }

const expiringSQL = `SELECT DISTINCT project_id FROM index_catalog FINAL WHERE kind = 'index' AND JSONHas(document, 'retention')`

// Expire removes, in whole hours, the documents that are older than their index's retention.
func (s *Store) Expire(ctx context.Context) error {
	var projects []uint64
	_, err := s.db.Query(ctx, clickhouse.Statement{SQL: expiringSQL, Tag: "index.expire"}, func(row clickhouse.Row) error {
		projects = append(projects, 0)
		return row.Scan(&projects[len(projects)-1])
	})
	for _, projectID := range projects {
		err = errors.Join(err, s.change(ctx, projectID, func(ctx context.Context, e *edit) error {
			for _, index := range slices.Collect(maps.Values(e.indexes)) {
				if err := e.expire(ctx, index); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return err
}

func (e *edit) expire(ctx context.Context, index *Index) error {
	if index.Retention == 0 {
		return nil
	}
	// A document without a time has no age.
	cutoff := hourOf(time.Now().Add(-index.Retention).UnixMilli())
	kept := index.cells.without(firstTime, cutoff)
	if len(kept) == 0 && index.Stream == "" && index.Created().UnixMilli() < cutoff && index.TimeField != "" {
		return e.drop(ctx, []*Index{index})
	}
	if len(kept) == len(index.cells) {
		return nil
	}

	e.update(index.Name, func(index *Index) {
		index.cells, index.Unsettled = kept, true
		index.leaving = sqlast.And(sqlast.Op(timeColumn, sqlast.GreaterOrEqual, instant(firstTime)), sqlast.Op(timeColumn, sqlast.Less, instant(cutoff)))
	})
	if err := e.publish(ctx); err != nil {
		return err
	}
	e.holder.awaitReaders()

	partitions, err := e.partitions(ctx, index.Table)
	for _, part := range partitions {
		switch {
		case err != nil || part.indexID != index.ID || part.period > periodOf(cutoff):
		case part.period == 0 || part.period == periodOf(cutoff):
			params := part.params(index.Table)
			params["from"], params["to"] = clickhouse.Int(firstTime), clickhouse.Int(cutoff)
			err = e.exec(ctx, "expire", "ALTER TABLE {table:Identifier} DELETE IN "+partitionSQL+
				" WHERE time >= fromUnixTimestamp64Milli({from:Int64}) AND time < fromUnixTimestamp64Milli({to:Int64})", params)
		default:
			err = e.dropPartition(ctx, index.Table, part)
		}
	}
	e.update(index.Name, func(index *Index) { index.leaving, index.Unsettled = nil, false })
	return err
}
