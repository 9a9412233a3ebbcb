package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	defaultLease = 10 * time.Second
	// heartbeatInterval lets a few heartbeats be late.
	heartbeatInterval = defaultLease / 5
)

// job is a rebuild that this process owns.
type job struct {
	Rebuilder
	session
	table   string
	owner   int64
	journal *journal
	state   state
	locked  atomic.Bool
	// serverRestarted means that ClickHouse was started after the journal's last entry.
	serverRestarted bool
}

func (j *job) name(role string) string { return workTable{role, j.owner, j.table}.name() }

func (j *job) save(ctx context.Context) error {
	err := j.journal.save(ctx, j.state)
	if err == nil && j.Progress != nil {
		j.Progress(j.state.Status)
	}
	return err
}

// owning runs work as the only owner of a table's rebuild. The request is for a journal that has none yet.
//
// An owner holds a lock, which shows at once when it has ended or died. It also
// writes heartbeats, as one that hangs keeps its lock and must be replaced all the same.
func (r Rebuilder) owning(ctx context.Context, request Request, work func(*job) error) (Status, error) {
	r.Lease = cmp.Or(r.Lease, defaultLease)
	j := &job{Rebuilder: r, session: session{r.DB}, table: request.Table}
	var background sync.WaitGroup
	defer background.Wait()
	working, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	background.Go(func() {
		// Should this fail, the lease alone decides.
		_ = r.DB.Locked(working, "rebuild/"+j.table, func(held context.Context) error {
			j.locked.Store(true)
			<-held.Done()
			j.locked.Store(false)
			return nil
		})
	})
	if err := j.claim(ctx, request); err != nil {
		return Status{}, err
	}
	background.Go(func() {
		for {
			select {
			case <-working.Done():
				return
			case <-time.After(heartbeatInterval):
				j.journal.heartbeat(ctx)
			}
		}
	})

	err := work(j)
	if clickhouse.HasCode(err, clickhouse.UnknownTable) || clickhouse.HasCode(err, clickhouse.QueryCancelled) {
		if _, readErr := j.lastEntry(ctx, j.name(logRole)); errors.Is(readErr, ErrBusy) {
			err = fmt.Errorf("%w, and has taken over", ErrBusy)
		}
	}
	return j.state.Status, err
}

func (j *job) claim(ctx context.Context, request Request) error {
	log, err := j.freeLog(ctx)
	if err != nil {
		return err
	}
	// Of several who rename the log at once, one succeeds.
	j.owner = max(log.owner+1, time.Now().UnixMicro())
	if err := j.rename(ctx, "claim", log.name(), j.name(logRole)); clickhouse.HasCode(err, clickhouse.UnknownTable) {
		return ErrBusy
	} else if err != nil {
		return err
	}
	if err := j.everywhere(func(s session) error { return j.fence(ctx, s) }); err != nil {
		return err
	}
	last, err := j.lastEntry(ctx, j.name(logRole))
	if err != nil {
		return err
	}
	j.journal = &journal{session: j.session, log: j.name(logRole), seq: last.seq}
	j.state, j.serverRestarted = last.state, last.beforeRestart
	if last.seq == 0 {
		j.state.Request, j.state.Phase = request, Preparing
	}
	return j.save(ctx)
}

// freeLog finds the table's log once its owner is gone, or makes one.
func (j *job) freeLog(ctx context.Context) (workTable, error) {
	found, err := j.workTables(ctx, j.table)
	if err != nil {
		return workTable{}, err
	}
	if log, exists := found.latest(logRole); exists {
		return log, j.awaitFormerOwner(ctx, log)
	}
	log := workTable{role: logRole, of: j.table}
	if err := j.exec(ctx, "claim", fmt.Sprintf(createLogSQL, sqlparse.QuoteName(log.name()))); clickhouse.HasCode(err, clickhouse.TableExists) {
		return log, ErrBusy
	} else if err != nil {
		return log, err
	}
	// Another may have made a log and renamed it since the first look.
	found, err = j.workTables(ctx, j.table)
	if latest, _ := found.latest(logRole); err == nil && latest != log {
		err = errors.Join(ErrBusy, j.drop(ctx, log.name()))
	}
	return log, err
}

// awaitFormerOwner waits until the log's owner has let go of the lock, or its lease has run out. It fails if that owner writes again.
func (j *job) awaitFormerOwner(ctx context.Context, log workTable) error {
	first, err := j.lastEntry(ctx, log.name())
	if err != nil {
		return err
	}
	expiry := time.Now().Add(j.Lease - first.age)
	return poll(ctx, func() (bool, error) {
		if j.locked.Load() {
			return true, nil
		}
		last, err := j.lastEntry(ctx, log.name())
		if err == nil && last.seq != first.seq {
			err = ErrBusy
		}
		return time.Now().After(expiry), err
	})
}

// fence takes the working tables from their former owners, and ends the
// statements that those have left running.
func (j *job) fence(ctx context.Context, s session) error {
	found, err := s.workTables(ctx, j.table)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(found, func(w workTable) bool { return w.owner > j.owner }) {
		return ErrBusy
	}
	for _, w := range found {
		if latest, _ := found.latest(w.role); w != latest {
			err = s.drop(ctx, w.name())
		} else if w.owner != j.owner {
			err = s.rename(ctx, "claim", w.name(), j.name(w.role))
		}
		if err != nil {
			return err
		}
	}
	// These statements do not match themselves, as the pattern is not a table's name.
	const theirs = "current_database = currentDatabase() AND match(query, {pattern:String})"
	params := clickhouse.Params{"pattern": clickhouse.String(workTablePattern(j.table))}
	if err := s.db.Exec(ctx, statement("claim", "KILL QUERY WHERE "+theirs+" AND query_kind = 'Insert' ASYNC", params)); err != nil {
		return fmt.Errorf("claim: %w", err)
	}
	return s.awaitNone(ctx, statement("claim", "SELECT query_id FROM system.processes WHERE "+theirs+" AND query_kind != 'Select'", params))
}
