// Package warmer has buckets built before anyone misses them. Once an hour it
// queues, for each project, its default dashboard and the shapes that its users
// keep asking for. The ladder feeds the same queue with misses and revalidations.
package warmer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/api/web"
	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// budget is how long each of a project's two jobs may run in a round. What is
// built by then stays, and the next round goes on from there.
const budget = 2 * time.Minute

// Warmer is not safe for concurrent use.
type Warmer struct {
	Projects *project.Store
	Visits   *visit.Sources
	Ladder   *ladder.Ladder

	// hour is the one that the round is for, and queued the projects that have had their turn in it.
	hour   time.Time
	queued map[uint64]bool
}

// Tick queues the jobs of the projects that have had none this hour. A round
// follows the clock, as that is when an hour becomes whole enough for a bucket.
func (w *Warmer) Tick(context.Context) error {
	if hour := w.Ladder.Now().Truncate(time.Hour); !hour.Equal(w.hour) {
		w.hour, w.queued = hour, map[uint64]bool{}
	}
	var due []uint64
	for _, p := range w.Projects.List() {
		if !w.queued[p.ID] {
			due = append(due, p.ID)
		}
	}
	// Every project's dashboard comes before any project's demand.
	for _, id := range due {
		w.queued[id] = w.Ladder.Queue.Add(w.job(id, precompute.TriggerDashboard, w.defaultDashboard))
	}
	for _, id := range due {
		if demand := w.Ladder.Demand.Of(id); w.queued[id] && len(demand) > 0 {
			list := func(context.Context, project.Project) ([]ladder.Question, error) { return demand, nil }
			w.queued[id] = w.Ladder.Queue.Add(w.job(id, precompute.TriggerDemand, list))
		}
	}
	return nil
}

func (w *Warmer) defaultDashboard(ctx context.Context, p project.Project) ([]ladder.Question, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	events, err := w.Visits.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	return (&web.Site{Ladder: w.Ladder, Source: events, Project: p}).DefaultDashboard()
}

// job builds what the listed questions would read. One that fails does not stop the rest.
func (w *Warmer) job(id uint64, trigger precompute.Trigger, list func(context.Context, project.Project) ([]ladder.Question, error)) precompute.Job {
	var questions []ladder.Question
	var failures []error
	return precompute.Job{Project: id, Key: string(trigger), Budget: budget, Run: func(ctx context.Context, pause precompute.Pause) (err error) {
		p, exists := w.Projects.ByID(id)
		if !exists {
			return nil
		}
		// After an interruption, the job goes on with the question that it was at.
		if questions == nil {
			if questions, err = list(ctx, p); err != nil {
				return err
			}
		}
		for ; len(questions) > 0; questions = questions[1:] {
			switch err := safely.Run(func() error { return w.Ladder.Build(ctx, questions[0], trigger, pause) }); {
			case errors.Is(err, precompute.ErrInterrupted), ctx.Err() != nil:
				return err
			case err != nil:
				failures = append(failures, fmt.Errorf("%s: %w", questions[0].Options.Tag, err))
			}
		}
		return errors.Join(failures...)
	}}
}
