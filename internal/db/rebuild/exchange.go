package rebuild

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	// fewRows is a round so short that what comes during it can wait for the exchange.
	fewRows   = 100_000
	maxRounds = 10
)

func (s session) uuid(ctx context.Context, table string) (uuid string, err error) {
	const sql = `SELECT toString(uuid) FROM system.tables WHERE database = currentDatabase() AND name = {table:String}`
	err = s.scan(ctx, statement("describe", sql, ofTable(table)), &uuid)
	return uuid, err
}

// exchanged reports whether the source now has the copy's name, or the old table's.
func (j *job) exchanged(ctx context.Context) (bool, error) {
	if j.state.Phase != Verifying {
		return j.state.Phase == Finishing || j.state.Phase == Done, nil
	}
	for _, name := range []string{j.name(newRole), oldName(j.table)} {
		if uuid, err := j.uuid(ctx, name); err != nil || uuid == j.state.Source {
			return err == nil, err
		}
	}
	return false, nil
}

func (j *job) verifyAndExchange(ctx context.Context, c *copier) error {
	verified, err := c.check(ctx)
	if err != nil {
		return err
	}
	if _, err := c.catchUp(ctx, verified); err != nil {
		return err
	}
	if err := c.verify(ctx, batch{from: beforeAll, to: j.state.watermark}, c.target); err != nil {
		return err
	}
	if err := j.syncEverywhere(ctx, c.target); err != nil {
		return err
	}
	// A replica that was added meanwhile would be left with the old table.
	if _, err := j.withReplicasInOrder(ctx, j.table); err != nil {
		return err
	}
	round := func() (rows uint64, err error) {
		present, err := c.check(ctx)
		switch {
		case err != nil:
			return 0, err
		case len(c.source.expiries()) == 0 && !present.cover(verified):
			return 0, changed("a partition was dropped or replaced")
		case j.state.NeedsQuiet && present.pass(j.state.watermark):
			return 0, refuse("%s is still being written; stop its writers, then resume the rebuild", j.table)
		}
		return c.catchUp(ctx, present)
	}
	for range maxRounds {
		if rows, err := round(); err != nil {
			return err
		} else if rows < fewRows {
			break
		}
	}
	return j.Gate.holding(ctx, j.table, func() error {
		if _, err := round(); err != nil {
			return err
		}
		// A queued insert is bound to the old table, and would fail once that has another name.
		if err := j.flushEverywhere(ctx); err != nil {
			return err
		}
		// Once sent, an exchange is seen through, so that writers are not let go in its midst.
		ctx := context.WithoutCancel(ctx)
		if err := j.exchange(ctx, j.table, j.name(newRole)); err != nil {
			return err
		}
		return j.completeExchange(ctx)
	})
}

func (s session) exchange(ctx context.Context, a, b string) error {
	return s.exec(ctx, "exchange", "EXCHANGE TABLES "+sqlparse.QuoteName(a)+" AND "+sqlparse.QuoteName(b))
}

// completeExchange has the other replicas follow the first, and gives the old table its name. It is safe to repeat.
func (j *job) completeExchange(ctx context.Context) error {
	copyUUID, err := j.uuid(ctx, j.table)
	if err != nil {
		return err
	}
	return j.everywhere(func(s session) error {
		uuid, err := s.uuid(ctx, j.name(newRole))
		if err != nil || uuid == "" {
			return err
		}
		if uuid == copyUUID {
			if err := s.exchange(ctx, j.table, j.name(newRole)); err != nil {
				return err
			}
		}
		return s.rename(ctx, "keep", j.name(newRole), oldName(j.table))
	})
}

// finish copies what reached the old table last, and puts the settings back.
func (j *job) finish(ctx context.Context) error {
	if err := j.completeExchange(ctx); err != nil {
		return err
	}
	if j.state.Staged && j.serverRestarted {
		j.warn("ClickHouse was restarted while rows were being moved into the table, which may have stored some of the last %d twice", j.state.LateRows)
	}
	j.state.Phase, j.state.OldTable = Finishing, oldName(j.table)
	if err := j.save(ctx); err != nil {
		return err
	}
	if stage, err := j.uuid(ctx, j.name(stageRole)); err != nil {
		return err
	} else if stage != "" {
		if err := j.drain(ctx); err != nil {
			return err
		}
	}
	for _, table := range []string{j.table, j.state.OldTable} {
		if err := j.setEverywhere(ctx, table, j.state.Restore); err != nil {
			return err
		}
	}
	j.state.Phase = Done
	return j.save(ctx)
}

