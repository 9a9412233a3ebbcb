// Package remote reaches a ClickHouse server through the official client, over
// the native protocol or HTTP.
//
// Every statement has a query id of its own. A second statement under that id
// is refused while the first runs, or replaces it if asked to. That is how this
// package waits for a statement and how it cancels one, with no grant on
// system.processes.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// These mark Griddle's statements in a server's logs.
const (
	ClientName      = "griddle"
	ProxyClientName = ClientName + "-proxy"
)

// Options say where the server is.
type Options struct {
	// DSN is in the official client's form: clickhouse://user:password@host:9000/database.
	DSN string
	// Database replaces the DSN's. It is made if missing. The default is "griddle".
	Database string
	// Address replaces the DSN's hosts.
	Address string
	// Theirs is for a database that is not Griddle's. It must exist, and the default is "default".
	// Its server may be as old as OldestVersionOfTheirs.
	Theirs bool
	// ClientName is what the server's logs call the program. The default is ClientName.
	ClientName string
	// Settings hold for every statement that does not set its own.
	Settings clickhouse.Settings
}

// DB is a database on a ClickHouse server.
type DB struct {
	// hosts has a pool for each host, so that a statement is cancelled where it runs.
	hosts []client.Conn
	// current is the host in use. It changes only when that one cannot be reached,
	// so that a read sees the writes before it.
	current  atomic.Int64
	overHTTP bool
	settings clickhouse.Settings
	database string
	location string
	support
	readOnly bool
	inFlight *clickhouse.InFlight
}

var _ clickhouse.DB = (*DB)(nil)

// Open connects, and refuses a server that is too old.
func Open(ctx context.Context, options Options) (*DB, error) {
	config, err := parseDSN(options.DSN)
	if err != nil {
		return nil, err
	}
	if options.Address != "" {
		config.Addr = []string{options.Address}
	}
	fallback := "griddle"
	if options.Theirs {
		fallback = "default"
	}
	config.Auth.Database = cmp.Or(options.Database, config.Auth.Database, fallback)
	nameClient(config, cmp.Or(options.ClientName, ClientName))
	supported, err := prepare(ctx, *config, options.Theirs)
	if err != nil {
		return nil, fmt.Errorf("ClickHouse at %s: %w", describe(config), err)
	}
	db, err := connect(*config, baseSettings.With(options.Settings))
	if err == nil {
		db.support = supported
	}
	return db, err
}

// prepare checks the server and makes the database, from a connection that is in none.
func prepare(ctx context.Context, config client.Options, theirs bool) (_ support, err error) {
	database := config.Auth.Database
	config.Auth.Database = ""
	db, err := connect(config, nil)
	if err != nil {
		return support{}, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	if err := db.askSupport(ctx, "1"); err != nil {
		return support{}, err
	}
	oldest := OldestVersion
	if theirs {
		oldest = OldestVersionOfTheirs
	}
	if err := checkVersion(db.version, oldest); err != nil {
		return support{}, err
	}
	db.settings = wholeResults
	return db.support, db.ensureDatabase(ctx, database, theirs)
}

func (db *DB) ensureDatabase(ctx context.Context, database string, mustExist bool) error {
	name := clickhouse.Params{"name": clickhouse.Identifier(database)}
	// IF NOT EXISTS alone would ask for the grant even where the database is there.
	var exists uint8
	if err := clickhouse.Scan(ctx, db, clickhouse.Statement{SQL: "EXISTS DATABASE {name:Identifier}", Params: name}, &exists); err != nil || exists == 1 {
		return err
	}
	if mustExist {
		return errors.New("there is no such database")
	}
	return db.Exec(ctx, clickhouse.Statement{SQL: "CREATE DATABASE IF NOT EXISTS {name:Identifier}", Params: name})
}

func connect(config client.Options, settings clickhouse.Settings) (*DB, error) {
	db := &DB{overHTTP: config.Protocol == client.HTTP, settings: settings, database: config.Auth.Database, location: describe(&config)}
	db.inFlight = clickhouse.NewInFlight()
	for _, address := range config.Addr {
		own := config
		own.Addr = []string{address}
		host, err := client.Open(&own)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		db.hosts = append(db.hosts, host)
	}
	return db, nil
}

// String names the hosts and the database, and never the password.
func (db *DB) String() string { return db.location }

// Database is the name of the one that statements run in.
func (db *DB) Database() string { return db.database }

// Native reports whether the connections speak the native protocol.
func (db *DB) Native() bool { return !db.overHTTP }

// Exclusive is false: other servers may write to the same database.
func (db *DB) Exclusive() bool { return false }

// Close cancels the statements that are running, and waits for them to end.
func (db *DB) Close() error {
	db.inFlight.Close()
	var failures []error
	for _, host := range db.hosts {
		failures = append(failures, host.Close())
	}
	return errors.Join(failures...)
}

// onSomeHost calls work with the current host, and with each of the others for
// as long as nothing could be sent.
func (db *DB) onSomeHost(work func(client.Conn) error) (err error) {
	first := int(db.current.Load())
	for i := range db.hosts {
		index := (first + i) % len(db.hosts)
		if err = work(db.hosts[index]); !neverSent(err) {
			if i > 0 {
				db.current.Store(int64(index))
			}
			break
		}
	}
	return translate(err)
}
