package ladder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/pancake"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/requestlog"
	"github.com/griddlehq/griddle/internal/source"
)

// demandRange is the window that a shape in demand is built over, beside its own.
const demandRange = "30d"

func (r *read) subject(stack *pancake.Stack) precompute.Subject {
	return precompute.Subject{Source: r.source, Stack: stack, Zone: r.options.Zone, Tag: r.options.Tag, Off: r.options.Off}
}

// subjects lists what the read could find buckets of.
func (r *read) subjects() []precompute.Subject {
	if r.unavailable(source.Precompute) != "" {
		return nil
	}
	subjects := make([]precompute.Subject, len(r.stacks))
	for i, stack := range r.stacks {
		subjects[i] = r.subject(stack)
	}
	return subjects
}

// warm builds what the read lacks, while its caller waits.
func (r *read) warm(ctx context.Context) error {
	for _, subject := range r.subjects() {
		if err := r.build(ctx, subject, precompute.TriggerRequest, context.Context.Err); err != nil {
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
		Project: subject.Source.Project(),
		Key:     fmt.Sprintf("%s %s %s %s", subject.Tag, subject.Shape(), subject.Zone, stack.Query.Window.WholeHours()),
		Run: func(ctx context.Context, pause precompute.Pause) error {
			return ladder.buildAfresh(ctx, subject, trigger, pause)
		},
	})
}

// rehearsal gathers the subjects of reads that are not to be run.
type rehearsal struct {
	mutex    sync.Mutex
	subjects []precompute.Subject
}

func (r *rehearsal) add(subjects []precompute.Subject) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.subjects = append(r.subjects, subjects...)
}

type rehearsalKey struct{}

// Prepare builds the buckets that the reads of ask would use. It runs none of
// them: under the context that ask is given, Answer finds no rows.
func (l *Ladder) Prepare(ctx context.Context, trigger precompute.Trigger, pause precompute.Pause, ask func(context.Context) error) error {
	var reads rehearsal
	if err := ask(context.WithValue(ctx, rehearsalKey{}, &reads)); err != nil {
		return err
	}
	subjects := reads.subjects
	if trigger == precompute.TriggerDemand {
		subjects = append(subjects, widened(subjects)...)
	}
	for _, subject := range subjects {
		if err := l.buildAfresh(ctx, subject, trigger, pause); err != nil {
			return err
		}
	}
	return nil
}

// noRows is an answer to node that holds nothing.
func noRows(node query.Node) query.Result {
	result := query.Result{Groupings: map[string]*query.Groups{}}
	for _, grouping := range node.Groupings {
		result.Groupings[grouping.Name] = &query.Groups{}
	}
	return result
}

// widened is the subjects over demandRange, but for the charts that nobody draws over so long.
func widened(subjects []precompute.Subject) []precompute.Subject {
	var wide []precompute.Subject
	for _, subject := range subjects {
		q := *subject.Stack.Query
		if !groupsFinerThanHours(q.Node) {
			q.Window, _ = calendar.Range(demandRange, subject.Source.AsOf(), subject.Zone) // It is a valid range.
			subject.Stack = pancake.Compile(&q, subject.Source.Definition)
			wide = append(wide, subject)
		}
	}
	return wide
}

func groupsFinerThanHours(node query.Node) bool {
	return slices.ContainsFunc(node.Groupings, func(grouping query.Grouping) bool {
		return groupsFinerThanHours(grouping.Node) || slices.ContainsFunc(grouping.Keys, func(key query.Key) bool {
			byTime, ok := key.(query.ByTime)
			return ok && byTime.Grid.Interval.Months == 0 && byTime.Grid.Interval.Millis < calendar.Hour.Millis
		})
	})
}

// buildAfresh builds from the present state of a source that was opened some time ago.
func (l *Ladder) buildAfresh(ctx context.Context, subject precompute.Subject, trigger precompute.Trigger, pause precompute.Pause) error {
	present, err := subject.Source.Refresh(ctx)
	if err != nil {
		return err
	}
	if present, err = readyToBuild(ctx, present, subject.Stack); present == nil {
		return err
	}
	subject.Source, subject.Stack = present, pancake.Compile(subject.Stack.Query, present.Definition)
	return l.build(ctx, subject, trigger, pause)
}

func (l *Ladder) build(ctx context.Context, subject precompute.Subject, trigger precompute.Trigger, pause precompute.Pause) error {
	started := time.Now()
	built, err := l.Buckets.Build(ctx, subject, pause)
	outcome := requestlog.OutcomeOf(err)
	if errors.Is(err, precompute.ErrInterrupted) || err != nil && ctx.Err() != nil {
		outcome = requestlog.Interrupted
	}
	if built == (precompute.Built{}) && (outcome == requestlog.OK || outcome == requestlog.Interrupted) {
		return err
	}
	entry := requestlog.Entry{
		Project: subject.Source.Project(), Kind: requestlog.Build, Tag: subject.Tag,
		Shape: subject.Shape(), Description: describe(subject.Stack.Query), Outcome: outcome, Elapsed: time.Since(started),
		Trigger: string(trigger), Buckets: built.Buckets, Discarded: built.Discarded,
	}
	entry.Stats.RowsRead = built.Rows
	entry.AddUses(source.UsesOf(subject.Source, subject.Stack.Query))
	l.Requests.Record(entry)
	return err
}
