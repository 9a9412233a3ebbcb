package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// schemaLock is held to create or drop a table where there are replicas, and to copy tables from one to another.
const schemaLock = "cluster/schema"

// Exec implements clickhouse.DB.
func (db *DB) Exec(ctx context.Context, s clickhouse.Statement) error {
	target := sqlparse.TargetOf(s, "INSERT INTO", "CREATE TABLE", "DROP TABLE", "ALTER TABLE", "DELETE FROM", "TRUNCATE TABLE", "OPTIMIZE TABLE")
	kill, _ := sqlparse.CutKeywords(s.SQL, "KILL MUTATION")
	isOwn := target.Table != "" && target.Database == ""
	switch table := target.Table; {
	case isOwn && target.Verb == "INSERT INTO" && db.replicated():
		return db.insertSelect(ctx, s, target)
	case kill == "" && (table == "" || target.Verb == "INSERT INTO"):
		return db.rerouting(ctx, func(via route) (bool, error) {
			return false, db.whileAnswering(ctx, via.replicas, func(ctx context.Context) error { return via.coordinator.front.Exec(ctx, db.pinned(via, s)) })
		})
	case !isOwn:
		// A table that is not Griddle's has no Distributed one, and its replicas are its owner's concern.
		return db.rerouting(ctx, func(via route) (bool, error) {
			return false, inParallel(via.replicas, func(r *replica) error {
				return db.on(ctx, r, func(ctx context.Context) error { return r.local.Exec(ctx, s) })
			})
		})
	case target.Verb == "CREATE TABLE":
		return db.changingSchema(ctx, func(ctx context.Context) error {
			if err := inParallel(db.shards, func(shard *shard) error { return db.createLocal(ctx, shard, table, s) }); err != nil {
				return err
			}
			return db.distribute(ctx, "CREATE TABLE IF NOT EXISTS", table)
		})
	case target.Verb == "DROP TABLE":
		return db.changingSchema(ctx, func(ctx context.Context) error {
			// The Distributed table goes last, as it is how a drop that was cut short is found.
			if err := db.onEveryHost(ctx, func(ctx context.Context, r *replica) error { return r.local.Exec(ctx, s) }); err != nil {
				return err
			}
			return db.onEveryHost(ctx, func(ctx context.Context, r *replica) error { return r.front.Exec(ctx, s) })
		})
	default:
		_, _, changesColumns := sqlparse.FindKeywords(target.Rest, "ADD COLUMN", "DROP COLUMN", "MODIFY COLUMN", "RENAME COLUMN", "COMMENT COLUMN")
		if err := db.alter(ctx, table, s); err != nil || !changesColumns {
			return err
		}
		return db.changingSchema(ctx, func(ctx context.Context) error { return db.distribute(ctx, "CREATE OR REPLACE TABLE", table) })
	}
}

// alter sends a statement to one replica of each shard, from which replication brings it to the others.
func (db *DB) alter(ctx context.Context, table string, s clickhouse.Statement) (err error) {
	if db.replicated() {
		if s, err = db.resolveSubqueries(ctx, s); err != nil {
			return err
		}
		// ClickHouse would wait for every replica, even an evicted one.
		waits := clickhouse.Settings{"mutations_sync": "1", "lightweight_deletes_sync": "1"}
		maps.DeleteFunc(waits, func(name, _ string) bool { return s.Settings[name] == "0" })
		s.Settings = s.Settings.With(waits)
	}
	return inParallel(db.shards, func(shard *shard) error {
		return db.write(ctx, write{shard: shard, table: table, isChange: true,
			send: func(ctx context.Context, _ route, writer *replica) error { return writer.local.Exec(ctx, s) }})
	})
}

// changingSchema runs a change that each host has to make by itself.
func (db *DB) changingSchema(ctx context.Context, change func(context.Context) error) error {
	if !db.replicated() {
		return change(ctx)
	}
	via, err := db.route(ctx)
	if err == nil {
		err = db.checkMajority(db.shards...)
	}
	holder := holderOf(ctx)
	if err == nil {
		err = holder.announce(ctx, via.coordinator)
	}
	if err != nil {
		return err
	}
	if err = db.holding(ctx, schemaLock, func(held context.Context, _ []*replica) error { return change(held) }); err != nil {
		holder.doubt()
	}
	return err
}

