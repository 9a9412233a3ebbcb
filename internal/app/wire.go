package app

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/event"
	"github.com/griddlehq/griddle/internal/ladder"
	"github.com/griddlehq/griddle/internal/precompute"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/requestlog"
	"github.com/griddlehq/griddle/internal/server"
	"github.com/griddlehq/griddle/internal/tracker"
	"github.com/griddlehq/griddle/internal/visit"
)

const sweepPeriod = 10 * time.Minute

// wire makes each service, after those that it uses. One that runs in the
// background registers with onClose; one that holds a project's data is an eraser.
func (a *App) wire(db clickhouse.DB, projects *project.Store, config Config) error {
	locator, err := event.OpenLocator(config.GeoIP)
	if err != nil {
		return err
	}
	a.onClose(locator.Close)
	events := event.NewStore(db, event.Options{Locator: locator})
	a.onClose(events.Close)

	requests := requestlog.New(db, time.Now)
	buckets := precompute.NewStore(db, config.Buckets)
	a.closers = append(a.closers, func() error { return buckets.Flush(context.Background()) })
	a.every(sweepPeriod, config.Log, "sweep buckets", buckets.Sweep)
	builds := precompute.NewQueue(config.Log)
	a.inBackground(builds.Run)

	a.Server = server.New(server.Services{
		Version:  config.Version,
		Log:      config.Log,
		DB:       db,
		Projects: projects,
		Events:   events,
		Visits:   visit.NewSources(events, projects),
		Ladder:   ladder.New(ladder.Config{DB: db, Buckets: buckets, Queue: builds, Logger: config.Log, Off: config.DisabledTiers}),
		Requests: requests,
		Erasers:  []project.Eraser{events.EraseProject, buckets.EraseProject},
	})
	a.Mount("GET "+tracker.Path, tracker.Handler())
	a.wireCapture(config)
	return nil
}
