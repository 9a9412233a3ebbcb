package parts

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// None of these columns costs a request to Keeper.
const replicasSQL = `SELECT HOST AS host, toUInt64(inserts_in_queue) AS inserts, toUInt64(absolute_delay) AS delay
FROM system.replicas WHERE database = {stored_database:String} AND table = {stored_table:String}`

const firstPause, longestPause = 5 * time.Millisecond, 200 * time.Millisecond

// delays has the delay of each replica that answered, by host.
type delays map[string]time.Duration

// readDelays asks the replicas how far behind they are. With wait, it first lets each
// fetch what was inserted before the call, which takes it under schema.StaleAfter unless it is stale.
func readDelays(ctx context.Context, db clickhouse.DB, storage schema.Storage, wait bool) (delays, error) {
	if !storage.Replicated() {
		return delays{}, nil
	}
	began, caughtUp := time.Now(), map[string]bool{}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		found, waited, fetching := delays{}, time.Since(began), false
		_, err := db.Query(ctx, storage.Ask("attach/replicas", replicasSQL), func(row clickhouse.Row) error {
			var host string
			var inserts, seconds uint64
			err := row.Scan(&host, &inserts, &seconds)
			found[host] = time.Duration(seconds) * time.Second
			// Under steady inserts, a queue may never be empty. It is enough that all in it are newer than the call.
			caughtUp[host] = caughtUp[host] || inserts == 0 && seconds == 0 || found[host]+time.Second <= waited
			fetching = fetching || !caughtUp[host] && found[host] < schema.StaleAfter
			return err
		})
		if err != nil || !wait || !fetching {
			return found, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// isStale reports whether a host lacks writes, or may. A Distributed table does not read such a one.
func (d delays) isStale(storage schema.Storage, host string) bool {
	delay, answered := d[host]
	return storage.Hosts[host].KeeperPath != "" && (!answered || delay >= schema.StaleAfter)
}

// behind is how old the writes can be that even the best replica of some shard lacks. It is 0 if each shard has one that is not stale.
func (d delays) behind(storage schema.Storage) (worst time.Duration) {
	best := map[string]time.Duration{}
	for host, delay := range d {
		shard := shardOf(storage, host)
		if known, seen := best[shard]; !seen || delay < known {
			best[shard] = delay
		}
	}
	for _, delay := range best {
		if delay >= schema.StaleAfter {
			// The engine has dropped the fraction of a second.
			worst = max(worst, delay+time.Second)
		}
	}
	return worst
}

// shardOf is equal for hosts that replicate each other.
func shardOf(storage schema.Storage, host string) string {
	if path := storage.Hosts[host].KeeperPath; path != "" {
		return path
	}
	return host
}
