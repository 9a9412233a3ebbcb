package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// balancerTrials is how many connections to each host are tried. A random choice of two servers passes once in 65,536 starts.
const balancerTrials = 16

// CheckOneServer refuses addresses that lead to more than one server, where a lock would exclude nobody.
// It takes a lock, and sees whether other connections run into it.
func (db *DB) CheckOneServer(ctx context.Context) error {
	id := lockID(db.database, "trial/"+rand.Text())
	held, release, err := db.hold(ctx, id)
	if err != nil {
		return err
	}
	defer release()

	var passed atomic.Bool
	var trials sync.WaitGroup
	asking := db.clientContext(ctx, id, clickhouse.Statement{Tag: "lock", Settings: lockSettings()})
	for _, host := range db.hosts {
		for range balancerTrials {
			trials.Go(func() {
				if host.Exec(asking, "SELECT 1") == nil {
					passed.Store(true)
				}
			})
		}
	}
	trials.Wait()
	switch {
	case held.Err() != nil:
		return ErrLockLost
	case passed.Load():
		return fmt.Errorf("connections to %s reach different servers, as behind a load balancer, so Griddle could store an event twice; "+
			"give it one server's own address, or with --cluster the name of a cluster that lists each host's own address", db)
	default:
		return nil
	}
}
