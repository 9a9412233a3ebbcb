package app

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/capture"
	"github.com/griddlehq/griddle/internal/plausible"
	"github.com/griddlehq/griddle/internal/posthog"
)

// saltPeriod is how long a visitor salt can outlive its day.
const saltPeriod = time.Minute

// wireCapture serves the routes for other people's SDKs.
func (a *App) wireCapture(config Config) {
	salts := capture.NewSalts(a.DB)
	a.every(saltPeriod, config.Log, "destroy visitor salts", func(ctx context.Context) error {
		return salts.DestroyEnded(ctx, time.Now())
	})
	intake := &capture.Intake{Projects: a.Projects, Admission: a.Admission, Events: a.Events, Salts: salts, Proxies: config.Proxies, Log: config.Log}
	library := posthog.NewLibrary(config.Log)
	a.inBackground(library.Run)
	posthog.Mount(a, intake, library)
	plausible.Mount(a, intake)
}
