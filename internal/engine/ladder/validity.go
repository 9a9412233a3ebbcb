package ladder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/model/pancake"
	"github.com/griddlehq/griddle/internal/model/source"
)

// An answer is valid if its statements saw the source's state and no other. One
// question settles that, source.Since, and one loop runs a read again:
//
//   - Scans that are pinned are valid unless a removal overtook them. The whole
//     request then needs a new snapshot, so that error goes to the caller.
//   - Scans of a projection are valid if their windows have not changed. If they have,
//     the source plans again with what it has learned, and in the end with a pin.
//   - Scans of a foreign table are fresh whatever they saw, so the user gets them
//     at once. The question is asked afterwards, before the cache serves them again.

const (
	maxAttempts = 5
	// maxUnpinnedAttempts is how many of those may use what cannot be pinned.
	maxUnpinnedAttempts = 3
	maxCheckTime        = 30 * time.Second
)

var errChanged = errors.New("the data kept changing under the read")

func (r *read) computeValid(ctx context.Context) (computed answer, err error) {
	for attempt := range maxAttempts {
		computed, err = r.computeStacks(ctx, attempt >= maxUnpinnedAttempts)
		if !errors.Is(err, errChanged) && !errors.Is(err, pancake.ErrStacksDisagree) {
			break
		}
	}
	return computed, err
}

// validate checks the answers of the read's stacks, once their statements have ended.
func (r *read) validate(ctx context.Context, answers []answer) error {
	if r.isForeign() {
		return nil
	}
	return unchanged(ctx, r.source, r.stacks, func(stack int) []calendar.Window { return answers[stack].unpinned })
}

// validateLater starts what validate leaves out for a foreign source. Its user does not wait for that; the next to ask the question does.
func (r *read) validateLater(ctx context.Context) (valid func() bool) {
	if !r.isForeign() {
		return func() bool { return true }
	}
	ctx, src, stacks := context.WithoutCancel(ctx), r.source, r.stacks
	valid = sync.OnceValue(func() bool {
		ctx, cancel := context.WithTimeout(ctx, maxCheckTime)
		defer cancel()
		err := safely.Run(func() error {
			return unchanged(ctx, src, stacks, func(stack int) []calendar.Window { return []calendar.Window{stacks[stack].Query.Window} })
		})
		src, stacks = nil, nil // The cache keeps this function, and does not weigh them.
		return err == nil
	})
	go valid()
	return valid
}

func unchanged(ctx context.Context, src source.Source, stacks []*pancake.Stack, unpinned func(stack int) []calendar.Window) error {
	changed, err := src.Since(ctx)
	for i := 0; i < len(stacks) && err == nil; i++ {
		if slices.ContainsFunc(unpinned(i), func(window calendar.Window) bool { return changed(stacks[i].Query, window) }) {
			err = errChanged
		}
	}
	return err
}
