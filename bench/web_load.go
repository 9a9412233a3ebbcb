package main

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

const (
	loadBatch   = 50_000
	loadWriters = 2
)

// site is a project that holds web events.
type site struct {
	*rig
	owner project.Project
}

// openSite finds a site, or makes it with those events and two goals.
func (r *rig) openSite(ctx context.Context, name string, events iter.Seq[event.Input], batchSize int) (site, error) {
	owner, err := r.project(ctx, name, func(p project.Project) error {
		for _, goal := range []project.GoalDefinition{{Name: "Signed up", Event: "signup"}, {Name: "Saw the prices", Page: "/pricing*"}} {
			if _, err := r.Projects.CreateGoal(ctx, p.ID, goal, visit.EventField); err != nil {
				return err
			}
		}
		started := time.Now()
		defer func() { say("Loaded %s in %s", name, time.Since(started).Round(time.Second)) }()
		return site{r, p}.write(ctx, events, batchSize)
	})
	return site{r, owner}, err
}

// write takes events through the real write path.
func (b site) write(ctx context.Context, events iter.Seq[event.Input], batchSize int) error {
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(loadWriters)
	for batch := range batches(events, batchSize) {
		if ctx.Err() != nil {
			break
		}
		writers.Go(func() error {
			_, err := b.Events.Write(ctx, b.owner.ID, batch)
			return err
		})
	}
	return writers.Wait()
}

func (b site) extent(ctx context.Context) (events uint64, last time.Time, err error) {
	err = b.scan(ctx, "SELECT count(), max(timestamp) FROM events WHERE project_id = {project:UInt64}",
		clickhouse.Params{"project": clickhouse.Uint(b.owner.ID)}, &events, &last)
	return events, last, err
}

func batches(events iter.Seq[event.Input], size int) iter.Seq[[]event.Input] {
	return func(yield func([]event.Input) bool) {
		var batch []event.Input
		for in := range events {
			if batch = append(batch, in); len(batch) == size {
				if !yield(batch) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

func ndjson(events []event.Input) (body []byte) {
	for _, in := range events {
		body = append(in.AppendJSON(body), '\n')
	}
	return body
}
