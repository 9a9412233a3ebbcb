// Package warmer has buckets built before anyone misses them. Once an hour it
// queues, for each project, its default dashboard and the shapes that its users
// keep asking for. The ladder feeds the same queue with misses and revalidations.
package warmer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/ladder"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/requestlog"
	"github.com/griddlehq/griddle/internal/safely"
	"github.com/griddlehq/griddle/internal/web"
)

// budget is how long each of a project's two jobs may run in a round. What is
// built by then stays, and the next round goes on from there.
const budget = 2 * time.Minute

// Warmer is not safe for concurrent use.
type Warmer struct {
	Projects *project.Store
	Requests *requestlog.Log
	Ladder   *ladder.Ladder
	// Ask puts a question to its route, as a request would.
	Ask func(context.Context, project.Project, requestlog.Question) error
	Now func() time.Time

	// hour is the one that the round is for, and queued the projects that have had their turn in it.
	hour   time.Time
	queued map[uint64]bool
}

// Tick queues the jobs of the projects that have had none this hour. A round
// follows the clock, as that is when an hour becomes whole enough for a bucket.
func (w *Warmer) Tick(ctx context.Context) error {
	if hour := w.Now().Truncate(time.Hour); !hour.Equal(w.hour) {
		w.hour, w.queued = hour, map[uint64]bool{}
	}
	var due []uint64
	for _, p := range w.Projects.List() {
		if !w.queued[p.ID] {
			due = append(due, p.ID)
		}
	}
	if len(due) == 0 {
		return nil
	}
	dashboard, err := defaultDashboard()
	if err != nil {
		return err
	}
	// Every project's dashboard comes before any project's demand.
	for _, id := range due {
		w.queued[id] = w.Ladder.Queue.Add(w.job(id, precompute.TriggerDashboard, dashboard))
	}
	demand, err := w.Requests.Demand(ctx)
	for _, id := range due {
		if w.queued[id] && len(demand[id]) > 0 {
			w.queued[id] = w.Ladder.Queue.Add(w.job(id, precompute.TriggerDemand, demand[id]))
		}
	}
	return err
}

func defaultDashboard() ([]requestlog.Question, error) {
	var questions []requestlog.Question
	for _, tile := range web.DefaultDashboard() {
		request, err := json.Marshal(tile.Request)
		if err != nil {
			return nil, err
		}
		questions = append(questions, requestlog.Question{Route: tile.Route, Request: string(request)})
	}
	return questions, nil
}

// job builds what the questions would read. One that fails does not stop the rest.
func (w *Warmer) job(id uint64, trigger precompute.Trigger, questions []requestlog.Question) precompute.Job {
	var failures []error
	return precompute.Job{Project: id, Key: string(trigger), Budget: budget, Run: func(ctx context.Context, pause precompute.Pause) error {
		// After an interruption, the job goes on with the question that it was at.
		for ; len(questions) > 0; questions = questions[1:] {
			p, exists := w.Projects.ByID(id)
			if !exists {
				return nil
			}
			err := safely.Run(func() error {
				return w.Ladder.Prepare(ctx, trigger, pause, func(ctx context.Context) error { return w.Ask(ctx, p, questions[0]) })
			})
			// A question stops being valid when, say, its goal is deleted.
			switch _, invalid := errors.AsType[*query.Invalid](err); {
			case errors.Is(err, precompute.ErrInterrupted), ctx.Err() != nil:
				return err
			case err != nil && !invalid:
				failures = append(failures, fmt.Errorf("%s: %w", questions[0].Route, err))
			}
		}
		return errors.Join(failures...)
	}}
}
