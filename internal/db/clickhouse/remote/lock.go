package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"
	"time"

	client "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// A lock is a statement that idles under a query id made of the lock's name. The
// server refuses a second one, and ends the first when its process dies, so a
// lock needs no table, no clock and no Keeper. Two more ids go with it:
//
//   - NAME/next is held by a process that waits. Everyone passes it first, so one
//     that always has work cannot keep the lock from the others.
//   - NAME/insert is the id of the holder's inserts. A new holder waits for it, as
//     the last insert of a process that died may still be running.
const (
	// holdSQL gives one row at once, and then none for ever.
	holdSQL = "SELECT 1 FROM numbers() WHERE sleep(0.002) + number = 0"
	// releaseSQL goes by the holder's own tag, as the id may be another's by now.
	releaseSQL = "KILL QUERY WHERE Settings['log_comment'] = {tag:String} ASYNC"

	firstLockPause = 2 * time.Millisecond
	lastLockPause  = 100 * time.Millisecond
)

// ErrLockLost fails work whose lock ended before it did.
var ErrLockLost = fmt.Errorf("%w: a lock was lost", clickhouse.ErrUnreachable)

type fenceKey struct{}

func fenceOf(ctx context.Context) string {
	id, _ := ctx.Value(fenceKey{}).(string)
	return id
}

// Locked implements clickhouse.DB. If the lock is lost, work's context ends.
func (db *DB) Locked(ctx context.Context, name string, work func(context.Context) error) error {
	if err := db.inFlight.Begin(ctx); err != nil {
		return err
	}
	defer db.inFlight.End()

	held, release, err := db.acquire(ctx, lockID(db.database, name))
	if err != nil {
		return fmt.Errorf("lock %s: %w", name, err)
	}
	defer release()
	held = Fenced(held, db.database, name)
	if err = db.AwaitInserts(held); err == nil {
		err = work(held)
	}
	if err != nil && ctx.Err() == nil && held.Err() != nil {
		return fmt.Errorf("%w: %w", ErrLockLost, err)
	}
	return err
}

func lockID(database, name string) string { return "griddle/" + database + "/" + name }

// Hold takes this server's share of a lock that lies on several. Only the first of them needs to queue its waiters.
func (db *DB) Hold(ctx context.Context, name string, queued bool) (held context.Context, release func(), err error) {
	id := lockID(db.database, name)
	if queued {
		return db.acquire(ctx, id)
	}
	err = db.whileInUse(ctx, func() (err error) {
		held, release, err = db.hold(ctx, id)
		return err
	})
	return held, release, err
}

// Fenced makes the inserts under a context those of a lock's holder, for which AwaitInserts waits.
func Fenced(held context.Context, database, name string) context.Context {
	return context.WithValue(held, fenceKey{}, lockID(database, name)+"/insert")
}

// Unfenced lets an insert run beside those of the context's lock.
func Unfenced(held context.Context) context.Context { return context.WithValue(held, fenceKey{}, "") }

// AwaitInserts returns once this server runs no insert of an earlier holder of the context's lock.
func (db *DB) AwaitInserts(held context.Context) error { return db.awaitFree(held, fenceOf(held)) }

func (db *DB) acquire(ctx context.Context, id string) (held context.Context, release func(), err error) {
	if err := db.awaitFree(ctx, id+"/next"); err != nil {
		return nil, nil, err
	}
	if held, release, err = db.hold(ctx, id); !clickhouse.HasCode(err, clickhouse.QueryIDInUse) {
		return held, release, err
	}
	var leaveQueue func()
	err = db.whileInUse(ctx, func() (err error) {
		_, leaveQueue, err = db.hold(ctx, id+"/next")
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	defer leaveQueue()
	err = db.whileInUse(ctx, func() (err error) {
		held, release, err = db.hold(ctx, id)
		return err
	})
	return held, release, err
}

func (db *DB) awaitFree(ctx context.Context, id string) error {
	return db.whileInUse(ctx, func() error {
		asking := db.clientContext(ctx, id, clickhouse.Statement{Tag: "lock", Settings: lockSettings()})
		return db.onSomeHost(func(host client.Conn) error { return host.Exec(asking, "SELECT 1") })
	})
}

func (db *DB) whileInUse(ctx context.Context, try func() error) error {
	for pause := firstLockPause; ; pause = min(pause*5/4, lastLockPause) {
		if err := try(); !clickhouse.HasCode(err, clickhouse.QueryIDInUse) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-db.inFlight.Closing.Done():
			return clickhouse.ErrClosed
		case <-time.After(pause):
		}
	}
}

func lockSettings() clickhouse.Settings {
	return clickhouse.Settings{"replace_running_query": "0", "log_queries": "0"}
}

// hold takes an id, or fails with QueryIDInUse.
func (db *DB) hold(ctx context.Context, id string) (held context.Context, release func(), err error) {
	statement := clickhouse.Statement{Tag: "lock/" + rand.Text(), Stream: true, Settings: lockSettings()}
	statement.Settings["max_block_size"], statement.Settings["max_threads"], statement.Settings["max_execution_time"] = "1", "1", "0"
	if deadline, bounded := ctx.Deadline(); bounded {
		// This frees the lock of a machine that vanishes without closing its connection.
		statement.Settings["max_execution_time"] = strconv.Itoa(int(math.Ceil(time.Until(deadline).Seconds())) + 1)
	}
	if db.overHTTP {
		// The row must not wait in a buffer, and the server watches only a reader's connection.
		statement.Settings["buffer_size"], statement.Settings["readonly"] = "1", "2"
	}
	err = db.onSomeHost(func(host client.Conn) error {
		holding, hangUp := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, hangUp)()
		rows, err := host.Query(db.clientContext(holding, id, statement), holdSQL)
		if err == nil && !rows.Next() {
			err = cmp.Or(rows.Err(), ErrLockLost)
			_ = rows.Close()
		}
		if err != nil {
			hangUp()
			return err
		}
		var lose context.CancelFunc
		held, lose = context.WithCancel(ctx)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			rows.Next()
			_ = rows.Close()
			lose()
		}()
		unwatch := onAbandon(ctx, hangUp)
		release = func() {
			defer unwatch()
			// Hanging up frees it too, but only once the server has noticed.
			defer time.AfterFunc(cancelTimeout, hangUp).Stop()
			kill := clickhouse.Statement{Tag: "lock", Settings: lockSettings(), Params: clickhouse.Params{"tag": clickhouse.String(statement.Tag)}}
			if host.Exec(db.clientContext(holding, rand.Text(), kill), releaseSQL) != nil {
				hangUp()
			}
			<-ended
			hangUp()
		}
		return nil
	})
	return held, release, err
}
