package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	// The default budget is this part of the tables.
	budgetShare = 10
	minBudget   = 64 << 20

	beingRebuilt = "the table is being rebuilt"
)

// ErrBusy means that another run is changing the tables.
var ErrBusy = errors.New("the tables are being tuned already")

// run is one call of Apply.
type run struct {
	*inventory
	Report
}

// Apply removes what fell out of use or out of the budget, adds what the log
// asks for, and waits for the backfills. A change that fails is reported, and the
// rest go on. However it is cut short, answers stay right and the next run finishes the work.
func (t *Tuner) Apply(ctx context.Context, options Options) (report Report, err error) {
	if !t.altering.TryLock() {
		return Report{}, ErrBusy
	}
	defer t.altering.Unlock()
	err = t.DB.Locked(ctx, lockName, func(ctx context.Context) (err error) {
		report, err = t.apply(ctx, options)
		return err
	})
	return report, err
}

// lockName keeps two servers from changing the tables at once.
const lockName = "tuning"

func (t *Tuner) apply(ctx context.Context, options Options) (Report, error) {
	t.estimates.InvalidateAll()

	r, err := t.newRun(ctx, options)
	if err != nil {
		return Report{}, err
	}
	for _, step := range []func(context.Context) error{r.finish, r.retireUnused, r.keepToBudget, r.addProposed} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return r.Report, err
		}
	}
	if r.After = r.disk(); r.DryRun {
		r.After.Tables += r.After.Tuned - r.Before.Tuned
		return r.Report, nil
	}
	r.sizes, err = t.tableSizes(ctx)
	r.After = r.disk()
	return r.Report, err
}

func (t *Tuner) newRun(ctx context.Context, options Options) (*run, error) {
	s, err := t.takeInventory(ctx, project.Project{})
	if err != nil {
		return nil, err
	}
	r := &run{inventory: s, Report: Report{DryRun: options.DryRun, Changes: []Change{}}}
	for _, a := range r.ours() {
		if err := t.measureSize(ctx, a); err != nil {
			return nil, err
		}
	}
	r.Before = r.disk()
	r.Budget = max((r.Before.Tables-min(r.Before.Tuned, r.Before.Tables))/budgetShare, minBudget)
	if chosen := cmp.Or(options.Budget, t.Budget); chosen != nil {
		r.Budget = *chosen
	}
	return r, nil
}

func (s *inventory) ours() []*addition {
	return slices.DeleteFunc(slices.Clone(s.additions), func(a *addition) bool { return !a.isOurs() })
}

// disk counts a retired column too, as its bytes are there until it is dropped.
func (s *inventory) disk() (disk Disk) {
	for _, table := range s.tables {
		disk.Tables += s.sizes[table.name].bytes
	}
	for _, a := range s.ours() {
		disk.Tuned += a.bytes
	}
	return disk
}

// do makes a change, unless this is a dry run, and reports it.
func (r *run) do(ctx context.Context, a *addition, action Action, reason string, change func() error) (done bool) {
	if r.Rebuilding(ctx, string(a.table)) {
		action, reason = Skipped, beingRebuilt
	} else if !r.DryRun {
		if err := change(); err != nil {
			action, reason = Failed, err.Error()
		}
	}
	r.Changes = append(r.Changes, a.change(action, reason))
	return action != Failed && action != Skipped
}

func (r *run) forget(gone *addition) {
	r.additions = slices.DeleteFunc(r.additions, func(a *addition) bool { return a == gone })
}

// finish takes up what an earlier run left.
func (r *run) finish(ctx context.Context) error {
	for _, a := range r.due(r.records, r.tables) {
		if at := slices.IndexFunc(r.additions, func(listed *addition) bool { return listed.subject == a.subject }); at >= 0 {
			a = r.additions[at]
		}
		if r.do(ctx, a, Dropped, "it was retired", func() error { return r.drop(ctx, a) }) {
			r.forget(a)
			r.records[a.subject] = record{state: dropped, bytes: a.record.bytes}
		}
	}
	for _, a := range r.ours() {
		if err := r.repairRecord(ctx, a); err != nil {
			return err
		}
		if a.missing > 0 && !a.retired {
			r.do(ctx, a, Filled, "old rows lacked it", func() error { return r.refill(ctx, a) })
		}
	}
	return nil
}

// repairRecord starts the clock of a column whose record a crash lost.
func (r *run) repairRecord(ctx context.Context, a *addition) error {
	actual := added
	if a.retired {
		actual = retired
	}
	if a.record.state == actual || r.DryRun {
		return nil
	}
	a.record = record{state: actual, since: r.Now()}
	return r.history.write(ctx, a.on.owner.ID, a.subject, actual, 0)
}

func (r *run) refill(ctx context.Context, a *addition) error {
	if err := r.awaitBackfill(ctx, a); err != nil || a.missing == 0 {
		return err
	}
	var err error
	if a.kind == Column {
		err = r.Columns.Fill(ctx, a.on.columns, a.field)
	} else {
		_, err = r.Rollups.Add(ctx, a.on.rollups, a.field, true)
	}
	if err != nil {
		return err
	}
	return r.awaitBackfill(ctx, a)
}
