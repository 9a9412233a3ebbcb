package ladder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/safely"
	"github.com/griddlehq/griddle/internal/source"
)

// What the ladder does differently for a source.Foreign, whose scans may see later writes:
//
//   - An answer is served from the cache, and a bucket published, only if the state held.
//   - Candidates are not ranked in a statement of their own while rows are scanned.
//   - Stacks that rank a shared level differently are run again.

const (
	maxStackAttempts = 5
	maxCheckTime     = 30 * time.Second
)

func (r *read) isForeign() bool {
	_, foreign := r.source.(source.Foreign)
	return foreign
}

func (r *read) watched() source.Watch {
	watch := source.Watch{MaxStaleness: r.options.MaxStaleness, Patient: r.options.Warm}
	for _, stack := range r.stacks {
		watch.Queries = append(watch.Queries, stack.Query)
	}
	return watch
}

// watch gets a foreign source's fingerprint ready, if a tier may need it.
func (r *read) watch(ctx context.Context) error {
	foreign, ok := r.source.(source.Foreign)
	mayCache := r.options.Force == "" && r.unavailable(source.Cache) == ""
	mayBuild := r.unavailable(source.Precompute) == "" && (r.options.Force == "" || r.options.Force == source.Precompute || r.options.Warm)
	if !ok || !mayCache && !mayBuild {
		return nil
	}
	watched, err := foreign.Watch(ctx, r.watched())
	if err != nil {
		return err
	}
	r.source, r.declines, r.blindSince = watched.Source, watched.Declines, watched.Since
	if !watched.Since.IsZero() {
		// The fingerprint has used the allowance up.
		r.options.MaxStaleness = 0
	}
	if watched.Declines[source.Cache] == source.NotSurveyed {
		r.surveyLater(mayBuild)
	}
	return nil
}

func (r *read) surveyLater(thenBuild bool) {
	if thenBuild {
		for _, stack := range r.stacks {
			r.buildLater(stack, false)
		}
		return
	}
	foreign, watch := r.source.(source.Foreign), r.watched()
	watch.Patient = true
	key, _ := r.question()
	r.Queue.Add(precompute.Job{Project: foreign.Project(), Key: "survey " + string(key[:]), Run: func(ctx context.Context, _ precompute.Pause) error {
		_, err := foreign.Watch(ctx, watch)
		return err
	}})
}

// readyToBuild gives a source that can fingerprint the stack's buckets, or nil if there is none.
func readyToBuild(ctx context.Context, src source.Source, stack *pancake.Stack) (source.Source, error) {
	foreign, ok := src.(source.Foreign)
	if !ok {
		return src, nil
	}
	watch := source.Watch{Patient: true}
	watch.Queries = append(watch.Queries, stack.Query)
	watched, err := foreign.Watch(ctx, watch)
	if err != nil || watched.Declines[source.Precompute] != "" {
		return nil, err
	}
	return watched.Source, nil
}

// checkHeld starts to find out whether the read's scans saw its source's state.
// Its user does not wait for that; the next to ask the question does.
func (r *read) checkHeld(ctx context.Context) func() bool {
	if !r.isForeign() {
		return func() bool { return true }
	}
	ctx, before, stacks := context.WithoutCancel(ctx), r.source, r.stacks
	check := sync.OnceValue(func() (held bool) {
		ctx, cancel := context.WithTimeout(ctx, maxCheckTime)
		defer cancel()
		err := safely.Run(func() error {
			after, err := before.Refresh(ctx)
			held = err == nil && !slices.ContainsFunc(stacks, func(stack *pancake.Stack) bool {
				return !source.Held(before, after, stack.Query, stack.Query.Window)
			})
			return err
		})
		before, stacks = nil, nil // The cache keeps this function, and does not weigh them.
		return held && err == nil
	})
	go check()
	return check
}

// computeAgreeing is computeStacks, tried again if a write came between two of them.
func (r *read) computeAgreeing(ctx context.Context) (computed answer, err error) {
	for range maxStackAttempts {
		if computed, err = r.computeStacks(ctx); !errors.Is(err, pancake.ErrStacksDisagree) || !r.isForeign() && r.DB.Exclusive() {
			break
		}
	}
	return computed, err
}
