package app

import (
	"context"
	"errors"
	"time"

	"github.com/griddlehq/griddle/internal/store/project"
)

// syncPeriod bounds how late a request with a capture key learns of another server's changes.
const syncPeriod = 2 * time.Second

func (a *App) wireUpkeep(config Config) {
	a.every(syncPeriod, config.Log, "follow the projects", a.Projects.Sync)
	a.every(retentionPeriod, config.Log, "expire events", func(ctx context.Context) error { return a.ExpireEvents(ctx, time.Now()) })
}

// ExpireEvents applies each project's retention to its events, and to the profiles that came from them.
func (a *App) ExpireEvents(ctx context.Context, now time.Time) error {
	return a.inEachProject(ctx, func(ctx context.Context, projectID uint64) error {
		p, _ := a.Projects.ByID(projectID)
		if p.Settings.EventRetentionDays == 0 {
			return nil
		}
		cutoff := project.RetentionCutoff(now, p.Settings.EventRetentionDays)
		return errors.Join(a.Profiles.Expire(ctx, projectID, cutoff), a.Events.Changes.Expire(ctx, projectID, cutoff))
	})
}
