package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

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
}

// Open connects to the named cluster of the server that options give, or with
// no name to that server alone. It refuses data that was laid out the other way.
func Open(ctx context.Context, options remote.Options, name string) (clickhouse.DB, error) {
	if name != "" {
		options.Settings = readSettings
	}
	entry, err := remote.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := checkKind(ctx, entry, name != ""); err != nil {
		return nil, errors.Join(err, entry.Close())
	}
	if name == "" {
		return entry, nil
	}
	db := &DB{DB: entry, name: name}
	if err := db.connect(ctx, options.DSN); err != nil {
		return nil, errors.Join(fmt.Errorf("cluster %s: %w", name, err), db.Close())
	}
	return db, nil
}

func checkKind(ctx context.Context, db *remote.DB, wantCluster bool) error {
	const sql = "SELECT engine = 'Distributed' FROM system.tables WHERE database = currentDatabase() AND name = 'schema_migrations'"
	distributed, err := clickhouse.Values[uint8](ctx, db, clickhouse.Statement{SQL: sql, Tag: "cluster.open"})
	switch {
	case err != nil || len(distributed) == 0 || (distributed[0] == 1) == wantCluster:
		return err
	case wantCluster:
		return fmt.Errorf("%s was made without --cluster; to spread it, take a backup and restore that into a new database", db)
	default:
		return fmt.Errorf("%s was made for a cluster; name it with --cluster", db)
	}
}

func (db *DB) connect(ctx context.Context, dsn string) error {
	if !db.Native() {
		return errors.New("ClickHouse lists a cluster's hosts by their native ports, so the DSN must begin with clickhouse://")
	}
	if err := db.listHosts(ctx); err != nil {
		return err
	}
	for position, s := range db.shards {
		db.slots = append(db.slots, slices.Repeat([]int{position}, int(s.weight))...)
	}
	if len(db.slots) == 0 {
		return errors.New("system.clusters has no cluster of that name")
	}
	for position, s := range db.shards {
		var settings clickhouse.Settings
		if len(s.replicas) > 1 {
			// A read may go to any replica, so each must have a write before it is acknowledged.
			settings = clickhouse.Settings{"insert_quorum": strconv.Itoa(len(s.replicas)), "alter_sync": "2", "insert_deduplicate": "0"}
		}
		for i := range s.replicas {
			h := &s.replicas[i]
			var err error
			if h.front, err = remote.Open(ctx, remote.Options{DSN: dsn, Address: h.address, Database: db.Database()}); err != nil {
				return err
			}
			if h.local, err = remote.Open(ctx, remote.Options{DSN: dsn, Address: h.address, Database: db.localName(), Settings: settings}); err != nil {
				return err
			}
			if err := checkPlace(ctx, h.local, fmt.Sprintf("shard %d of the slots %v", position, db.slots)); err != nil {
				return err
			}
		}
	}
	return nil
}

const hostsSQL = `
SELECT shard_num, shard_weight, host_name, port FROM system.clusters
WHERE cluster = {cluster:String}
ORDER BY shard_num, replica_num`

func (db *DB) listHosts(ctx context.Context) error {
	statement := clickhouse.Statement{SQL: hostsSQL, Params: clickhouse.Params{"cluster": clickhouse.String(db.name)}, Tag: "cluster.open"}
	_, err := db.DB.Query(ctx, statement, func(row clickhouse.Row) error {
		var next shard
		var name string
		var port uint16
		if err := row.Scan(&next.number, &next.weight, &name, &port); err != nil {
			return err
		}
		if len(db.shards) == 0 || db.shards[len(db.shards)-1].number != next.number {
			db.shards = append(db.shards, &next)
		}
		last := db.shards[len(db.shards)-1]
		last.replicas = append(last.replicas, host{address: net.JoinHostPort(name, strconv.Itoa(int(port)))})
		return nil
	})
	return err
}

// checkPlace refuses a host whose share of the keys has changed. The versions of
// a profile would come to lie on two shards, and both would count.
func checkPlace(ctx context.Context, local *remote.DB, place string) error {
	create := "CREATE TABLE IF NOT EXISTS place (nothing UInt8) ENGINE = Null COMMENT " + sqlparse.Quote(place)
	if err := local.Exec(ctx, clickhouse.Statement{SQL: create, Tag: "cluster.open"}); err != nil {
		return err
	}
	const sql = "SELECT comment FROM system.tables WHERE database = currentDatabase() AND name = 'place'"
	was, err := clickhouse.Values[string](ctx, local, clickhouse.Statement{SQL: sql, Tag: "cluster.open"})
	if err != nil || len(was) == 0 || was[0] == place {
		return err
	}
	return fmt.Errorf("the shards have changed: %s holds %s, and is now listed as %s; to move the data, take a backup on the old cluster and restore it on the new", local, was[0], place)
}
