package embedded

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// statementCount numbers the process's statements. The library does not let a
// caller choose a query id, so the number follows the tag in log_comment.
var statementCount atomic.Uint64

// tagged returns settings with a log_comment that no other statement has.
func tagged(settings clickhouse.Settings, tag string) clickhouse.Settings {
	return settings.With(clickhouse.Settings{"log_comment": tag + "#" + strconv.FormatUint(statementCount.Add(1), 10)})
}

const killInterval = 20 * time.Millisecond

// run calls work with the statement's settings, and kills the statement if ctx
// ends or db closes first. It returns only once work has.
func (db *DB) run(ctx context.Context, tag string, own clickhouse.Settings, work func(context.Context, clickhouse.Settings) error) error {
	if err := db.inFlight.Begin(ctx); err != nil {
		return err
	}
	defer db.inFlight.End()

	settings := tagged(own, tag)
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(db.inFlight.Closing, cancel)()

	finished, killerGone := make(chan struct{}), make(chan struct{})
	spare := context.AfterFunc(either, func() {
		defer close(killerGone)
		db.kill(settings["log_comment"], finished)
	})
	defer func() {
		close(finished)
		if !spare() {
			<-killerGone
		}
	}()

	err := work(either, settings)
	switch {
	case err == nil || either.Err() == nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return clickhouse.ErrClosed
	}
}

// kill keeps asking until the statement has finished, because one that is still
// being parsed is not listed yet. For that reason a failed attempt is no loss.
func (db *DB) kill(comment string, finished <-chan struct{}) {
	for {
		if conn, err := db.connect(nil); err == nil {
			// SYNC would wait for the victim's connection to run its next statement.
			_ = conn.exec("KILL QUERY WHERE Settings['log_comment'] = "+sqlparse.Quote(comment)+" ASYNC", nil)
			conn.close()
		}
		select {
		case <-finished:
			return
		case <-time.After(killInterval):
		}
	}
}