// drain copies from the old table until no insert can still reach it, then drops the staging table.
func (j *job) drain(ctx context.Context) error {
	c, err := j.newCopier(ctx, j.state.OldTable, j.table)
	if err != nil {
		return err
	}
	if err := c.recover(ctx); err != nil {
		return err
	}
	if err := j.settle(ctx, c.source.name); err != nil {
		return err
	}
	inFlight, err := j.insertsInFlight(ctx)
	if err != nil {
		return err
	}
	err = poll(ctx, func() (bool, error) {
		if len(inFlight) > 0 {
			if inFlight, err = j.texts(ctx, stillRunning(inFlight)); err != nil {
				return false, err
			}
		}
		present, err := c.parts(ctx, c.source.name)
		if err == nil {
			_, err = c.catchUp(ctx, present)
		}
		return len(inFlight) == 0, err
	})
	if cause, inexact := errors.AsType[changed](err); inexact {
		j.warn("the last rows of the old table, %s, were not copied, because %s", j.state.describeLater(), cause)
	} else if err != nil {
		return err
	} else if err := c.audit(ctx); err != nil {
		return err
	}
	if err := j.syncEverywhere(ctx, j.table); err != nil {
		return err
	}
	if err := j.save(ctx); err != nil {
		return err
	}
	return j.drop(ctx, j.name(stageRole))
}

const insertsSQL = `SELECT query_id FROM system.processes WHERE query_kind IN ('Insert', 'AsyncInsertFlush')`

// insertsInFlight lists all the server's inserts, as any may lead to the old table through a view.
func (s session) insertsInFlight(ctx context.Context) ([]string, error) {
	if err := s.flushAsyncInserts(ctx); err != nil {
		return nil, err
	}
	return s.texts(ctx, statement("drain", insertsSQL, nil))
}

// stillRunning lists those of the inserts that have not ended.
func stillRunning(ids []string) clickhouse.Statement {
	return statement("drain", insertsSQL+" AND has({ids:Array(String)}, query_id)", clickhouse.Params{"ids": clickhouse.Strings(ids)})
}

func (r Rebuilder) flushEverywhere(ctx context.Context) error {
	return r.everywhere(func(s session) error { return s.flushAsyncInserts(ctx) })
}

func (s session) flushAsyncInserts(ctx context.Context) error {
	err := s.exec(ctx, "flush", "SYSTEM FLUSH ASYNC INSERT QUEUE")
	if clickhouse.HasCode(err, clickhouse.BadArguments) {
		return nil // The engine has no such queue.
	}
	return err
}

// audit looks for what can no longer be mended by starting over.
func (c *copier) audit(ctx context.Context) error {
	if _, err := c.check(ctx); errors.As(err, new(changed)) {
		c.warn("%s just before the exchange, and only the old table has that change; make it again", err)
		return nil
	} else if err != nil {
		return err
	}
	if c.keepsEveryRow() && len(c.source.expiries()) == 0 {
		var rows uint64
		if err := c.scan(ctx, statement("verify", "SELECT count() FROM "+sqlparse.QuoteName(c.source.name), nil), &rows); err != nil {
			return err
		}
		if rows != c.state.Rows {
			c.warn("the old table has %d rows, and %d were copied", rows, c.state.Rows)
		}
	}
	if c.state.LateRows == 0 {
		return nil
	}
	if c.state.NeedsQuiet {
		c.warn("%d rows were written at the exchange, though writers were said to be stopped; they are copied, after any newer ones", c.state.LateRows)
	}
	mutated, err := c.mutations(ctx, c.target)
	if mutated.last > 0 {
		c.warn("the table was mutated just after the exchange, perhaps before its last %d rows were copied; make that change again", c.state.LateRows)
	}
	return err
}

func (j *job) warn(format string, arguments ...any) {
	if warning := fmt.Sprintf(format, arguments...); !slices.Contains(j.state.Warnings, warning) {
		j.state.Warnings = append(j.state.Warnings, warning)
	}
}
