package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Exec implements clickhouse.DB.
func (db *DB) Exec(ctx context.Context, s clickhouse.Statement) error {
	onShards := func() error {
		return inParallel(db.shards, func(shard *shard) error { return shard.writer().Exec(ctx, s) })
	}
	if kill, _ := sqlparse.CutKeywords(s.SQL, "KILL MUTATION"); kill != "" {
		return onShards()
	}
	target := sqlparse.TargetOf(s, "CREATE TABLE", "DROP TABLE", "ALTER TABLE", "DELETE FROM", "TRUNCATE TABLE", "OPTIMIZE TABLE")
	if target.Table == "" {
		return db.DB.Exec(ctx, s)
	}
	if target.Database != "" {
		return onShards() // It is not Griddle's, so it has no Distributed table.
	}
	switch table := target.Table; target.Verb {
	case "CREATE TABLE":
		if err := db.createLocal(ctx, table, s); err != nil {
			return err
		}
		return db.distribute(ctx, "CREATE TABLE IF NOT EXISTS", table, s.Settings)
	case "DROP TABLE":
		// The Distributed table goes last, as it is how a drop that was cut short is found.
		if err := inParallel(db.hosts(), func(h host) error { return h.local.Exec(ctx, s) }); err != nil {
			return err
		}
		return inParallel(db.hosts(), func(h host) error { return h.front.Exec(ctx, s) })
	default:
		_, _, changesColumns := sqlparse.FindKeywords(target.Rest, "ADD COLUMN", "DROP COLUMN", "MODIFY COLUMN", "RENAME COLUMN", "COMMENT COLUMN")
		if err := onShards(); err != nil || !changesColumns {
			return err
		}
		return db.distribute(ctx, "CREATE OR REPLACE TABLE", table, s.Settings)
	}
}

func (db *DB) createLocal(ctx context.Context, table string, s clickhouse.Statement) error {
	return inParallel(db.shards, func(shard *shard) error {
		for _, h := range shard.replicas {
			own := s
			if len(shard.replicas) > 1 {
				path := strings.Join([]string{"/griddle", db.name, db.Database(), strconv.Itoa(int(shard.number)), table}, "/")
				own.SQL = replicated(s.SQL, path, h.address)
			}
			if err := h.local.Exec(ctx, own); err != nil {
				return err
			}
		}
		return nil
	})
}

// replicated gives a table's definition the replicated form of its engine.
func replicated(create, keeperPath, replica string) string {
	definition := sqlparse.ReadDefinition(create)
	if strings.HasSuffix(definition.Engine, "MergeTree") {
		definition.Engine = "Replicated" + definition.Engine
		definition.EngineArguments = slices.Insert(definition.EngineArguments, 0, sqlparse.Quote(keeperPath), sqlparse.Quote(replica))
	}
	return definition.String()
}

// distribute gives every host a Distributed table with the local one's columns.
func (db *DB) distribute(ctx context.Context, create, table string, settings clickhouse.Settings) error {
	s := clickhouse.Statement{Tag: "cluster.distribute", Settings: settings, SQL: fmt.Sprintf("%s %s AS %s.%[2]s ENGINE = Distributed(%[4]s, %s, %s, %s)",
		create, sqlparse.QuoteName(table), sqlparse.QuoteName(db.localName()),
		sqlparse.Quote(db.name), sqlparse.Quote(db.localName()), sqlparse.Quote(table), keyOf(table).sql())}
	return inParallel(db.hosts(), func(h host) error { return h.front.Exec(ctx, s) })
}
