package doctor

import (
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

const (
	maxLogRows = 1_000_000
	maxShapes  = 100
	// variantsPerShape are kept because statements that differ only in their values
	// may still differ in what matters: a JSON key, an offset, a rare value.
	variantsPerShape = 5
)

// ownClients matches Griddle's programs, whose statements nobody else can change.
const ownClients = "(^| )(" + remote.ClientName + "|" + remote.ProxyClientName + "|" + ClientName + ")/"

// logWindow takes {seconds:UInt64}.
const logWindow = `event_date >= toDate(now() - {seconds:UInt64}) - 1 AND event_time >= now() - {seconds:UInt64} AND type IN ('QueryFinish', 'ExceptionWhileProcessing')`

// costliest ranks the log's latest SELECTs. It carries no text, which is fetched for the winners alone.
func costliest(database string) string {
	return fmt.Sprint(`SELECT id, current_database, runs, shape_runs, shape_microseconds, shape_rows, shape_bytes, microseconds, rows, bytes, shape, all_microseconds
FROM (
	SELECT normalized_query_hash AS shape, current_database, argMax(query_id, ended) AS id, max(ended) AS last,
		count() AS runs, sum(took) AS microseconds, sum(read_rows) AS rows, sum(read_bytes) AS bytes,
		sum(runs) OVER same AS shape_runs, sum(microseconds) OVER same AS shape_microseconds,
		sum(rows) OVER same AS shape_rows, sum(bytes) OVER same AS shape_bytes, sum(microseconds) OVER () AS all_microseconds
	FROM (
		SELECT normalized_query_hash, current_database, cityHash64(query) AS variant, query_id, read_rows, read_bytes, event_time_microseconds AS ended,
			toUInt64(greatest(toUnixTimestamp64Micro(ended) - toUnixTimestamp64Micro(query_start_time_microseconds), 0)) AS took
		FROM system.query_log
		WHERE `, logWindow, ` AND is_initial_query AND query_kind = 'Select' AND arrayExists(database -> `, inDatabase(database), `, databases)
			AND NOT match(concat(client_name, ' ', http_user_agent), {griddle:String})
		ORDER BY event_date DESC, event_time DESC
		LIMIT `, maxLogRows, `
	)
	GROUP BY shape, current_database, variant
	WINDOW same AS (PARTITION BY shape, current_database)
)
ORDER BY shape_microseconds DESC, shape, runs DESC, last DESC
LIMIT `, variantsPerShape, ` BY shape, current_database
LIMIT `, maxShapes*variantsPerShape)
}

// logged is one variant of a shape of statement.
type logged struct {
	id    string
	shape loggedShape
	// own is the cost of this text, and whole that of all the shape's.
	own, whole Cost
}

type loggedShape struct {
	hash     uint64
	database string
}

func (e *exam) readLog(server Server) error {
	seconds := clickhouse.Uint(uint64(server.Since.Seconds()))
	var entries []logged
	var share ProxyShare
	err := e.read(costliest(server.Database), clickhouse.Params{
		"seconds": seconds, "database": clickhouse.String(server.Database), "griddle": clickhouse.String(ownClients),
	}, func(row clickhouse.Row) error {
		var entry logged
		var own, whole, all uint64
		err := row.Scan(&entry.id, &entry.shape.database, &entry.own.Runs, &entry.whole.Runs, &whole, &entry.whole.RowsRead, &entry.whole.BytesRead,
			&own, &entry.own.RowsRead, &entry.own.BytesRead, &entry.shape.hash, &all)
		share.Total = time.Duration(all) * time.Microsecond
		entry.own.Elapsed, entry.whole.Elapsed = time.Duration(own)*time.Microsecond, time.Duration(whole)*time.Microsecond
		entries = append(entries, entry)
		return err
	})
	texts := map[string]Statement{}
	if err == nil && len(entries) > 0 {
		ids := clickhouse.Strings(mapped(entries, func(entry logged) string { return entry.id }))
		err = e.read(`SELECT query_id, query, toBool(Settings['final'] = '1') FROM system.query_log WHERE `+logWindow+` AND query_id IN {ids:Array(String)}
LIMIT 1 BY query_id LIMIT `+fmt.Sprint(len(entries)), clickhouse.Params{"seconds": seconds, "ids": ids}, func(row clickhouse.Row) error {
			var id string
			var text Statement
			err := row.Scan(&id, &text.SQL, &text.Final)
			texts[id] = text
			return err
		})
	}
	switch {
	case err != nil:
		e.note("No logged query was examined, as system.query_log could not be read: %s.", reason(err))
		return e.ctx.Err()
	case len(entries) == 0:
		e.note("The query log has no SELECT on these tables in the last %s.", server.Since)
	}
	for i, cost := range apportion(entries) {
		statement := texts[entries[i].id]
		statement.Cost = cost
		if err := e.addRun(statement, entries[i].shape.database); err != nil {
			return err
		}
		if e.proxyServes(statement, entries[i].shape.database, entries[i].whole) {
			share.Served += cost.Elapsed
		}
	}
	if share.Total > 0 {
		e.proxy = &share
	}
	return nil
}

// apportion spreads the cost of each shape's dropped variants evenly over those that were kept.
func apportion(entries []logged) []Cost {
	kept, left := map[loggedShape]Cost{}, map[loggedShape]uint64{}
	for _, entry := range entries {
		sum := kept[entry.shape]
		sum.add(entry.own)
		kept[entry.shape] = sum
		left[entry.shape]++
	}
	return mapped(entries, func(entry logged) Cost {
		sum, among := kept[entry.shape], left[entry.shape]
		extra := Cost{
			Runs: (entry.whole.Runs - sum.Runs) / among, Elapsed: (entry.whole.Elapsed - sum.Elapsed) / time.Duration(among),
			RowsRead: (entry.whole.RowsRead - sum.RowsRead) / among, BytesRead: (entry.whole.BytesRead - sum.BytesRead) / among,
		}
		sum.add(extra)
		kept[entry.shape], left[entry.shape] = sum, among-1
		extra.add(entry.own)
		return extra
	})
}
