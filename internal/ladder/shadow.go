package ladder

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/requestlog"
	"github.com/griddlehq/griddle/internal/source"
)

// maxWaitingShadows bounds the answers that are held in memory to be checked.
const maxWaitingShadows = 100

// maybeShadow has a share of the answers that came from derived data run again on the reference tier.
func (r *read) maybeShadow(served answer) {
	if served.tier != source.Precompute && served.tier != source.Rollup || mathrand.Float64() >= r.VerifySample {
		return
	}
	if !served.staleAsOf.IsZero() || r.Shadows.Len() >= maxWaitingShadows {
		r.Requests.Record(r.entry(requestlog.Shadow, requestlog.Skipped))
		return
	}
	r.Shadows.Add(precompute.Job{
		Project: r.source.Project(),
		Key:     "shadow read " + rand.Text(),
		Run:     func(ctx context.Context, _ precompute.Pause) error { return r.shadow(ctx, served) },
	})
}

func (r *read) shadow(ctx context.Context, served answer) error {
	if err := r.Queue.Yield(ctx); err != nil {
		return err
	}
	started, tiers := time.Now(), r.source.Tiers()
	again := r.newRead(r.source, r.query, Options{Tag: r.options.Tag + "/shadow", Zone: r.options.Zone, Force: tiers[len(tiers)-1]})
	reference, err := again.computeAgreeing(ctx)

	entry := r.entry(requestlog.Shadow, requestlog.Skipped)
	if err == nil {
		switch found := difference("", r.query.Node, served.result, reference.result); {
		case found == "":
			entry.Outcome = requestlog.Matched
		case r.stateHeld(ctx):
			entry.Outcome = requestlog.Differed
			r.Logger.Error("a shadow read differs from the answer that was served", "project", entry.Project, "tag", entry.Tag,
				"tier", served.tier, "shape", entry.Shape, "query", entry.Description, "window", r.query.Window, "difference", found)
		}
	}
	_, entry.Stats = again.trace.Ran()
	entry.Tier, entry.Elapsed = served.tier, time.Since(started)
	r.Requests.Record(entry)
	return err
}

// stateHeld reports whether a scan of the read's source still finds the rows that it first did.
func (r *read) stateHeld(ctx context.Context) bool {
	present, err := r.source.Refresh(ctx)
	if err != nil || present.Identity() != r.source.Identity() {
		return false
	}
	window := r.query.Window
	if _, pinned := r.source.(source.Pinned); pinned {
		return r.source.Intact(ctx) == nil
	}
	return !slices.ContainsFunc(r.stacks, func(stack *pancake.Stack) bool { return !source.Held(r.source, present, stack.Query, window) })
}
