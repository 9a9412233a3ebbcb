package ladder

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/source"
)

func (r *read) subject(stack *pancake.Stack) precompute.Subject {
	return precompute.Subject{Source: r.source, Stack: stack, Zone: r.options.Zone, Tag: r.options.Tag, Off: r.options.Off}
}

// warm builds what the read lacks, while its caller waits.
func (r *read) warm(ctx context.Context) error {
	if r.unavailable(source.Precompute) != "" {
		return nil
	}
	for _, stack := range r.stacks {
		if err := r.build(ctx, r.subject(stack), precompute.TriggerRequest, context.Context.Err); err != nil {
			return err
		}
	}
	return nil
}

// buildLater asks the background for the buckets that a stack found missing or dirty.
func (r *read) buildLater(stack *pancake.Stack, servedStale bool) {
	trigger := precompute.TriggerMiss
	if servedStale {
		trigger = precompute.TriggerRevalidate
	}
	ladder, subject := r.Ladder, r.subject(stack)
	r.Queue.Add(precompute.Job{
		Key: fmt.Sprint(subject.Source.Project(), subject.Shape(), subject.Zone, stack.Query.Window.WholeHours()),
		Run: func(ctx context.Context) error {
			present, err := subject.Source.Refresh(ctx)
			if err != nil {
				return err
			}
			subject.Source, subject.Stack = present, pancake.Compile(stack.Query, present.Definition)
			return ladder.build(ctx, subject, trigger, ladder.Queue.Yield)
		},
	})
}

func (l *Ladder) build(ctx context.Context, subject precompute.Subject, trigger precompute.Trigger, pause func(context.Context) error) error {
	started := time.Now()
	built, err := l.Buckets.Build(ctx, subject, pause)
	if built != (precompute.Built{}) {
		l.Logger.Debug("built buckets", "tag", subject.Tag, "trigger", trigger, "shape", subject.Shape(),
			"buckets", built.Buckets, "discarded", built.Discarded, "elapsed", time.Since(started))
	}
	return err
}
