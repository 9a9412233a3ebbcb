package warmer

import (
	"context"
	"errors"
	"time"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/visit"
)

// Compactor queues the routine work on projects' compact rows. It is not safe for concurrent use.
type Compactor struct {
	Projects *project.Store
	Events   *mvcc.Tracker
	Visits   *visit.Sources
	Ladder   *ladder.Ladder

	// hour is the last in which it looked at every project.
	hour time.Time
}

// Tick looks at the projects that are in use, and once an hour at the others too.
func (c *Compactor) Tick(ctx context.Context) (err error) {
	hour := c.Ladder.Now().Truncate(time.Hour)
	for _, p := range c.Projects.List() {
		if !hour.Equal(c.hour) || c.Events.InMemory(p.ID) {
			err = errors.Join(err, c.queue(ctx, p))
		}
	}
	c.hour = hour
	return err
}

func (c *Compactor) queue(ctx context.Context, p project.Project) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	events, err := c.Visits.Open(ctx, p)
	if err != nil {
		return err
	}
	return c.Ladder.CompactLater(ctx, events, ladder.Tiers(p.Settings.DisabledTiers))
}
