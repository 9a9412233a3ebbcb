package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/griddlehq/griddle/internal/engine/materialized"
)

// errManualChange stops a change to a rollup that a person has made a choice about during the run.
var errManualChange = errors.New("a person has added or dropped it meanwhile")

func (t *Tuner) checkNotManual(ctx context.Context, of subject) error {
	records, err := t.history.read(ctx)
	if err == nil && records[of].isManual() {
		return errManualChange
	}
	return err
}

func (r *run) retireUnused(ctx context.Context) error {
	unused, err := r.unused(ctx)
	for _, a := range unused {
		if a.isOurs() {
			r.retire(ctx, a, "nothing has read it for a week", 0)
		}
	}
	return err
}

// keepToBudget gives up what is read least for its size, as when the tables have grown.
func (r *run) keepToBudget(ctx context.Context) error {
	live := slices.DeleteFunc(r.ours(), func(a *addition) bool { return a.retired })
	worth := func(a *addition) float64 { return float64(a.reads) / float64(max(a.bytes, 1)) }
	slices.SortStableFunc(live, func(a, b *addition) int { return cmp.Compare(worth(a), worth(b)) })
	var taken uint64
	for _, a := range live {
		taken += a.bytes
	}
	for _, a := range live {
		if taken > r.Budget {
			r.retire(ctx, a, "the budget has no room for it", a.bytes)
			taken -= a.bytes
		}
	}
	return nil
}

// retire stops reads from using an addition. Remembering its bytes keeps a low estimate from bringing it back.
func (r *run) retire(ctx context.Context, a *addition, reason string, bytes uint64) {
	done := r.do(ctx, a, Retired, reason, func() (err error) {
		if a.kind == Column {
			err = r.Columns.Retire(ctx, a.on.columns, a.field)
		} else if err = r.checkNotManual(ctx, a.subject); err == nil {
			err = r.Rollups.Retire(ctx, a.on.rollups, a.field)
		}
		if err != nil {
			return err
		}
		if a.on.columns == nil {
			// An index's rollup is keyed by a column that the table has anyway.
			return r.history.write(context.WithoutCancel(ctx), a.on.owner.ID, a.subject, dropped, bytes)
		}
		return r.history.write(context.WithoutCancel(ctx), a.on.owner.ID, a.subject, retired, bytes)
	})
	if !done {
		return
	}
	r.records[a.subject], a.retired = record{state: retired}, true
	if a.kind == Rollup {
		r.forget(a)
	}
}

// due lists what was retired long enough ago for its column to go.
func (t *Tuner) due(records map[subject]record, tables []*table) (due []*addition) {
	for of, last := range records {
		if on := find(tables, of.table); on != nil && last.state == retired && t.Now().Sub(last.since) >= dropDelay {
			due = append(due, &addition{subject: of, on: on, record: last})
		}
	}
	slices.SortFunc(due, func(a, b *addition) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.field, b.field)) })
	return due
}

func (t *Tuner) drop(ctx context.Context, a *addition) (err error) {
	if a.kind == Column {
		err = t.dropColumn(ctx, a)
	} else if err = t.checkNotManual(ctx, a.subject); err == nil {
		err = t.Rollups.DropKey(ctx, a.on.rollups, a.field)
	}
	if err != nil {
		return err
	}
	return t.history.write(ctx, a.on.owner.ID, a.subject, dropped, a.record.bytes)
}

// dropColumn goes by the table's own mark, which is what reads go by.
func (t *Tuner) dropColumn(ctx context.Context, a *addition) error {
	columns, err := t.Columns.List(ctx, a.on.columns)
	if err != nil || !slices.Contains(columns, materialized.Column{Field: a.field, Retired: true}) {
		return err
	}
	return t.Columns.Drop(ctx, a.on.columns, a.field)
}

// Sweep drops the columns that are due, so that a retirement needs no second run.
func (t *Tuner) Sweep(ctx context.Context) error {
	// Looking first spares a person's run a refusal while there is nothing to do.
	if due, err := t.dueNow(ctx); len(due) == 0 || !t.altering.TryLock() {
		return err
	}
	defer t.altering.Unlock()
	return t.DB.Locked(ctx, lockName, t.dropDue)
}

func (t *Tuner) dropDue(ctx context.Context) error {
	due, err := t.dueNow(ctx)
	for _, a := range due {
		if !t.Rebuilding(ctx, string(a.table)) {
			err = errors.Join(err, t.drop(ctx, a))
		}
	}
	return err
}

// dueNow needs only the shared tables, as no other has columns made for it.
func (t *Tuner) dueNow(ctx context.Context) ([]*addition, error) {
	records, err := t.history.read(ctx)
	if err != nil {
		return nil, err
	}
	shared, err := t.tables(ctx, nil)
	return t.due(records, shared), err
}
