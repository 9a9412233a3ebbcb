package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// confirmation is something that the replicas of a shard must all have done, or else be evicted.
type confirmation struct {
	shard *shard
	// done are the replicas that have it already.
	done []*replica
	step func(context.Context, *replica) error
	// timeout bounds the wait for a majority. The others then get patience, and as long again as that wait took.
	timeout time.Duration
}

// confirm returns once a majority has done the step, and no process reads any of the replicas that have not.
func (db *DB) confirm(ctx context.Context, c confirmation) error {
	if !c.shard.replicated() {
		if len(c.done) > 0 {
			return nil
		}
		return c.step(ctx, c.shard.replicas[0])
	}
	// An evicted replica can begin to rejoin meanwhile, and must then be waited for again.
	for range attempts {
		pending, err := db.pending(ctx, c)
		if err != nil {
			return err
		}
		failure := db.attempt(ctx, &c, pending)
		if len(c.done) < c.shard.majority() {
			if failure != nil && clickhouse.Outage(failure) == "" {
				return failure
			}
			return errors.Join(clickhouse.ErrNoMajority, failure)
		}
		behind := slices.DeleteFunc(pending, func(r *replica) bool { return slices.Contains(c.done, r) })
		if len(behind) == 0 {
			return nil
		}
		if err := db.evict(ctx, c, behind); err != nil {
			return err
		}
	}
	return clickhouse.ErrNoMajority
}

// pending lists the replicas that lack the step and that someone may read. One that has just been evicted is waited out.
func (db *DB) pending(ctx context.Context, c confirmation) (pending []*replica, err error) {
	called := time.Now()
	err = db.await(ctx, clickhouse.ErrNoMajority, func() bool {
		v := c.shard.viewAt(called)
		pending = nil
		for _, r := range c.shard.replicas {
			switch isOut, isExcused := v.standing(r); {
			case isExcused || slices.Contains(c.done, r):
			case isOut:
				return false
			default:
				pending = append(pending, r)
			}
		}
		return true
	})
	return pending, err
}

var errBehind = fmt.Errorf("%w: a replica is behind", clickhouse.ErrUnreachable)

// attempt runs the step on the replicas, and adds those that finish in time to c.done. It gives the first failure.
func (db *DB) attempt(ctx context.Context, c *confirmation, replicas []*replica) (failure error) {
	type outcome struct {
		replica *replica
		err     error
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(errBehind)
	began, outcomes, step := time.Now(), make(chan outcome, len(replicas)), c.step
	for _, r := range replicas {
		go func() { outcomes <- outcome{r, db.on(ctx, r, func(ctx context.Context) error { return step(ctx, r) })} }()
	}
	deadline := time.NewTimer(c.timeout)
	for range replicas {
		if len(c.done) == c.shard.majority() {
			deadline.Reset(patience + time.Since(began))
		}
		select {
		case <-deadline.C:
			return cmp.Or(failure, errBehind)
		case o := <-outcomes:
			if failure = cmp.Or(failure, o.err); o.err == nil {
				c.done = append(c.done, o.replica)
			}
		}
	}
	return failure
}

// evict records that replicas are behind, and returns once this process has seen the record.
func (db *DB) evict(ctx context.Context, c confirmation, behind []*replica) error {
	// Some replica must stay in sync, or none could be read or copied from.
	var through *replica
	var evictions []eviction
	called := time.Now()
	err := db.await(ctx, clickhouse.ErrNoMajority, func() bool {
		v := c.shard.viewAt(called)
		if at := slices.IndexFunc(c.done, v.inSync); at >= 0 {
			through = c.done[at]
		}
		evictions = nil
		for _, r := range behind {
			if isOut, _ := v.standing(r); !isOut {
				evictions = append(evictions, eviction{id: rand.Text(), replica: r.address})
			}
		}
		return through != nil
	})
	if err != nil || len(evictions) == 0 {
		return err
	}
	if err := db.record(ctx, through, evictions, out); err != nil {
		return err
	}
	for _, e := range evictions {
		slog.WarnContext(ctx, "a replica missed a write, and is not read until it has caught up", "replica", e.replica)
	}
	return db.awaitNews(ctx, c.done)
}
