package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/ops/tune"
)

const retiredSweepPeriod = 5 * time.Minute

// Autotune is how a server tunes its tables unasked.
type Autotune struct {
	// Every is the time between runs, or 0 for none.
	Every time.Duration
	// Budget is nil for the default.
	Budget *uint64
}

func (a *App) wireTuner(config Config) {
	a.Tuner = tune.New(tune.Config{
		DB: a.DB, Projects: a.Projects, Requests: a.Requests, Rollups: a.Rollups, Columns: a.Columns,
		Indexes: a.IndexReader, Attached: a.Attached, Now: config.clock(), Budget: config.Autotune.Budget,
		Rebuilding: func(ctx context.Context, table string) bool {
			status, err := a.Rebuilds.Status(ctx, table)
			return err == nil && status.Phase != rebuild.Done && status.Failure == ""
		},
	})
	a.Erasers = append(a.Erasers, a.Tuner.EraseProject)
	a.every(retiredSweepPeriod, config.Log, "drop retired columns", a.Tuner.Sweep)
	if config.Autotune.Every == 0 {
		return
	}
	a.every(config.Autotune.Every, config.Log, "tune the tables", func(ctx context.Context) error {
		report, err := a.Tuner.Apply(ctx, tune.Options{})
		for _, change := range report.Changes {
			level := map[tune.Action]slog.Level{tune.Skipped: slog.LevelDebug, tune.Failed: slog.LevelWarn}[change.Action]
			config.Log.Log(ctx, level, "autotune", "action", change.Action, "kind", change.Kind, "table", change.Table, "field", change.Field,
				"reason", change.Reason, "bytes", change.Bytes, "read_before", change.ReadBefore, "read_after", change.ReadAfter)
		}
		return err
	})
}
