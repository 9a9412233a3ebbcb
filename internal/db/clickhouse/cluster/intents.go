package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// Before a lock's holder writes through a replica, it notes that replica in the table intents, on a
// majority of those that keep the lock. It clears the note if all its writes were confirmed. So the next
// holder knows of a write in doubt even after a crash, and a replica that falls silent without one holds nobody up.
const (
	intentsTable = "intents"

	// The table is not replicated: each copy must say what that host was told.
	createIntentsSQL = `
CREATE TABLE IF NOT EXISTS intents (lock String, version UInt64, writers Array(String))
ENGINE = ReplacingMergeTree(version)
ORDER BY lock`

	intentsSQL = "SELECT max(version), argMax(writers, version) FROM intents WHERE lock = {lock:String}"
)

// holder is one turn with a lock. Outside any, it is nil and does nothing.
type holder struct {
	db      *DB
	lock    string
	keepers []*replica
	inDoubt atomic.Bool

	mutex   sync.Mutex
	version uint64
	writers []string
}

type holderKey struct{}

func holderOf(ctx context.Context) *holder {
	h, _ := ctx.Value(holderKey{}).(*holder)
	return h
}

// takeOver settles what earlier holders left in doubt.
func (h *holder) takeOver(ctx context.Context) error {
	var left []string
	statement := clickhouse.Statement{SQL: intentsSQL, Params: clickhouse.Params{"lock": clickhouse.String(h.lock)}, Tag: "cluster.intents", Settings: unlogged}
	err := h.onMajority(ctx, func(ctx context.Context, r *replica) error {
		var version uint64
		var writers []string
		err := clickhouse.Scan(ctx, r.local, statement, &version, &writers)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.version, left = max(h.version, version), append(left, writers...)
		return err
	})
	if err != nil || len(left) == 0 {
		return err
	}
	if err := inParallel(h.db.shards, func(s *shard) error { return h.db.settle(ctx, s, left) }); err != nil {
		return err
	}
	return h.note(ctx, nil)
}

// announce comes before a write through the replica.
func (h *holder) announce(ctx context.Context, writer *replica) error {
	if h == nil {
		return nil
	}
	if h.inDoubt.Load() {
		return clickhouse.ErrInDoubt
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if slices.Contains(h.writers, writer.address) {
		return nil
	}
	return h.note(ctx, append(slices.Clone(h.writers), writer.address))
}

// doubt leaves the note for the next holder.
func (h *holder) doubt() {
	if h != nil {
		h.inDoubt.Store(true)
	}
}

// leave clears the note. If that fails, the next holder only has more to check.
func (h *holder) leave(held context.Context) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.writers) > 0 && !h.inDoubt.Load() {
		_ = h.note(held, nil)
	}
}

func (h *holder) note(ctx context.Context, writers []string) error {
	// The clock keeps a version from being given twice, if an earlier holder reached only a minority.
	h.version = max(h.version+1, uint64(time.Now().UnixMicro()))
	batch := clickhouse.Batch{Table: intentsTable, Tag: "cluster.intents", Columns: []clickhouse.Column{
		{Name: "lock", Type: "String", Values: []string{h.lock}},
		{Name: "version", Type: "UInt64", Values: []uint64{h.version}},
		{Name: "writers", Type: "Array(String)", Values: [][]string{writers}},
	}}
	err := h.onMajority(remote.Unfenced(ctx), func(ctx context.Context, r *replica) error { return r.local.Insert(ctx, batch) })
	if err == nil {
		h.writers = writers
	}
	return err
}

func (h *holder) onMajority(ctx context.Context, step func(context.Context, *replica) error) error {
	var succeeded atomic.Int64
	err := inParallel(h.keepers, func(r *replica) error {
		err := h.db.on(ctx, r, func(ctx context.Context) error { return step(ctx, r) })
		if err == nil {
			succeeded.Add(1)
		}
		return err
	})
	if int(succeeded.Load()) >= h.db.shards[0].majority() {
		return nil
	}
	return err
}

// settle returns once no write through the named replicas can still land on the shard, and what they left is confirmed.
func (db *DB) settle(held context.Context, s *shard, writers []string) error {
	for _, writer := range s.replicas {
		if !slices.Contains(writers, writer.address) {
			continue
		}
		via, err := db.route(held)
		if err != nil {
			return err
		}
		source, err := db.fence(held, writer, via.replicas[s.position])
		if err != nil {
			return errors.Join(clickhouse.ErrInDoubt, err)
		}
		// A change of tables may have been cut short too.
		err = db.copyingSchema(held, func(ctx context.Context, via route) error {
			return db.onEveryHost(ctx, func(ctx context.Context, r *replica) error { return db.align(ctx, via, r, false) })
		})
		if err != nil {
			return err
		}
		var reached progress
		err = db.on(held, source, func(ctx context.Context) (err error) {
			reached, err = source.measure(ctx, progress{table: allTables, writer: writer, withChanges: true})
			return err
		})
		if err != nil {
			return err
		}
		step := func(ctx context.Context, r *replica) error { return r.reach(ctx, reached) }
		if err := db.confirm(held, confirmation{shard: s, step: step, timeout: quorumTimeout}); err != nil {
			return err
		}
	}
	return nil
}

// A replica that has been dropped is not in the map. That is empty only if Keeper did not answer.
const sessionEndedSQL = `
SELECT notEmpty(replica_is_active) AND replica_is_active[{replica:String}] = 0
FROM system.replicas WHERE database = currentDatabase() AND table = 'evictions'`

// fence makes sure that the writer can commit no insert of an earlier holder. Either it says that it runs none,
// or the witness says that Keeper has ended its session. It gives the replica that answered.
func (db *DB) fence(held context.Context, writer, witness *replica) (*replica, error) {
	ctx, cancel := context.WithTimeoutCause(held, patience, errSilent)
	defer cancel()
	var isReady bool
	if db.locked(func() { isReady = writer.answering() && writer.report.writable }); isReady {
		return writer, db.on(ctx, writer, writer.local.AwaitInserts)
	}
	var hasEnded uint8
	statement := clickhouse.Statement{SQL: sessionEndedSQL, Params: clickhouse.Params{"replica": clickhouse.String(writer.address)}, Tag: "cluster.intents"}
	err := db.on(ctx, witness, func(ctx context.Context) error { return clickhouse.Scan(ctx, witness.local, statement, &hasEnded) })
	if err == nil && hasEnded == 0 {
		err = fmt.Errorf("%s still has its session with Keeper", writer.address)
	}
	return witness, err
}
