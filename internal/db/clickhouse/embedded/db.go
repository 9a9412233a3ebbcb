// Package embedded runs ClickHouse inside this process, through libchdb. It
// opens no socket.
//
// A connection runs one statement at a time. Queries share a pool of them, and
// carry their settings in a SETTINGS clause, so that one call to the engine
// runs a query and nothing stays behind. Exec and Insert take a connection of
// their own and close it: their statements cannot all take that clause, and
// they may change the session.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Options say where the data is and how the engine runs.
type Options struct {
	// Dir is the data folder, made if missing. The engine keeps to a subfolder.
	// A process can have one Dir open at a time, under any number of DBs.
	Dir string
	// Database is made if missing. The default is "griddle".
	Database string
	// Progress is told of the engine's download on a first run. It may be nil.
	Progress io.Writer
	// Settings hold for every statement that does not set its own.
	Settings clickhouse.Settings
	// MemoryLimit is the engine's share in bytes, 70% of the machine's by
	// default. Near it a query spills to disk or fails with MemoryLimitExceeded.
	MemoryLimit uint64
}

var baseSettings = clickhouse.BaseSettings().With(clickhouse.Settings{
	"implicit_select": "0",
	// The default hands reads to a pool of threads, which costs a small query more than they take.
	"local_filesystem_read_method": "pread",
	// Spill at a quarter of the free memory. The default half leaves too little
	// for the spill itself, and for the other queries of a dashboard.
	"max_bytes_ratio_before_external_group_by": "0.25",
	"max_bytes_ratio_before_external_sort":     "0.25",
})

// maxIdleConnections covers a dashboard's burst of queries. More may be in use.
const maxIdleConnections = 16

// DB is a database of the embedded engine.
type DB struct {
	engine   *engine
	database string
	settings clickhouse.Settings
	idle     chan *connection
	inFlight *clickhouse.InFlight
}

var _ clickhouse.DB = (*DB)(nil)

// Open starts the engine, after fetching it if this machine does not have it.
func Open(ctx context.Context, options Options) (*DB, error) {
	if options.Dir == "" {
		return nil, errors.New("open the database: no data folder was given")
	}
	engine, err := acquireEngine(ctx, options)
	if err != nil {
		return nil, err
	}
	db := &DB{
		engine: engine, database: "system", settings: baseSettings.With(options.Settings),
		idle: make(chan *connection, maxIdleConnections), inFlight: clickhouse.NewInFlight(),
	}

	name := cmp.Or(options.Database, "griddle")
	err = db.Exec(ctx, clickhouse.Statement{
		SQL:    "CREATE DATABASE IF NOT EXISTS {name:Identifier} ENGINE = Atomic",
		Params: clickhouse.Params{"name": clickhouse.Identifier(name)},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create database %s: %w", name, err), db.Close())
	}
	db.database = name
	return db, nil
}

// Exclusive is true: the data folder is locked.
func (db *DB) Exclusive() bool { return true }

// Locked implements clickhouse.DB. There is no other process to wait for.
func (db *DB) Locked(ctx context.Context, _ string, work func(context.Context) error) error {
	return work(ctx)
}

// Close cancels the statements that are running, and waits for them to end.
func (db *DB) Close() error {
	if !db.inFlight.Close() {
		return nil
	}
	for len(db.idle) > 0 {
		(<-db.idle).close()
	}
	return db.engine.release()
}

// Exec implements clickhouse.DB.
func (db *DB) Exec(ctx context.Context, statement clickhouse.Statement) error {
	return db.run(ctx, statement.Tag, statement.Settings, func(_ context.Context, settings clickhouse.Settings) error {
		conn, err := db.connect(settings)
		if err != nil {
			return err
		}
		defer conn.close()
		return conn.exec(statement.SQL, statement.Params)
	})
}
