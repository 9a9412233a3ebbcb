// Package schema creates and upgrades Griddle's tables.
//
// A migration is a file migrations/NNNN_name.sql of one or more statements.
// ClickHouse has no transactions for them, so a process that is killed may have
// run any first part of a file, and the next start runs the file again. Every
// statement must therefore be safe to repeat: IF NOT EXISTS, IF EXISTS.
//
// Beside ClickHouse's own statements, a migration may have this one:
//
//	REBUILD TABLE name [ENGINE = engine] [PARTITION BY key] [ORDER BY key]
package schema

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// ErrNewerData means that a later version of Griddle has changed the tables.
var ErrNewerData = errors.New("this data was written by a newer version of Griddle; upgrade Griddle, or restore a backup made by this version")

//go:embed migrations/*.sql
var files embed.FS

const (
	tag = "schema.migrate"

	createLog = `CREATE TABLE IF NOT EXISTS schema_migrations
(
    version UInt32,
    name String,
    applied_at DateTime('UTC') DEFAULT now()
)
ENGINE = MergeTree
ORDER BY version
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`
)

// Migrate applies the migrations that db lacks, in order. Servers that start together take turns.
func Migrate(ctx context.Context, db clickhouse.DB) error {
	return db.Locked(ctx, "migrations", func(ctx context.Context) error { return migrate(ctx, db, files) })
}

// CheckKnown fails with ErrNewerData if db has a migration that this version lacks.
func CheckKnown(ctx context.Context, db clickhouse.DB) error {
	_, err := pendingMigrations(ctx, db, files)
	return err
}

func migrate(ctx context.Context, db clickhouse.DB, source fs.FS) error {
	pending, err := pendingMigrations(ctx, db, source)
	if err != nil {
		return err
	}
	for _, next := range pending {
		if err := next.apply(ctx, db); err != nil {
			return fmt.Errorf("migration %s: %w", next.name, err)
		}
	}
	return nil
}

func pendingMigrations(ctx context.Context, db clickhouse.DB, source fs.FS) ([]migration, error) {
	known, err := readMigrations(source)
	if err != nil {
		return nil, err
	}
	applied, err := appliedVersions(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("read the applied migrations: %w", err)
	}
	for _, version := range applied {
		if !slices.ContainsFunc(known, func(m migration) bool { return m.version == version }) {
			return nil, fmt.Errorf("%w (it has migration %d)", ErrNewerData, version)
		}
	}
	return slices.DeleteFunc(known, func(m migration) bool { return slices.Contains(applied, m.version) }), nil
}

func appliedVersions(ctx context.Context, db clickhouse.DB) ([]uint32, error) {
	if err := db.Exec(ctx, clickhouse.Statement{SQL: createLog, Tag: tag}); err != nil {
		return nil, err
	}
	list := clickhouse.Statement{SQL: "SELECT version FROM schema_migrations ORDER BY version DESC", Tag: tag}
	return clickhouse.Values[uint32](ctx, db, list)
}

func (m migration) apply(ctx context.Context, db clickhouse.DB) error {
	for i, statement := range m.statements {
		if err := run(ctx, db, statement.SQL); err != nil {
			return fmt.Errorf("statement %d: %w", i+1, err)
		}
	}
	return db.Insert(ctx, clickhouse.Batch{Table: "schema_migrations", Tag: tag, Columns: []clickhouse.Column{
		{Name: "version", Type: "UInt32", Values: []uint32{m.version}},
		{Name: "name", Type: "String", Values: []string{m.name}},
	}})
}
