package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// copyingSchema runs work while no table is made or dropped, with a route whose replicas have them all.
func (db *DB) copyingSchema(ctx context.Context, work func(context.Context, route) error) error {
	return db.holding(ctx, schemaLock, func(held context.Context, _ []*replica) error {
		via, err := db.route(held)
		if err != nil {
			return err
		}
		return db.whileAnswering(held, via.replicas, func(ctx context.Context) error { return work(ctx, via) })
	})
}

// align gives a replica the tables that the route's have. Only one that
// is evicted may lose tables that hold rows: those that were dropped while it was away.
func (db *DB) align(ctx context.Context, via route, r *replica, isEvicted bool) error {
	source := via.replicas[r.shard.position]
	wanted, own, err := definitionsOfBoth(ctx, source.local, r.local)
	if err != nil {
		return err
	}
	for table, create := range own {
		if isEvicted && (wanted[table] == "" || keeperPath(wanted[table]) != keeperPath(create)) {
			if err := exec(ctx, r.local, "DROP TABLE IF EXISTS "+sqlparse.QuoteName(table)); err != nil {
				return err
			}
			delete(own, table)
		}
	}
	for table, create := range wanted {
		if own[table] == "" && r.shard.replicated() {
			if err := copyTable(ctx, r, create); err != nil {
				return fmt.Errorf("copy %s to %s: %w", table, r.address, err)
			}
		}
	}

	if wanted, own, err = definitionsOfBoth(ctx, via.coordinator.front, r.front); err != nil {
		return err
	}
	for table := range own {
		if wanted[table] == "" && err == nil {
			err = exec(ctx, r.front, "DROP TABLE IF EXISTS "+sqlparse.QuoteName(table))
		}
	}
	for table, create := range wanted {
		if own[table] != create && err == nil {
			err = exec(ctx, r.front, "CREATE OR REPLACE"+strings.TrimPrefix(create, "CREATE"))
		}
	}
	return err
}

func copyTable(ctx context.Context, r *replica, create string) error {
	definition := sqlparse.ReadDefinition(create)
	if keeperPath(create) != "" {
		definition.EngineArguments[1] = sqlparse.Quote(r.address)
	} else if strings.HasSuffix(definition.Engine, "MergeTree") {
		return errNotReplicated
	}
	return exec(ctx, r.local, definition.String())
}

// keeperPath is "" for a table that is not replicated.
func keeperPath(create string) string {
	if definition := sqlparse.ReadDefinition(create); strings.HasPrefix(definition.Engine, "Replicated") && len(definition.EngineArguments) >= 2 {
		return sqlparse.Unquote(definition.EngineArguments[0])
	}
	return ""
}

// definitionsSQL leaves out the driver's own tables, and any of someone else's that stand among the Distributed ones.
const definitionsSQL = `
SELECT name, create_table_query FROM system.tables
WHERE database = currentDatabase() AND name NOT IN ('place', 'host', 'evictions', 'intents')
    AND (engine = 'Distributed' OR (endsWith(database, '_local') AND (engine = 'Null' OR endsWith(engine, 'MergeTree'))))`

func definitionsOfBoth(ctx context.Context, source, target clickhouse.DB) (wanted, own map[string]string, err error) {
	wanted, own = map[string]string{}, map[string]string{}
	read := func(from clickhouse.DB, into map[string]string) error {
		_, err := from.Query(ctx, clickhouse.Statement{SQL: definitionsSQL, Tag: "cluster.align"}, func(row clickhouse.Row) error {
			var table, create string
			err := row.Scan(&table, &create)
			into[table] = create
			return err
		})
		return err
	}
	return wanted, own, errors.Join(read(source, wanted), read(target, own))
}

// exec runs one of the driver's own changes of tables.
func exec(ctx context.Context, on clickhouse.DB, sql string) error {
	return on.Exec(ctx, clickhouse.Statement{SQL: sql, Tag: "cluster.schema", Settings: anyTypes})
}

// anyTypes allows the types and codecs that a table was once allowed to have.
var anyTypes = clickhouse.Settings{"allow_suspicious_low_cardinality_types": "1", "allow_suspicious_codecs": "1"}
