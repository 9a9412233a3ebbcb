package cluster

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// These read SQL that Griddle or ClickHouse wrote, never a user's.
var (
	// change matches a statement up to the table that it changes, which may be a parameter.
	change = regexp.MustCompile(`^\s*(CREATE TABLE|DROP TABLE|ALTER TABLE|DELETE FROM|TRUNCATE TABLE|OPTIMIZE TABLE)` +
		"(?: IF NOT EXISTS| IF EXISTS)?\\s+(?:(\\w+)|`([^`]+)`|\\{(\\w+):Identifier\\})")
	killMutation   = regexp.MustCompile(`^\s*KILL MUTATION\s`)
	showCreate     = regexp.MustCompile(`^SHOW CREATE TABLE\s`)
	changesColumns = regexp.MustCompile(`\b(ADD|DROP|MODIFY|RENAME|COMMENT) COLUMN\b`)
	mergeTree      = regexp.MustCompile(`ENGINE = (\w*MergeTree)(?:\(([^)]*)\))?`)
)

// Exec implements clickhouse.DB.
func (db *DB) Exec(ctx context.Context, s clickhouse.Statement) error {
	onShards := func() error {
		return inParallel(db.shards, func(shard *shard) error { return shard.writer().Exec(ctx, s) })
	}
	if killMutation.MatchString(s.SQL) {
		return onShards()
	}
	match := change.FindStringSubmatch(s.SQL)
	if match == nil {
		return db.DB.Exec(ctx, s)
	}
	switch verb, table := match[1], match[2]+match[3]+s.Params[match[4]].Text; verb {
	case "CREATE TABLE":
		if err := db.createLocal(ctx, table, s); err != nil {
			return err
		}
		return db.distribute(ctx, "CREATE TABLE IF NOT EXISTS", table)
	case "DROP TABLE":
		// The Distributed table goes last, as it is how a drop that was cut short is found.
		if err := inParallel(db.hosts(), func(h host) error { return h.local.Exec(ctx, s) }); err != nil {
			return err
		}
		return inParallel(db.hosts(), func(h host) error { return h.front.Exec(ctx, s) })
	default:
		if err := onShards(); err != nil || !changesColumns.MatchString(s.SQL) {
			return err
		}
		return db.distribute(ctx, "CREATE OR REPLACE TABLE", table)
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
func replicated(definition, keeperPath, replica string) string {
	return mergeTree.ReplaceAllStringFunc(definition, func(engine string) string {
		match := mergeTree.FindStringSubmatch(engine)
		arguments := quote(keeperPath) + ", " + quote(replica)
		if match[2] != "" {
			arguments += ", " + match[2]
		}
		return "ENGINE = Replicated" + match[1] + "(" + arguments + ")"
	})
}

// distribute gives every host a Distributed table with the local one's columns.
func (db *DB) distribute(ctx context.Context, create, table string) error {
	s := clickhouse.Statement{Tag: "cluster.distribute", SQL: fmt.Sprintf("%s %s AS %s.%[2]s ENGINE = Distributed(%[4]s, %s, %s, %s)",
		create, identifier(table), identifier(db.localName()), quote(db.name), quote(db.localName()), quote(table), keyOf(table).sql())}
	return inParallel(db.hosts(), func(h host) error { return h.front.Exec(ctx, s) })
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", "\\`")

// These are for a table's definition, which takes no bound value.
func quote(text string) string      { return "'" + quoter.Replace(text) + "'" }
func identifier(name string) string { return "`" + quoter.Replace(name) + "`" }
