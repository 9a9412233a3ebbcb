package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// readSettings keep an answer whole and fresh, whatever the server's profile says.
var readSettings = clickhouse.Settings{
	"skip_unavailable_shards":  "0",
	"distributed_product_mode": "global",
	// An INSERT SELECT must have ended when it returns, with each row on its own shard.
	"distributed_foreground_insert":      "1",
	"parallel_distributed_insert_select": "0",
	// The route picks the replicas.
	"prefer_localhost_replica":                  "1",
	"max_replica_delay_for_distributed_queries": "0",
	"max_parallel_replicas":                     "1",
	"select_sequential_consistency":             "0",
}

var errNotReplicated = errors.New("its tables were made before the shard had replicas; take a backup without them, and restore it into a new database")

// connect checks a host, and makes the databases and the driver's own tables there.
func (db *DB) connect(ctx context.Context, r *replica) (err error) {
	var front, local *remote.DB
	defer func() { err = errors.Join(err, closeAll(front, local)) }()
	if front, err = remote.Open(ctx, remote.Options{DSN: db.dsn, Address: r.address, Database: db.database, Settings: readSettings}); err != nil {
		return err
	}
	settings := readSettings.With(r.shard.writeSettings(quorumTimeout))
	if local, err = remote.Open(ctx, remote.Options{DSN: db.dsn, Address: r.address, Database: db.localName(), Settings: settings}); err != nil {
		return err
	}
	if err := local.CheckOneServer(ctx); err != nil {
		return err
	}
	if err := db.prepare(ctx, r, local); err != nil {
		return err
	}
	hosts, err := db.list(ctx, local)
	if err == nil && r.local == nil {
		db.locked(func() {
			r.readsItself = slices.ContainsFunc(hosts, func(host listed) bool { return host.isItself && host.address == r.address })
			r.front, r.local, front, local = front, local, nil, nil
		})
	}
	return err
}

// misfitsSQL gives "" for a table that is not replicated, and any other name that the host has as a replica.
const misfitsSQL = `
SELECT '' FROM system.tables WHERE database = currentDatabase() AND name = 'schema_migrations' AND engine = 'MergeTree'
UNION ALL
SELECT replica_name FROM system.replicas WHERE database = currentDatabase() AND replica_name != {address:String}`

func (db *DB) prepare(ctx context.Context, r *replica, local *remote.DB) error {
	// The versions of a profile would come to lie on two shards, and both would count.
	if was, err := placeOf(ctx, local); err != nil {
		return err
	} else if place := db.place(r.shard); was != "" && was != place {
		return fmt.Errorf("the shards have changed: %s holds %s, and is now listed as %s; to move the data, take a backup on the old cluster and restore it on the new", local, was, place)
	}
	if !db.replicated() {
		return nil
	}
	changes := []string{
		createIntentsSQL,
		"CREATE TABLE IF NOT EXISTS " + hostTable + " (nothing UInt8) ENGINE = Null",
		"ALTER TABLE " + hostTable + " ADD COLUMN IF NOT EXISTS " + sqlparse.QuoteName(r.address) + " UInt8",
	}
	if r.shard.replicated() {
		find := clickhouse.Statement{SQL: misfitsSQL, Params: clickhouse.Params{"address": clickhouse.String(r.address)}, Tag: "cluster.open"}
		switch misfits, err := clickhouse.Values[string](ctx, local, find); {
		case err != nil:
			return err
		case slices.Contains(misfits, ""):
			return fmt.Errorf("%s: %w", local, errNotReplicated)
		case len(misfits) > 0:
			return fmt.Errorf("the replica %s is now listed as %s; list it as before, or drop its two databases to have it filled as a new one", misfits[0], r.address)
		}
		changes = append(changes, replicated(createEvictionsSQL, db.keeperPath(r.shard, evictionsTable), r.address))
	}
	for _, change := range changes {
		if err := exec(ctx, local, change); err != nil {
			return err
		}
	}
	return nil
}

// place names a shard's share of the keys.
func (db *DB) place(s *shard) string {
	return fmt.Sprintf("shard %d of the slots %v", s.position, db.slots)
}

// placeOf is "" for a host that is not filled.
func placeOf(ctx context.Context, local *remote.DB) (place string, err error) {
	const sql = "SELECT comment FROM system.tables WHERE database = currentDatabase() AND name = 'place'"
	err = clickhouse.Scan(ctx, local, clickhouse.Statement{SQL: sql, Tag: "cluster.open"}, &place)
	return place, err
}

// markFilled notes on a host that it has its shard's tables and rows, and which those are.
func (db *DB) markFilled(ctx context.Context, r *replica) error {
	return exec(ctx, r.local, "CREATE TABLE IF NOT EXISTS place (nothing UInt8) ENGINE = Null COMMENT "+sqlparse.Quote(db.place(r.shard)))
}
