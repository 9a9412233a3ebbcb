package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// Open connects to the named cluster of the server that options give, or with no name to that
// server alone. It refuses data that was laid out the other way, and servers on which locks would not hold.
func Open(ctx context.Context, options remote.Options, name string) (clickhouse.DB, error) {
	entry, err := remote.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	if err = checkKind(ctx, entry, name != ""); err == nil && name == "" {
		if err = entry.CheckOneServer(ctx); err == nil {
			return entry, nil
		}
	}
	if err != nil {
		return nil, errors.Join(err, entry.Close())
	}
	db := &DB{dsn: options.DSN, name: name, database: entry.Database(), location: entry.String(), inFlight: clickhouse.NewInFlight(), changed: make(chan struct{})}
	if err = errors.Join(db.listHosts(ctx, entry), entry.Close()); err == nil {
		err = db.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cluster %s: %w", name, err), db.Close())
	}
	return db, nil
}

const kindSQL = `
SELECT
    assumeNotNull((SELECT any(engine) FROM system.tables WHERE database = currentDatabase() AND name = 'schema_migrations')),
    assumeNotNull((SELECT countIf(value IN ('1', 'true')) FROM system.settings WHERE name = 'cloud_mode'))`

func checkKind(ctx context.Context, db *remote.DB, wantCluster bool) error {
	var engine string
	var cloud uint64
	err := clickhouse.Scan(ctx, db, clickhouse.Statement{SQL: kindSQL, Tag: "cluster.open"}, &engine, &cloud)
	switch {
	case err != nil:
		return err
	case cloud > 0 || strings.HasPrefix(engine, "Shared"):
		return fmt.Errorf("%s is on ClickHouse Cloud, whose connections can reach any of its replicas, so Griddle could store an event twice; "+
			"keep Griddle's data on the embedded engine (--data) or on servers that each have their own address", db)
	case strings.HasPrefix(engine, "Replicated"):
		return fmt.Errorf("%s has replicated tables, and Griddle does not know their replicas; take a backup, and restore that into a new database with --cluster", db)
	case engine == "" || (engine == "Distributed") == wantCluster:
		return nil
	case wantCluster:
		return fmt.Errorf("%s was made without --cluster; to spread it, take a backup and restore that into a new database", db)
	default:
		return fmt.Errorf("%s was made for a cluster; name it with --cluster", db)
	}
}

const hostsSQL = `
SELECT shard_num, shard_weight, host_name, port, is_local FROM system.clusters
WHERE cluster = {cluster:String}
ORDER BY shard_num, replica_num`

// listed is a host as one server sees it.
type listed struct {
	shard, weight uint32
	address       string
	isItself      bool
}

func (db *DB) list(ctx context.Context, on *remote.DB) (hosts []listed, err error) {
	statement := clickhouse.Statement{SQL: hostsSQL, Params: clickhouse.Params{"cluster": clickhouse.String(db.name)}, Tag: "cluster.open"}
	_, err = on.Query(ctx, statement, func(row clickhouse.Row) error {
		var host listed
		var port uint16
		var isLocal uint8
		err := row.Scan(&host.shard, &host.weight, &host.address, &port, &isLocal)
		host.address, host.isItself = net.JoinHostPort(host.address, strconv.Itoa(int(port))), isLocal == 1
		hosts = append(hosts, host)
		return err
	})
	return hosts, err
}

func (db *DB) listHosts(ctx context.Context, entry *remote.DB) error {
	if !entry.Native() {
		return errors.New("ClickHouse lists a cluster's hosts by their native ports, so the DSN must begin with clickhouse://")
	}
	hosts, err := db.list(ctx, entry)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		if position := len(db.shards); position == 0 || db.shards[position-1].number != host.shard {
			db.shards = append(db.shards, &shard{position: position, number: host.shard, recorded: map[string]time.Time{}})
			db.slots = append(db.slots, slices.Repeat([]int{position}, int(host.weight))...)
		}
		last := db.shards[len(db.shards)-1]
		last.replicas = append(last.replicas, &replica{shard: last, address: host.address, isHome: host.isItself})
		if db.home == nil || host.isItself {
			db.home = last
		}
	}
	if len(db.slots) == 0 {
		return errors.New("system.clusters has no cluster of that name")
	}
	return nil
}

// start returns once every shard takes writes.
func (db *DB) start(ctx context.Context) error {
	if err := inParallel(db.shards, func(s *shard) error { return db.openShard(ctx, s) }); err != nil {
		return err
	}
	for _, r := range db.hosts() {
		if r.shard.replicated() {
			db.background.Go(func() { db.watch(db.inFlight.Closing, r) })
			db.background.Go(func() { db.repair(db.inFlight.Closing, r) })
		}
	}
	return inParallel(db.shards, func(s *shard) error {
		for {
			// A majority that answers may still include a replica that is catching up.
			var able int
			err := db.await(ctx, clickhouse.ErrNoMajority, func() bool {
				able = len(slices.DeleteFunc(slices.Clone(s.replicas), func(r *replica) bool { return !r.answering() || !r.report.writable }))
				return s.takesWrites()
			})
			if !errors.Is(err, clickhouse.ErrNoMajority) || able < s.majority() {
				return err
			}
			slog.WarnContext(ctx, "waiting for a replica to catch up", "shard", s.number)
		}
	})
}

func (db *DB) openShard(ctx context.Context, s *shard) error {
	var down atomic.Pointer[error]
	var filled atomic.Bool
	err := inParallel(s.replicas, func(r *replica) error {
		err := db.connect(ctx, r)
		if err == nil {
			var place string
			if place, err = placeOf(ctx, r.local); place != "" {
				filled.Store(true)
			}
		}
		if s.replicated() && errors.Is(err, clickhouse.ErrUnreachable) {
			down.Store(&err)
			return nil
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case filled.Load():
	case down.Load() != nil:
		return fmt.Errorf("no replica of shard %d that answers has Griddle's tables, so all must be up: %w", s.number, *down.Load())
	default:
		if err := inParallel(s.replicas, func(r *replica) error { return db.markFilled(ctx, r) }); err != nil {
			return err
		}
	}
	return inParallel(s.replicas, func(r *replica) (err error) {
		answer := report{filled: true, writable: true}
		if r.local == nil {
			return nil
		} else if s.replicated() {
			answer, err = db.probe(ctx, r)
		}
		if err == nil {
			db.noteReport(r, answer)
		} else if !errors.Is(err, clickhouse.ErrUnreachable) {
			return fmt.Errorf("%s: %w", r.local, err)
		}
		return nil
	})
}
