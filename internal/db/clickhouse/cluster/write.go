package cluster

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

const (
	// quorumTimeout is how long a majority may take to fetch a part of a batch, and bulkQuorumTimeout one of an INSERT SELECT.
	quorumTimeout     = 5 * time.Second
	bulkQuorumTimeout = 15 * time.Second
	// changeTimeout is how much longer than its writer a majority may take to change a table.
	changeTimeout = 30 * time.Second
)

// writeSettings are those of a write to the shard.
func (s *shard) writeSettings(timeout time.Duration) clickhouse.Settings {
	if !s.replicated() {
		return nil
	}
	return clickhouse.Settings{
		// With a quorum, ClickHouse discards a part that only a dead replica has. Without, it would appear when that one is back.
		"insert_quorum":          strconv.Itoa(s.majority()),
		"insert_quorum_parallel": "1",
		"insert_quorum_timeout":  strconv.FormatInt(timeout.Milliseconds(), 10),
		// An insert must end with the session in which it began, as fence counts on.
		"insert_keeper_max_retries": "0",
		// ClickHouse would wait for every replica, even an evicted one.
		"alter_sync": "1",
	}
}

// write is one statement on one shard.
type write struct {
	shard *shard
	table string
	// isChange is false for an insert, and isBatch true for one whose rows this process holds.
	isChange, isBatch bool
	send              func(ctx context.Context, via route, writer *replica) error
}

// write sends to the route's replica, and returns once the others have the outcome or are evicted.
func (db *DB) write(ctx context.Context, w write) error {
	holder := holderOf(ctx)
	return db.rerouting(ctx, func(via route) (repeatable bool, err error) {
		writer := via.replicas[w.shard.position]
		if !w.shard.replicated() {
			return false, w.send(ctx, via, writer)
		}
		if err := errors.Join(ctx.Err(), db.checkMajority(w.shard)); err != nil {
			return false, err
		}
		if err := holder.announce(ctx, writer); err != nil {
			return false, err
		}
		ctx := ctx
		if w.isBatch {
			// Only a silent replica cuts a batch short, and an earlier cancellation would hide that.
			ctx = context.WithoutCancel(ctx)
		}
		began, sent := time.Now(), false
		err = db.on(ctx, writer, func(ctx context.Context) error {
			err := w.send(ctx, via, writer)
			sent = !remote.NotSent(err)
			return err
		})
		if !sent {
			return true, err
		}
		if clickhouse.HasCode(err, clickhouse.QuorumTimedOut) {
			db.noteOwed(writer, w.table)
			err = errors.Join(clickhouse.ErrNoMajority, err)
		}
		if clickhouse.IsOfOneServer(err) {
			db.update(func() { writer.refusedAt = time.Now() })
		}
		// A statement that the server refused has ended, but it may have left some of its parts.
		doubt := err
		if _, refused := errors.AsType[*clickhouse.Error](err); err == nil || refused && clickhouse.Outage(err) == "" {
			doubt = db.replicate(ctx, w, writer, time.Since(began))
		}
		if doubt != nil {
			holder.doubt()
		}
		return false, cmp.Or(err, doubt)
	})
}

func (db *DB) replicate(ctx context.Context, w write, writer *replica, took time.Duration) error {
	if !w.isChange && w.shard.majority() == len(w.shard.replicas) {
		return nil // The quorum was all of them.
	}
	reached := progress{table: w.table, writer: writer, withChanges: w.isChange}
	err := db.on(ctx, writer, func(ctx context.Context) (err error) {
		reached, err = writer.measure(ctx, reached)
		return err
	})
	if err != nil {
		return err
	}
	timeout := quorumTimeout
	if w.isChange {
		timeout = changeTimeout + 2*took
	}
	return db.confirm(ctx, confirmation{shard: w.shard, done: []*replica{writer}, timeout: timeout,
		step: func(ctx context.Context, r *replica) error { return r.reach(ctx, reached) }})
}

// noteOwed has later writes refused at once, until enough replicas have fetched the table's parts.
func (db *DB) noteOwed(writer *replica, table string) {
	db.update(func() {
		for _, r := range writer.shard.replicas {
			if r != writer {
				r.owes = table
			}
		}
	})
}
