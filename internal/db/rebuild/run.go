package rebuild

import (
	"context"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
)

// maxRestarts is how often one run starts over before it gives up.
const maxRestarts = 3

// changed means that the copy no longer matches its source.
type changed string

func (c changed) Error() string { return string(c) }

func (j *job) run(ctx context.Context) error {
	exchanged, err := j.exchanged(ctx)
	if err != nil || j.state.Phase == Done {
		return err
	}
	for restarts := 0; !exchanged; restarts++ {
		err := j.copyAndExchange(ctx)
		cause, mustRestart := errors.AsType[changed](err)
		switch {
		case err == nil:
			exchanged = true
		case !mustRestart:
			return err
		case restarts == maxRestarts:
			return errors.Join(refuse("the copy was started over %d times, the last because %s; it is discarded, so run it again when that has stopped",
				maxRestarts, cause), j.discard(ctx))
		default:
			j.state.Phase = Preparing
			j.state.Restarts++
			if err := j.save(ctx); err != nil {
				return err
			}
		}
	}
	return j.finish(ctx)
}

func (j *job) copyAndExchange(ctx context.Context) error {
	if j.state.Phase == Preparing {
		if err := j.prepare(ctx); err != nil {
			return err
		}
	}
	c, err := j.newCopier(ctx, j.table, j.name(newRole))
	if err != nil {
		return err
	}
	if _, err := c.check(ctx); err != nil {
		return err
	}
	if err := c.recover(ctx); err != nil {
		return err
	}
	if j.state.Phase == Copying {
		if err := c.copyPartitions(ctx); err != nil {
			return err
		}
	}
	return j.verifyAndExchange(ctx, c)
}

const (
	mergesSQL           = `SELECT result_part_name FROM system.merges WHERE database = currentDatabase() AND table = {table:String}`
	pendingMutationsSQL = `SELECT mutation_id FROM system.mutations WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done AND latest_fail_reason = ''`
)

// prepare starts from nothing, whatever an earlier attempt has left.
func (j *job) prepare(ctx context.Context) error {
	if err := j.undo(ctx); err != nil {
		return err
	}
	if j.state.Restarts > 0 {
		if err := j.awaitNone(ctx, statement("prepare", pendingMutationsSQL, ofTable(j.table))); err != nil {
			return err
		}
	}
	// A user who may not do this must find out now, and not after the exchange.
	if err := j.flushEverywhere(ctx); err != nil {
		return err
	}
	p, err := j.plan(ctx, j.state.Request)
	if err == nil {
		err = j.createTables(ctx, p)
	}
	if errors.As(err, new(*Refusal)) {
		return errors.Join(err, j.dropWorkTables(ctx))
	} else if err != nil {
		return err
	}

	needed := keepBlockNumbers
	if p.PausesMerges {
		needed = pauseMerges
	}
	j.state = state{
		Status: Status{Request: j.state.Request, Phase: Preparing, Restarts: j.state.Restarts},
		Source: p.source.uuid, Restore: p.source.setting(needed.Name),
		PausesMerges: p.PausesMerges, NeedsQuiet: p.needsQuiet, Replicated: p.source.isReplicated(), OneThread: p.target.engine.family() != plain,
	}
	if err := j.save(ctx); err != nil {
		return err
	}
	if err := j.setEverywhere(ctx, j.table, needed); err != nil {
		return err
	}
	return j.markStart(ctx, p.source.create("", needed))
}

// markStart fixes the blocks of the first round, and what must not change from here on.
func (j *job) markStart(ctx context.Context, definition string) error {
	if j.state.PausesMerges {
		if err := j.sync(ctx, j.session, j.table, forMerges); err != nil {
			return err
		}
		if err := j.awaitNone(ctx, statement("prepare", mergesSQL, ofTable(j.table))); err != nil {
			return err
		}
	}
	if err := j.sync(ctx, j.session, j.table, forParts); err != nil {
		return err
	}
	pending, err := j.mutations(ctx, j.table)
	if err != nil {
		return err
	}
	if pending.unfinished > 0 {
		return changed("the table was mutated")
	}
	present, err := j.parts(ctx, j.table)
	if err != nil {
		return err
	}
	if err := j.settle(ctx, j.table); err != nil {
		return err
	}
	j.state.Definition, j.state.LastMutation, j.state.MutationSum = xxh3.HashString(definition), pending.last, pending.sum
	j.state.Phase, j.state.watermark, j.state.TotalRows = Copying, beforeAll.above(present, j.state.Replicated), present.rows()
	return j.save(ctx)
}

// undo drops the copy, and gives the source its setting back.
func (j *job) undo(ctx context.Context) error {
	if j.state.Restore.Name != "" {
		if uuid, err := j.uuid(ctx, j.table); err != nil {
			return err
		} else if uuid == j.state.Source {
			if err := j.setEverywhere(ctx, j.table, j.state.Restore); err != nil {
				return err
			}
		}
	}
	if err := j.drop(ctx, j.name(stageRole)); err != nil {
		return err
	}
	return j.dropEverywhere(ctx, j.name(newRole))
}

func (j *job) discard(ctx context.Context) error {
	// Should this be cut short, what is left must not pass for a copy.
	j.state.Phase = Preparing
	if err := j.save(ctx); err != nil {
		return err
	}
	if err := j.undo(ctx); err != nil {
		return err
	}
	return j.dropWorkTables(ctx)
}

func (j *job) dropWorkTables(ctx context.Context) error {
	for _, role := range []string{stageRole, newRole, logRole} {
		if err := j.dropEverywhere(ctx, j.name(role)); err != nil {
			return fmt.Errorf("clear away the rebuild: %w", err)
		}
	}
	return nil
}
