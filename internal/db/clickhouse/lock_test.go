package clickhouse_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

// onEachProtocol gives test two clients of one database, as two Griddles would be.
func onEachProtocol(t *testing.T, test func(t *testing.T, first, second clickhouse.DB)) {
	server := chtest.NewServer(t)
	for name, dsn := range map[string]string{"native": server.DSN(), "http": server.HTTPDSN()} {
		t.Run(name, func(t *testing.T) {
			_, database := server.NewDatabase(t)
			test(t, chtest.Open(t, dsn, database), chtest.Open(t, dsn, database))
		})
	}
}

func TestALockHasOneHolder(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, first, second clickhouse.DB) {
		var holders atomic.Int64
		var group errgroup.Group
		for _, db := range []clickhouse.DB{first, second} {
			group.Go(func() (err error) {
				for i := 0; i < 10 && err == nil; i++ {
					err = db.Locked(t.Context(), "one", func(ctx context.Context) error {
						defer holders.Add(-1)
						if holders.Add(1) > 1 {
							return errors.New("two hold the lock")
						}
						return db.Locked(ctx, "another", func(ctx context.Context) error { return db.Exec(ctx, statement{SQL: "SELECT sleep(0.005)"}) })
					})
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestALostLockEndsItsWorkAndTheNextHolderWaitsForItsInsert(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, first, second clickhouse.DB) {
		mustExec(t, first, "CREATE TABLE t (n UInt64, slow UInt8 DEFAULT sleepEachRow(0.5) + n) ENGINE = MergeTree ORDER BY n")
		lost := make(chan error)
		go func() {
			lost <- first.Locked(t.Context(), "one", func(ctx context.Context) error {
				err := first.Insert(ctx, numbers(1))
				<-ctx.Done()
				return errors.Join(err, ctx.Err())
			})
		}()
		running := statement{SQL: "SELECT count() FROM system.processes WHERE query_id = 'griddle/' || currentDatabase() || '/one/insert' AND query_kind = 'Insert'"}
		for values[uint64](t, second, running)[0] == 0 {
			time.Sleep(time.Millisecond)
		}
		mustExec(t, second, "KILL QUERY WHERE query_id = 'griddle/' || currentDatabase() || '/one' ASYNC")
		err := second.Locked(t.Context(), "one", func(context.Context) error {
			expect[uint64](t, second, statement{SQL: "SELECT count() FROM t"}, 1)
			return nil
		})
		if lost := <-lost; err != nil || !errors.Is(lost, clickhouse.ErrUnreachable) {
			t.Errorf("the first holder got %v, and the second %v", lost, err)
		}
	})
}
