package cluster

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// repair brings a replica back whenever it has fallen behind, until the context ends.
// Every process does so, and no step suffers from being taken twice.
func (db *DB) repair(ctx context.Context, r *replica) {
	var failure string
	for pause(ctx, heartbeat) == nil {
		var owes string
		var isReady, filled bool
		var evictions []eviction
		db.locked(func() {
			owes, isReady, filled = r.owes, r.answering() && r.report.writable, r.report.filled
			v := r.shard.viewAt(time.Now())
			for _, answer := range v.reports {
				for _, e := range answer.evictions {
					if e.replica == r.address && !v.inSync(r) && !slices.Contains(evictions, e) {
						evictions = append(evictions, e)
					}
				}
			}
		})
		// A failure leaves the replica as it was, for the next beat.
		switch {
		case !isReady:
		case owes != "":
			err := db.on(ctx, r, func(ctx context.Context) error { return r.fetch(ctx, owes, nil) })
			if err == nil || clickhouse.HasCode(err, clickhouse.UnknownTable) {
				db.update(func() { r.owes = "" })
			}
		case !filled || len(evictions) > 0:
			if err := db.rejoin(ctx, r, evictions); err == nil {
				slog.InfoContext(ctx, "a replica has caught up", "replica", r.address)
				failure, _ = "", db.awaitNews(ctx, r.shard.replicas)
			} else if ctx.Err() == nil && err.Error() != failure {
				failure = err.Error()
				slog.WarnContext(ctx, "a replica cannot catch up yet", "replica", r.address, "error", err)
			}
		}
	}
}

// rejoin ends a replica's evictions, and gives a new one its tables.
func (db *DB) rejoin(ctx context.Context, r *replica, evictions []eviction) error {
	// Writes are about to wait for the replica, so it does most of the work first.
	if err := db.catchUp(ctx, r); err != nil {
		return err
	}
	if len(evictions) > 0 {
		if err := db.record(ctx, r, evictions, rejoining); err != nil {
			return err
		}
		// After this, no process acknowledges a write without the replica, unless it evicts it anew.
		if err := pause(ctx, lease); err != nil {
			return err
		}
		if err := db.catchUp(ctx, r); err != nil {
			return err
		}
		if err := db.record(ctx, r, evictions, over); err != nil {
			return err
		}
	}
	return db.on(ctx, r, func(ctx context.Context) error { return db.markFilled(ctx, r) })
}

// catchUp returns once the replica has all that was acknowledged before the call.
func (db *DB) catchUp(ctx context.Context, r *replica) error {
	var reached progress
	err := db.copyingSchema(ctx, func(ctx context.Context, via route) error {
		return db.on(ctx, r, func(ctx context.Context) (err error) {
			if err := db.align(ctx, via, r, true); err != nil {
				return err
			}
			reached, err = via.replicas[r.shard.position].measure(ctx, progress{table: allTables, withChanges: true})
			return err
		})
	})
	if err != nil {
		return err
	}
	return db.on(ctx, r, func(ctx context.Context) error { return r.reach(ctx, reached) })
}
