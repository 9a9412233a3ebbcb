package cluster

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// allTables stands for a table's name where every replicated one is meant.
const allTables = ""

// progress is how far one replica had got at some instant, so that others can be brought as far.
type progress struct {
	table string
	// logs has the last entry of each table's replication log.
	logs map[string]uint64
	// writer, unless it is nil, is the only replica whose parts matter. Another's may be stuck on a host that has died.
	writer *replica
	// withChanges adds mutations and changes of columns, less the mutations that were still running.
	withChanges bool
	running     []string
}

const (
	ofTables = "database = currentDatabase() AND (table = {table:String} OR {table:String} = '')"
	// is_done alone would do, but it is set up to some seconds late.
	unfinishedMutations = "system.mutations WHERE " + ofTables + " AND parts_to_do > 0 AND NOT is_done"

	logsSQL    = "SELECT table, log_max_index, is_readonly OR zookeeper_exception != '' FROM system.replicas WHERE " + ofTables
	runningSQL = "SELECT concat(table, '/', mutation_id) FROM " + unfinishedMutations
	backlogSQL = `
SELECT 1 FROM ` + unfinishedMutations + ` AND NOT has({running:Array(String)}, concat(table, '/', mutation_id))
UNION ALL
SELECT 1 FROM system.replication_queue WHERE ` + ofTables + ` AND type = 'ALTER_METADATA'`
)

func (p progress) statement(sql string) clickhouse.Statement {
	return clickhouse.Statement{SQL: sql, Tag: "cluster.sync", Settings: unlogged, Params: clickhouse.Params{
		"table": clickhouse.String(p.table), "running": clickhouse.Strings(p.running),
	}}
}

// measure fills in how far the replica has got.
func (r *replica) measure(ctx context.Context, p progress) (_ progress, err error) {
	if p.logs, err = r.readLogs(ctx, p); err != nil || !p.withChanges {
		return p, err
	}
	p.running, err = clickhouse.Values[string](ctx, r.local, p.statement(runningSQL))
	return p, err
}

var errNoKeeper = fmt.Errorf("%w: a replica has lost its session with Keeper", clickhouse.ErrUnreachable)

func (r *replica) readLogs(ctx context.Context, p progress) (map[string]uint64, error) {
	logs, cutOff := map[string]uint64{}, false
	_, err := r.local.Query(ctx, p.statement(logsSQL), func(row clickhouse.Row) error {
		var table string
		var last uint64
		var failed uint8
		err := row.Scan(&table, &last, &failed)
		logs[table], cutOff = last, cutOff || failed == 1
		return err
	})
	if err == nil && cutOff {
		err = errNoKeeper
	}
	return logs, err
}

// reach returns once the replica has got as far.
func (r *replica) reach(ctx context.Context, p progress) error {
	// The Keeper node that this replica asks may itself be behind.
	err := poll(ctx, func() (bool, error) {
		seen, err := r.readLogs(ctx, p)
		for table, last := range p.logs {
			if own, exists := seen[table]; err == nil && !exists {
				return false, fmt.Errorf("%w: it lacks the table %s", errBehind, table)
			} else if own < last {
				return false, err
			}
		}
		return true, err
	})
	for table := range p.logs {
		if err == nil {
			err = r.fetch(ctx, table, p.writer)
		}
	}
	if err != nil || !p.withChanges {
		return err
	}
	return poll(ctx, func() (bool, error) {
		backlog, err := clickhouse.Values[uint8](ctx, r.local, p.statement(backlogSQL))
		return len(backlog) == 0, err
	})
}

// fetch returns once the replica has a table's parts, or those of one writer, and has dropped the partitions that are gone.
func (r *replica) fetch(ctx context.Context, table string, writer *replica) error {
	// The server goes on waiting after its caller has hung up, so each wait is short.
	wait := strconv.Itoa(int(2 * patience / time.Second))
	statement := clickhouse.Statement{
		SQL: "SYSTEM SYNC REPLICA " + sqlparse.QuoteName(table) + " LIGHTWEIGHT", Tag: "cluster.sync",
		Settings: unlogged.With(clickhouse.Settings{"receive_timeout": wait, "max_execution_time": wait}),
	}
	if writer != nil {
		statement.SQL += " FROM " + sqlparse.Quote(writer.address)
	}
	return poll(ctx, func() (bool, error) {
		if err := r.local.Exec(ctx, statement); !clickhouse.HasCode(err, clickhouse.TimeoutExceeded) {
			return true, err
		}
		return false, nil
	})
}

// poll asks until the answer is yes or a failure, less and less often.
func poll(ctx context.Context, ask func() (bool, error)) error {
	for interval := 2 * time.Millisecond; ; interval = min(2*interval, heartbeat/2) {
		if yes, err := ask(); yes || err != nil {
			return err
		}
		if err := pause(ctx, interval); err != nil {
			return err
		}
	}
}
