package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/store/profile"
)

// tendPeriod bounds how far back a look-up of a person has to read the events themselves.
const tendPeriod = time.Minute

func (a *App) wireProfiles(config Config) {
	a.Profiles = profile.NewStore(a.DB, a.Events, func(ctx context.Context, projectID uint64) error {
		if _, err := a.Projects.RaiseEpoch(ctx, projectID); err != nil {
			return err
		}
		return a.Ladder.Purge(ctx, projectID)
	})
	a.onClose(a.Profiles.Close)
	// Events that are still queued bring updates.
	a.onClose(a.Events.Close)
	a.Erasers = append(a.Erasers, a.Profiles.EraseProject)
	a.every(tendPeriod, config.Log, "tend profiles", func(ctx context.Context) error { return a.inEachProject(ctx, a.Profiles.Tend) })
}

// inEachProject goes on after a project that fails.
func (a *App) inEachProject(ctx context.Context, work func(ctx context.Context, projectID uint64) error) error {
	var failures []error
	for _, p := range a.Projects.List() {
		if err := work(ctx, p.ID); err != nil {
			failures = append(failures, fmt.Errorf("project %s: %w", p.Name, err))
		}
	}
	return errors.Join(failures...)
}
