package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// Locked implements clickhouse.DB. It fails at once unless every shard takes writes.
func (db *DB) Locked(ctx context.Context, name string, work func(context.Context) error) error {
	if err := db.checkMajority(db.shards...); err != nil {
		return err
	}
	return db.holding(ctx, name, func(held context.Context, keepers []*replica) error {
		held = remote.Fenced(held, db.localName(), name)
		err := inParallel(db.shards, func(s *shard) error {
			if s.replicated() {
				return nil // Its intents tell whether an insert may still run.
			}
			return s.replicas[0].local.AwaitInserts(held)
		})
		if err != nil {
			return err
		}
		if !db.replicated() {
			return work(held)
		}
		h := &holder{db: db, lock: name, keepers: keepers}
		if err := h.takeOver(held); err != nil {
			return err
		}
		defer h.leave(held)
		return work(context.WithValue(held, holderKey{}, h))
	})
}

// holding runs work while the lock is held on a majority of the first shard's replicas, whichever host the DSN
// names. It takes the lock on all that answer, so that it can lose one, and in their order, so that two takers cannot deadlock.
func (db *DB) holding(ctx context.Context, name string, work func(held context.Context, keepers []*replica) error) error {
	first := db.shards[0]
	held, lose := context.WithCancel(ctx)
	defer lose()
	defer context.AfterFunc(db.inFlight.Closing, lose)()

	var keepers []*replica
	var shares []context.Context
	var releases []func()
	defer func() {
		_ = inParallel(releases, func(release func()) error {
			release()
			return nil
		})
	}()
	var failure error
	for at, r := range first.replicas {
		if len(keepers)+len(first.replicas)-at < first.majority() {
			break
		}
		share, release, err := db.share(held, r, name, len(keepers) == 0)
		if failure = cmp.Or(err, failure); err == nil {
			keepers, shares, releases = append(keepers, r), append(shares, share), append(releases, release)
		}
	}
	if len(keepers) < first.majority() {
		if first.replicated() && ctx.Err() == nil {
			failure = errors.Join(clickhouse.ErrNoMajority, failure)
		}
		return fmt.Errorf("lock %s: %w", name, failure)
	}

	var lost atomic.Int64
	for _, share := range shares {
		defer context.AfterFunc(share, func() {
			if len(shares)-int(lost.Add(1)) < first.majority() {
				lose()
			}
		})()
	}
	// Shares can have ended while later ones were waited for.
	if len(slices.DeleteFunc(slices.Clone(shares), func(share context.Context) bool { return share.Err() != nil })) < first.majority() {
		return cmp.Or(ctx.Err(), remote.ErrLockLost)
	}
	err := work(held, keepers)
	if err != nil && ctx.Err() == nil && held.Err() != nil {
		return fmt.Errorf("%w: %w", remote.ErrLockLost, err)
	}
	return err
}

// share takes the lock on one replica, and gives a context that ends when it is lost there.
func (db *DB) share(ctx context.Context, r *replica, name string, queued bool) (held context.Context, release func(), err error) {
	ctx, unwatch := db.abandonWith(ctx, r)
	if err = ctx.Err(); err == nil {
		held, release, err = r.local.Hold(ctx, name, queued)
	}
	if err != nil {
		defer unwatch()
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	unlock := release
	return held, func() {
		unlock()
		unwatch()
	}, nil
}
