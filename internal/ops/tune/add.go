package tune

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/model/query"
)

// bytesPerMeasure is a cautious guess at what one measure takes in a rollup's row. The rollup is measured once it is made.
const bytesPerMeasure = 6

func (r *run) addProposed(ctx context.Context) error {
	needs, err := r.workload.Needs(ctx)
	if err != nil {
		return err
	}
	proposals, err := r.propose(ctx, needs)
	if err != nil {
		return err
	}
	for _, p := range proposals {
		if err := r.add(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) add(ctx context.Context, p *proposal) error {
	a := &addition{subject: p.subject, on: p.on, record: record{state: added, since: r.Now()}}
	var whole profile
	if rows := float64(r.sizes[p.table].rows); p.kind == Rollup {
		a.bytes = uint64(rows/p.gain) * bytesPerMeasure * uint64(len(p.on.rollups.Measures))
	} else {
		// Every project's rows get the column, not only those of the ones that asked.
		where, err := r.sample(ctx, p.on, nil)
		if err != nil {
			return err
		}
		if whole, err = r.profile(ctx, p.on, p.field, where); err != nil {
			return err
		}
		a.bytes = uint64(rows * whole.stored)
	}
	a.bytes = max(a.bytes, r.records[p.subject].bytes, 1)
	if reason := r.skipReason(ctx, a); reason != "" {
		r.Changes = append(r.Changes, a.change(Skipped, reason))
		return nil
	}

	var before, after uint64
	var err error
	if !r.DryRun {
		if err = r.make(ctx, a, whole); err == nil {
			before, after, err = r.measureReads(ctx, a, p.need.Projects)
		}
	}
	change := a.change(Added, fmt.Sprintf("%s reads wasted about %s", count(p.need.Reads), duration(p.wasted())))
	change.ReadBefore, change.ReadAfter = before, after
	if refusal, small := errors.AsType[*query.Invalid](err); small {
		r.Changes = append(r.Changes, a.change(Skipped, refusal.Reason))
		return nil
	} else if err != nil {
		change = a.change(Failed, err.Error())
	}
	// One that failed may be half made, so it counts against the budget too.
	r.Changes, r.additions = append(r.Changes, change), append(r.additions, a)
	if err == nil && r.disk().Tuned > r.Budget {
		r.retire(ctx, a, "it came out larger than the budget has room for", a.bytes)
	}
	return ctx.Err()
}

// skipReason says why an addition cannot be made now, or gives "".
func (r *run) skipReason(ctx context.Context, wanted *addition) (reason string) {
	others, most := 0, map[Kind]int{Column: maxColumns, Rollup: maxRollups}[wanted.kind]
	for _, a := range r.ours() {
		if a.table == wanted.table && a.kind == wanted.kind {
			others++
		}
	}
	switch left := r.Budget - min(r.disk().Tuned, r.Budget); {
	case r.Rebuilding(ctx, string(wanted.table)):
		return beingRebuilt
	case others >= most:
		return fmt.Sprintf("the tuner gives a table at most %d", most)
	case wanted.bytes > left:
		return fmt.Sprintf("the budget has %s left", humanize.IBytes(left))
	}
	return ""
}

// make records an addition before it exists, so that no crash can leave a rollup that passes for a person's.
func (r *run) make(ctx context.Context, a *addition, values profile) error {
	if a.kind == Rollup {
		if err := r.checkNotManual(ctx, a.subject); err != nil {
			return err
		}
	}
	if err := r.history.write(ctx, a.on.owner.ID, a.subject, added, 0); err != nil {
		return err
	}
	var err error
	if a.kind == Rollup {
		_, err = r.Rollups.Add(ctx, a.on.rollups, a.field, false)
	} else if err = r.Columns.Add(ctx, a.on.columns, a.field, values.fewValues()); err == nil {
		err = r.Columns.Fill(context.WithoutCancel(ctx), a.on.columns, a.field)
	}
	if err != nil {
		return err
	}
	return r.awaitBackfill(ctx, a)
}

// measureReads measures what it takes to read the field without the addition, and with it.
func (r *run) measureReads(ctx context.Context, a *addition, projects []uint64) (before, after uint64, err error) {
	if a.kind == Rollup {
		return r.sizes[a.table].rows, a.rows, nil
	}
	where, err := r.sample(ctx, a.on, projects)
	if err != nil {
		return 0, 0, err
	}
	if before, err = r.bytesToRead(ctx, a.on, a.on.columns.Value(a.field), where); err != nil {
		return 0, 0, err
	}
	after, err = r.bytesToRead(ctx, a.on, a.on.columns.Column(a.field), where)
	return before, after, err
}