// onEveryHost runs a step on the replicas of all shards, and evicts those on which it fails.
func (db *DB) onEveryHost(ctx context.Context, step func(context.Context, *replica) error) error {
	return inParallel(db.shards, func(s *shard) error {
		return db.confirm(ctx, confirmation{shard: s, step: step, timeout: changeTimeout})
	})
}

const keeperPathSQL = "SELECT zookeeper_path FROM system.replicas WHERE database = currentDatabase() AND table = {table:String}"

func (db *DB) createLocal(ctx context.Context, s *shard, table string, create clickhouse.Statement) error {
	if !s.replicated() {
		return s.replicas[0].local.Exec(ctx, create)
	}
	// A new table gets a new path. An evicted replica may still have an earlier table of that name, with its rows.
	path := db.keeperPath(s, table+"-"+strings.ToLower(rand.Text()[:10]))
	var found sync.Map
	find := clickhouse.Statement{SQL: keeperPathSQL, Params: clickhouse.Params{"table": clickhouse.String(table)}, Tag: "cluster.schema"}
	err := db.confirm(ctx, confirmation{shard: s, timeout: changeTimeout, step: func(ctx context.Context, r *replica) error {
		paths, err := clickhouse.Values[string](ctx, r.local, find)
		if len(paths) > 0 {
			found.Store(r, paths[0])
		}
		return err
	}})
	if err != nil {
		return err
	}
	called := time.Now()
	err = db.await(ctx, errNoRoute, func() bool {
		v := s.viewAt(called)
		for _, r := range s.replicas {
			if existing, has := found.Load(r); has && v.inSync(r) {
				path = existing.(string)
			}
		}
		return v.isInformed()
	})
	if err != nil {
		return err
	}
	return db.confirm(ctx, confirmation{shard: s, timeout: changeTimeout, step: func(ctx context.Context, r *replica) error {
		if existing, has := found.Load(r); has && existing != path {
			return fmt.Errorf("%w: it has another table named %s", errBehind, table)
		}
		own := create
		own.SQL = replicated(create.SQL, path, r.address)
		return r.local.Exec(ctx, own)
	}})
}

func (db *DB) keeperPath(s *shard, name string) string {
	return strings.Join([]string{"/griddle", db.name, db.database, strconv.Itoa(int(s.number)), name}, "/")
}

// replicated gives a table's definition the replicated form of its engine.
func replicated(create, keeperPath, replica string) string {
	// A part that was fetched counts towards the quorum, so it must be as durable as one that was inserted.
	const syncsInserts, syncsFetches = "fsync_after_insert = 1", "min_compressed_bytes_to_fsync_after_fetch = 1"
	if before, settings, found := sqlparse.FindKeywords(create, "SETTINGS"); found && strings.Contains(settings, syncsInserts) && !strings.Contains(settings, syncsFetches) {
		create = before + "\nSETTINGS " + syncsFetches + ", " + settings
	}
	definition := sqlparse.ReadDefinition(create)
	if strings.HasSuffix(definition.Engine, "MergeTree") {
		definition.Engine = "Replicated" + definition.Engine
		definition.EngineArguments = slices.Insert(definition.EngineArguments, 0, sqlparse.Quote(keeperPath), sqlparse.Quote(replica))
	}
	return definition.String()
}

// distribute gives every host a Distributed table with the local one's columns.
func (db *DB) distribute(ctx context.Context, create, table string) error {
	sql := fmt.Sprintf("%s %s AS %s.%[2]s ENGINE = Distributed(%[4]s, %s, %s, %s)",
		create, sqlparse.QuoteName(table), sqlparse.QuoteName(db.localName()),
		sqlparse.Quote(db.name), sqlparse.Quote(db.localName()), sqlparse.Quote(table), keyOf(table).sql())
	return db.onEveryHost(ctx, func(ctx context.Context, r *replica) error { return exec(ctx, r.front, sql) })
}
