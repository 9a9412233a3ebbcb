package rebuild

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// stageSettings make the staging table keep exactly what it is given.
var stageSettings = []setting{
	pauseMerges, {"non_replicated_deduplication_window", "0"}, {"parts_to_delay_insert", "100000"}, {"parts_to_throw_insert", "100000"},
}

func (j *job) createTables(ctx context.Context, p *Plan) error {
	var changed []setting
	if p.PausesMerges {
		changed = append(changed, pauseMerges)
	}
	id := uuid.NewString()
	for i, s := range j.sessions() {
		err := s.exec(ctx, "create", p.target.at(p.replicas[i].next(), id).create(j.name(newRole), changed...))
		if failure, fromEngine := errors.AsType[*clickhouse.Error](err); fromEngine {
			return refuse("ClickHouse will not make the new table: %s", failure.Message)
		} else if err != nil {
			return err
		}
	}
	return j.exec(ctx, "create", p.target.at(p.target.replication.stage(), uuid.NewString()).create(j.name(stageRole), stageSettings...))
}

// batch is the rows whose blocks are after from and up to to, in one partition or in all.
type batch struct {
	from, to  watermark
	partition string
}

// A part's name gives its first and last block. Conditions on those skip whole parts.
const (
	firstBlock = "toInt64(splitByChar('_', _part)[2])"
	lastBlock  = "toInt64(splitByChar('_', _part)[3])"
)

// later selects the parts that have blocks after the batch's start.
func (b batch) later() string { return lastBlock + " > " + b.from.sql("from") }

// condition goes by a row's own block number only in a part that lies across an end of the batch.
func (b batch) condition() string {
	condition := fmt.Sprintf("%[1]s AND %[2]s <= %[5]s AND (%[2]s > %[4]s OR _block_number > %[4]s) AND (%[3]s <= %[5]s OR _block_number <= %[5]s)",
		b.later(), firstBlock, lastBlock, b.from.sql("from"), b.to.sql("to"))
	if b.partition != "" {
		condition += " AND _partition_id = {partition:String}"
	}
	return condition
}

func (b batch) params() clickhouse.Params {
	params := clickhouse.Params{"partition": clickhouse.String(b.partition)}
	b.from.bind(params, "from")
	b.to.bind(params, "to")
	return params
}

// copier copies rows from the old table to the new, under the names that they have for now.
type copier struct {
	*job
	source *table
	target string
}

func (j *job) newCopier(ctx context.Context, source, target string) (*copier, error) {
	described, err := j.describe(ctx, source)
	return &copier{j, described, target}, err
}

// check lists the source's parts. Its error is a changed if anything but inserts has happened to the table.
func (c *copier) check(ctx context.Context) (parts, error) {
	present, err := c.syncedParts(ctx, c.source.name)
	if err != nil {
		return nil, err
	}
	now, err := c.describe(ctx, c.source.name)
	if err != nil {
		return nil, err
	}
	mutated, err := c.mutations(ctx, c.source.name)
	// The setting is put last, where prepare had it.
	definition := now.create("", now.setting(c.state.Restore.Name))
	switch {
	case err != nil:
		return nil, err
	case now.uuid != c.state.Source || xxh3.HashString(definition) != c.state.Definition:
		return present, changed("the table was altered")
	case mutated.last > c.state.LastMutation, c.state.Replicated && mutated.sum != c.state.MutationSum:
		return present, changed("the table was mutated")
	case c.state.PausesMerges && present.straddle(c.state.watermark):
		return present, errMergedAcross
	}
	return present, nil
}

const errMergedAcross = changed("OPTIMIZE merged rows that were copied with rows that were not")

// recover finishes the batch that a killed run had entered in the journal, or drops one that it had not.
func (c *copier) recover(ctx context.Context) error {
	if c.state.Staged {
		return c.moveStaged(ctx)
	}
	return c.exec(ctx, "clear", "TRUNCATE TABLE "+sqlparse.QuoteName(c.name(stageRole))+" SETTINGS max_table_size_to_drop = 0")
}

