package requestlog

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

const (
	demandSpan = 48 * time.Hour
	minReads   = 2
	// A shape that is costly to build has to be asked for more often to be worth it.
	minCostlyReads = 5
	costlyRows     = 20_000_000
	costlyTime     = 10 * time.Second
	// maxDemand leaves half of a project's shapes to those that just missed.
	maxDemand = 100
)

const demandSQL = `
SELECT project_id, argMax(route, time), argMax(request, time), argMax(tenant, time), zone, argMax(uniques, time)
FROM requests
WHERE kind = 'read' AND route != '' AND time >= {since:DateTime64(3, 'UTC')}
GROUP BY project_id, tag, shape, zone
HAVING count() >= if(max(rows_read) >= {costly_rows:Int64} OR max(elapsed_ms) >= {costly_ms:Int64}, {costly_reads:Int64}, {reads:Int64})
ORDER BY project_id, count() DESC, max(time) DESC, shape
LIMIT {limit:Int64} BY project_id`

// Demand gives, by project, the latest request for each shape that users keep
// asking for, the most frequent first. Builds and shadow reads are no demand.
func (l *Log) Demand(ctx context.Context) (map[uint64][]Question, error) {
	if err := l.Flush(ctx); err != nil {
		return nil, err
	}
	demand := map[uint64][]Question{}
	_, err := l.db.Query(ctx, clickhouse.Statement{SQL: demandSQL, Tag: "requestlog/demand", Params: clickhouse.Params{
		"since":        clickhouse.Time(l.now().Add(-demandSpan)),
		"reads":        clickhouse.Int(minReads),
		"costly_reads": clickhouse.Int(minCostlyReads),
		"costly_rows":  clickhouse.Int(costlyRows),
		"costly_ms":    clickhouse.Int(costlyTime.Milliseconds()),
		"limit":        clickhouse.Int(maxDemand),
	}}, func(row clickhouse.Row) error {
		var project uint64
		var q Question
		err := row.Scan(&project, &q.Route, &q.Request, &q.Tenant, &q.Zone, &q.Uniques)
		demand[project] = append(demand[project], q)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read demand from the request log: %w", err)
	}
	return demand, nil
}
