package main

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/event"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/traffic"
	"github.com/griddlehq/griddle/internal/visit"
)

const (
	loadBatch   = 50_000
	loadWriters = 2
)

// loadTraffic fills a project through the real write path, and gives it two goals.
func (b *webBench) loadTraffic(ctx context.Context, p project.Project) (err error) {
	events, batchSize := traffic.Generate(b.traffic), loadBatch
	if b.sdkProperties {
		// The writer bounds the bytes that wait.
		batchSize /= 5
		if events, err = asSentBySDK(events); err != nil {
			return err
		}
	}
	for _, goal := range []project.GoalDefinition{{Name: "Signed up", Event: "signup"}, {Name: "Saw the prices", Page: "/pricing*"}} {
		if _, err := b.Projects.CreateGoal(ctx, p.ID, goal, visit.EventField); err != nil {
			return err
		}
	}
	started := time.Now()
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(loadWriters)
	var batch []event.Input
	flush := func() {
		full := batch
		batch = nil
		writers.Go(func() error {
			_, err := b.Events.Write(ctx, p.ID, full)
			return err
		})
	}
	for in := range events {
		if ctx.Err() != nil {
			break
		}
		if batch = append(batch, in); len(batch) == batchSize {
			flush()
		}
	}
	flush()
	if err := writers.Wait(); err != nil {
		return err
	}
	say("Loaded %d events in %s", b.traffic.Events, time.Since(started).Round(time.Second))
	return nil
}
