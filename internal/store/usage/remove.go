package usage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/project"
)

// Purge removes records from disk: all that were acknowledged before the call.
// Writes and reads go on meanwhile, and a read sees all of those records or none.
// A tenant or a metric of "" stands for all.
func (s *Store) Purge(ctx context.Context, projectID uint64, tenant, metric string, window calendar.Window) (records uint64, err error) {
	ctx = context.WithoutCancel(ctx)
	present, err := s.Changes.Settled(ctx, projectID)
	if err != nil {
		return 0, err
	}
	removal := mvcc.Removal{Window: window, Stream: metric, LastArrival: present.LastArrival}
	if tenant != "" {
		removal.Owners = []string{tenant}
	}
	removed, err := s.Changes.Hide(ctx, projectID, removal)
	if removed > 0 {
		_, raiseErr := s.projects.RaiseEpoch(ctx, projectID)
		err = errors.Join(err, raiseErr)
	}
	return removed, errors.Join(err, s.Changes.Delete(ctx, projectID))
}

// Expire applies each project's retention.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	var failures []error
	for _, p := range s.projects.List() {
		if days := p.Settings.UsageRetentionDays; days > 0 {
			if err := s.Changes.Expire(ctx, p.ID, project.RetentionCutoff(now, days)); err != nil {
				failures = append(failures, fmt.Errorf("project %s: %w", p.Name, err))
			}
		}
	}
	return errors.Join(failures...)
}

// latestSamples outlive retention: each series' sample that holds at the cut-off, so
// that every answer from then on stays as it was. An end is kept too: without it,
// an older sample that is sent again would bring its series back for good.
func latestSamples(old sqlast.Expr) sqlast.Expr {
	return sqlast.Op(arrivalColumn, sqlast.In, sqlast.Subquery(sqlast.Select{
		Columns: []sqlast.Expr{sqlast.Fold("argMax", arrivalColumn, sampleOrder)},
		From:    table.Name, Where: sqlast.And(old, isGaugeColumn), GroupBy: seriesKey,
	}))
}
