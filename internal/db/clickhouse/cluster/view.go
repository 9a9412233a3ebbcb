package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// lease is how long a report stays good. Whoever moves an eviction on waits that long
// before relying on it, so no process needs to ask anything before each statement.
const lease = 3 * heartbeat

// view is what a shard's replicas have reported since an instant. It is used under the DB's mutex.
type view struct {
	shard   *shard
	reports []report
}

// viewAt has the reports that were good at an instant, and any later ones.
func (s *shard) viewAt(instant time.Time) view {
	v := view{shard: s}
	for _, r := range s.replicas {
		if r.report.filled && !r.report.asked.Before(instant.Add(-lease)) {
			v.reports = append(v.reports, r.report)
		}
	}
	return v
}

// witnesses is how many replicas it takes for one of them to be in every majority.
func (s *shard) witnesses() int { return len(s.replicas) - s.majority() + 1 }

// lacksWitnesses reports whether too few other replicas answer to vouch for this one, so that Keeper has to.
func (db *DB) lacksWitnesses(r *replica) (lacks bool) {
	db.locked(func() {
		others := slices.DeleteFunc(r.shard.viewAt(time.Now().Add(heartbeat)).reports, func(answer report) bool { return answer.asked.Equal(r.report.asked) })
		lacks = len(others)+1 < r.shard.witnesses()
	})
	return lacks
}

// inSync reports whether the replica is sure not to be evicted, and so has every acknowledged write.
func (v view) inSync(r *replica) bool {
	if !v.shard.replicated() {
		return true
	}
	vouching := 0
	for _, answer := range v.reports {
		if slices.ContainsFunc(answer.evictions, func(e eviction) bool { return e.replica == r.address }) {
			continue
		}
		if vouching++; answer.synced {
			vouching = v.shard.witnesses()
		}
	}
	return r.report.filled && vouching >= v.shard.witnesses()
}

// isInformed reports whether a replica that is not inSync has really been evicted.
func (v view) isInformed() bool {
	return !v.shard.replicated() || len(v.reports) >= v.shard.witnesses() || slices.ContainsFunc(v.reports, func(answer report) bool { return answer.synced })
}

// out lists the evictions that a majority has, and that have gone no further.
func (v view) out() []eviction {
	counts := map[eviction]int{}
	for _, answer := range v.reports {
		for _, e := range answer.evictions {
			counts[e]++
		}
	}
	maps.DeleteFunc(counts, func(e eviction, count int) bool { return e.stage != out || count < v.shard.majority() })
	return slices.Collect(maps.Keys(counts))
}

func (s *shard) noteEvictions() {
	for _, e := range s.viewAt(time.Now()).out() {
		if _, seen := s.recorded[e.id]; !seen {
			s.recorded[e.id] = time.Now()
		}
	}
}

// standing tells whether the replica is out, and whether it has been for so long that no process still reads it.
func (v view) standing(r *replica) (isOut, isExcused bool) {
	for _, e := range v.out() {
		if e.replica == r.address {
			since, seen := v.shard.recorded[e.id]
			isOut, isExcused = true, isExcused || seen && time.Since(since) > lease
		}
	}
	return isOut, isExcused
}

// takesWrites reports whether a write can be expected to reach a majority.
func (s *shard) takesWrites() bool {
	v, able := s.viewAt(time.Now()), 0
	for _, r := range s.replicas {
		if isOut, _ := v.standing(r); r.answering() && r.report.filled && r.report.writable && r.owes == "" && !isOut {
			able++
		}
	}
	return able >= s.majority()
}

func (db *DB) checkMajority(shards ...*shard) (err error) {
	db.locked(func() {
		for _, s := range shards {
			if !s.takesWrites() {
				err = clickhouse.ErrNoMajority
			}
		}
	})
	return err
}

// await calls holds under the mutex whenever the state has changed, and fails once it has stayed false for some beats.
func (db *DB) await(ctx context.Context, failure error, holds func() bool) error {
	const beats = int((patience + lease) / heartbeat)
	beat := time.Tick(heartbeat)
	for passed := 0; ; {
		var held bool
		var changed chan struct{}
		if db.locked(func() { held, changed = holds(), db.changed }); held {
			return nil
		}
		if passed > beats {
			return failure
		}
		select {
		case <-changed:
		case <-beat:
			passed++
		case <-ctx.Done():
			return ctx.Err()
		case <-db.inFlight.Closing.Done():
			return clickhouse.ErrClosed
		}
	}
}

// awaitNews returns once each of the replicas has answered a new probe, or is silent.
func (db *DB) awaitNews(ctx context.Context, replicas []*replica) error {
	called := time.Now()
	return db.await(ctx, nil, func() bool {
		return !slices.ContainsFunc(replicas, func(r *replica) bool {
			return r.shard.replicated() && r.answering() && r.report.asked.Before(called)
		})
	})
}
