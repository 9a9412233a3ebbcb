package app

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/api/capture"
	"github.com/griddlehq/griddle/internal/api/plausible"
	"github.com/griddlehq/griddle/internal/api/posthog"
)

const (
	// saltPeriod is how long a visitor salt can outlive its day.
	saltPeriod  = time.Minute
	leavePeriod = 5 * time.Minute
)

// wireCapture serves the routes for other people's SDKs.
func (a *App) wireCapture(config Config) {
	salts := capture.NewSalts(a.DB)
	a.every(saltPeriod, config.Log, "destroy visitor salts", func(ctx context.Context) error {
		return salts.DestroyEnded(ctx, time.Now())
	})
	intake := &capture.Intake{Projects: a.Projects, Admission: a.Admission, Events: a.Events, Salts: salts, Proxies: config.Proxies, Log: config.Log}
	library := posthog.NewLibrary(config.Log)
	a.untilClosed(library.Run)
	posthog.Mount(a, intake, library)
	plausible.Mount(a, intake)
	leaves := &plausible.Leaves{DB: a.DB, Intake: intake}
	a.every(leavePeriod, config.Log, "end Plausible's views", func(ctx context.Context) error {
		return a.inEachProject(ctx, func(ctx context.Context, projectID uint64) error { return leaves.Write(ctx, projectID, time.Now()) })
	})
}
