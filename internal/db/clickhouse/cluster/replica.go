package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

const (
	// heartbeat is the pause between two probes of a replica.
	heartbeat = 500 * time.Millisecond
	// patience is how long a replica may be silent, or behind the others, before work goes on without it.
	patience = 3 * time.Second
	// probeTimeout gives up a connection that the network may have forgotten.
	probeTimeout = 20 * time.Second
)

var errSilent = fmt.Errorf("%w: a replica does not answer", clickhouse.ErrUnreachable)

// replica is one server. The only server of its shard is never probed, and always counts as answering.
type replica struct {
	shard   *shard
	address string
	// isHome is true of the DSN's own host.
	isHome bool

	// These are set once, before the replica first counts as answering.
	front, local *remote.DB
	// readsItself is true if the host knows itself in the cluster's list, so that its Distributed tables can read its own rows.
	readsItself bool

	// alive ends when the replica stops answering. It is nil until it answers again.
	alive   context.Context
	silence context.CancelFunc
	report  report
	// owes is a table of which the replica did not fetch a part in time.
	owes string
	// refusedAt is when it last refused a write for a fault of its own.
	refusedAt time.Time
}

// report is a replica's answer to a probe.
type report struct {
	asked time.Time
	// filled is false for a replica that is new to the shard, and has yet to be given its tables.
	filled bool
	// writable is false while the replica has no session with Keeper.
	writable bool
	// synced is true if the replica had first fetched every eviction that Keeper knows.
	synced    bool
	evictions []eviction
}

func (r *replica) answering() bool { return r.alive != nil }

// update changes the state, and wakes those who wait on it.
func (db *DB) update(change func()) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	change()
	close(db.changed)
	db.changed = make(chan struct{})
}

func (db *DB) locked(step func()) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	step()
}

// watch probes a replica until the context ends.
func (db *DB) watch(ctx context.Context, r *replica) {
	for ; ctx.Err() == nil; _ = pause(ctx, heartbeat) {
		probing, done := context.WithTimeoutCause(ctx, probeTimeout, errSilent)
		timed := make(chan struct{})
		go func() {
			defer close(timed)
			// Counting beats, not seconds, keeps a pause of this process from passing for the replica's.
			for range patience / heartbeat {
				if pause(probing, heartbeat) != nil {
					return
				}
			}
			db.noteSilence(ctx, r, errSilent)
		}()
		answer, err := db.probe(probing, r)
		done()
		if <-timed; err != nil {
			db.noteSilence(ctx, r, err)
		} else {
			db.noteReport(r, answer)
		}
	}
}

func (db *DB) noteSilence(ctx context.Context, r *replica, cause error) {
	db.update(func() {
		if r.answering() && ctx.Err() == nil {
			slog.WarnContext(ctx, "a replica has stopped answering", "replica", r.address, "error", cause)
			r.silence()
			r.alive = nil
			db.distrust(r)
		}
	})
}

func (db *DB) noteReport(r *replica, answer report) {
	db.update(func() {
		if !r.answering() {
			r.alive, r.silence = context.WithCancel(context.Background())
		}
		if r.report.writable && !answer.writable {
			db.distrust(r)
		}
		r.report = answer
		r.shard.noteEvictions()
	})
}

// distrust counts a failover even if reads stay on the replica. One that has
// lost its session with Keeper drops the parts that reached no majority meanwhile.
func (db *DB) distrust(r *replica) {
	if slices.Contains(db.lastRoute, r) {
		db.failovers++
	}
}

const probeSQL = `
SELECT
    assumeNotNull((SELECT count() FROM system.tables WHERE database = currentDatabase() AND name = 'place')) > 0,
    assumeNotNull((SELECT countIf(NOT is_readonly) FROM system.replicas WHERE database = currentDatabase() AND table = 'evictions')) > 0,
    groupArray(id), groupArray(replica), groupArray(toUInt32(reached))
FROM (SELECT id, replica, max(stage) AS reached FROM evictions GROUP BY id, replica HAVING reached < {over:UInt64})`

func (db *DB) probe(ctx context.Context, r *replica) (answer report, err error) {
	if r.local == nil {
		if err := db.connect(ctx, r); err != nil {
			return answer, err
		}
	}
	answer.asked = time.Now()
	if db.lacksWitnesses(r) {
		syncing, cancel := context.WithTimeoutCause(ctx, lease, errSilent)
		answer.synced = r.fetch(syncing, evictionsTable, nil) == nil
		cancel()
	}
	var filled, writable uint8
	var ids, replicas []string
	var stages []uint32
	statement := clickhouse.Statement{SQL: probeSQL, Params: clickhouse.Params{"over": clickhouse.Uint(uint64(over))}, Tag: "cluster.probe", Settings: unlogged}
	err = clickhouse.Scan(ctx, r.local, statement, &filled, &writable, &ids, &replicas, &stages)
	if clickhouse.HasCode(err, clickhouse.UnknownTable) || clickhouse.HasCode(err, clickhouse.UnknownDatabase) {
		// The host has been replaced by an empty one.
		return answer, errors.Join(err, db.connect(ctx, r))
	}
	answer.filled, answer.writable = filled == 1, writable == 1
	for i, id := range ids {
		answer.evictions = append(answer.evictions, eviction{id, replicas[i], stage(stages[i])})
	}
	return answer, err
}

// unlogged keeps the driver's own frequent statements out of the query log.
var unlogged = clickhouse.Settings{"log_queries": "0"}

// abandonWith gives a context that is abandoned, in the sense of package remote, once one of the replicas is silent.
func (db *DB) abandonWith(ctx context.Context, replicas ...*replica) (_ context.Context, release func()) {
	ctx, abandon := context.WithCancelCause(ctx)
	var stops []func() bool
	db.locked(func() {
		for _, r := range replicas {
			if r.answering() {
				stops = append(stops, context.AfterFunc(r.alive, func() { abandon(errSilent) }))
			} else {
				abandon(errSilent)
			}
		}
	})
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		abandon(nil)
	}
}

// whileAnswering runs work, and cuts it short if one of the replicas falls silent.
func (db *DB) whileAnswering(ctx context.Context, replicas []*replica, work func(context.Context) error) error {
	ctx, release := db.abandonWith(ctx, replicas...)
	defer release()
	// A replica that has never answered has no connections.
	err := ctx.Err()
	if err == nil {
		err = work(ctx)
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, clickhouse.ErrUnreachable) {
		return errors.Join(cause, err)
	}
	return err
}

// on is whileAnswering for one replica.
func (db *DB) on(ctx context.Context, r *replica, work func(context.Context) error) error {
	return db.whileAnswering(ctx, []*replica{r}, work)
}