// copyPartitions is the first round.
func (c *copier) copyPartitions(ctx context.Context) error {
	present, err := c.parts(ctx, c.source.name)
	if err != nil {
		return err
	}
	for _, id := range present.partitions() {
		if id <= c.state.Through {
			continue
		}
		if err := c.stage(ctx, batch{beforeAll, c.state.watermark, id}); err != nil {
			return err
		}
		if _, err := c.check(ctx); err != nil {
			return err
		}
		c.state.Through = id
		if _, err := c.commit(ctx); err != nil {
			return err
		}
	}
	c.state.Phase = Verifying
	return c.save(ctx)
}

// catchUp copies and verifies the blocks that have come since the last round.
func (c *copier) catchUp(ctx context.Context, present parts) (rows uint64, err error) {
	if !present.pass(c.state.watermark) {
		return 0, nil
	}
	fresh := batch{from: c.state.watermark, to: c.state.above(present, c.state.Replicated)}
	if err := c.settle(ctx, c.source.name); err != nil {
		return 0, err
	}
	if err := c.stage(ctx, fresh); err != nil {
		return 0, err
	}
	if err := c.verify(ctx, fresh, c.name(stageRole)); err != nil {
		return 0, err
	}
	if c.state.PausesMerges {
		if present, err = c.parts(ctx, c.source.name); err != nil {
			return 0, err
		} else if present.straddle(fresh.from) || present.straddle(fresh.to) {
			return 0, errMergedAcross
		}
	}
	c.state.watermark = fresh.to
	return c.commit(ctx)
}

func (c *copier) stage(ctx context.Context, b batch) error {
	var names []string
	for _, stored := range c.source.stored() {
		names = append(names, sqlparse.QuoteName(stored.name))
	}
	sql := fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s WHERE %s",
		sqlparse.QuoteName(c.name(stageRole)), strings.Join(names, ", "), sqlparse.QuoteName(c.source.name), b.condition())
	insert := statement("stage", sql, b.params())
	if c.state.OneThread {
		insert.Settings = insert.Settings.With(clickhouse.Settings{"max_threads": "1", "max_insert_threads": "1"})
	}
	if err := c.db.Exec(ctx, insert); err != nil {
		// A column that was dropped meanwhile is no failure of the copy.
		if _, cause := c.check(ctx); errors.As(cause, new(changed)) {
			return cause
		}
		return fmt.Errorf("copy rows: %w", err)
	}
	return nil
}

// commit enters the staged rows in the journal, with the caller's changes to the state, and moves them.
func (c *copier) commit(ctx context.Context) (rows uint64, err error) {
	staged, err := c.parts(ctx, c.name(stageRole))
	if err != nil {
		return 0, err
	}
	c.state.Staged = true
	c.state.Rows += staged.rows()
	if c.state.Phase == Finishing {
		c.state.LateRows += staged.rows()
	}
	if err := c.save(ctx); err != nil {
		return 0, err
	}
	return staged.rows(), c.moveStaged(ctx)
}

// moveStaged moves the staged parts, which copies no data and feeds no view.
func (c *copier) moveStaged(ctx context.Context) error {
	staged, err := c.parts(ctx, c.name(stageRole))
	if err != nil {
		return err
	}
	for _, id := range staged.partitions() {
		sql := "ALTER TABLE " + sqlparse.QuoteName(c.name(stageRole)) + " MOVE PARTITION ID {id:String} TO TABLE " + sqlparse.QuoteName(c.target)
		if err := c.db.Exec(ctx, statement("move", sql, clickhouse.Params{"id": clickhouse.String(id)})); err != nil {
			return fmt.Errorf("move: %w", err)
		}
	}
	c.state.Staged = false
	return c.save(ctx)
}
