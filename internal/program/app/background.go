package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/griddlehq/griddle/internal/base/safely"
)

// inBackground is untilClosed for work that a manual App leaves to its caller.
func (a *App) inBackground(work func(context.Context)) {
	if !a.manual {
		a.untilClosed(work)
	}
}

// untilClosed runs work until the App closes, which waits for it to return.
func (a *App) untilClosed(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	a.onClose(func() {
		cancel()
		<-done
	})
}

// every runs a chore in the background, once in each period.
func (a *App) every(period time.Duration, log *slog.Logger, name string, chore func(context.Context) error) {
	a.inBackground(func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(period):
			}
			if err := safely.Run(func() error { return chore(ctx) }); err != nil && ctx.Err() == nil {
				log.Warn("housekeeping failed", "chore", name, "error", err)
			}
		}
	})
}
