package app

import (
	"context"
	"errors"
	"time"

	"github.com/griddlehq/griddle/internal/store/usage"
)

const retentionPeriod = 10 * time.Minute

func (a *App) wireUsage(config Config) {
	a.Usage = usage.NewStore(a.DB, a.Projects, a.Rollups, a.Columns)
	a.onClose(a.Usage.Close)
	a.Erasers = append(a.Erasers, a.Usage.Changes.EraseProject)
	a.RollupTables = append(a.RollupTables, usage.FindTable)
	a.every(tendPeriod, config.Log, "finish removals", func(ctx context.Context) error {
		return errors.Join(a.Events.Changes.Resume(ctx), a.Usage.Changes.Resume(ctx))
	})
	a.every(retentionPeriod, config.Log, "expire usage", func(ctx context.Context) error { return a.Usage.Expire(ctx, time.Now()) })
}
