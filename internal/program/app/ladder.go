package app

import (
	"context"
	"errors"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/program/warmer"
)

const (
	sweepPeriod    = 10 * time.Minute
	logFlushPeriod = 2 * time.Second
	// warmerPeriod is how soon after a start, a new hour or a new project the warmers notice.
	warmerPeriod = 15 * time.Second
	// compactorPeriod is how soon it is noticed that compact rows are missing.
	compactorPeriod = 30 * time.Second
)

// clock is that of the buckets, which the request log and the warmers follow too.
func (c Config) clock() func() time.Time {
	if c.Buckets.Now != nil {
		return c.Buckets.Now
	}
	return time.Now
}

func (a *App) newLadder(db clickhouse.DB, config Config) *ladder.Ladder {
	reads := ladder.New(ladder.Config{
		DB:           db,
		Buckets:      precompute.NewStore(db, config.Buckets),
		Queue:        precompute.NewQueue(config.Log, config.clock()),
		Requests:     requestlog.New(db, config.clock()),
		Logger:       config.Log,
		Now:          config.clock(),
		Limits:       config.Limits.Settings(),
		Off:          config.DisabledTiers,
		VerifySample: config.VerifySample,
		Shadows:      precompute.NewQueue(config.Log, config.clock()),
	})
	a.closers = append(a.closers, func() error {
		return errors.Join(reads.Buckets.Flush(context.Background()), reads.Requests.Flush(context.Background()))
	})
	return reads
}

// startBuilding starts the ladder's background work. That reads every source,
// so it starts after them, and stops before them.
func (a *App) startBuilding(config Config) {
	a.Warmer = &warmer.Warmer{Projects: a.Projects, Visits: a.Visits, Ladder: a.Ladder}
	a.Compactor = &warmer.Compactor{Projects: a.Projects, Events: a.Events.Changes, Visits: a.Visits, Ladder: a.Ladder}
	a.every(compactorPeriod, config.Log, "queue the compaction", a.Compactor.Tick)
	a.every(logFlushPeriod, config.Log, "write the request log", a.Requests.Flush)
	a.every(sweepPeriod, config.Log, "sweep buckets", a.Ladder.Buckets.Sweep)
	a.inBackground(a.Ladder.Queue.Run)
	a.inBackground(a.Ladder.Shadows.Run)
	if !config.NoWarmers {
		a.every(warmerPeriod, config.Log, "queue the warmers", a.Warmer.Tick)
	}
}
