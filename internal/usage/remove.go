package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/ladder"
	"github.com/griddlehq/griddle/internal/mvcc"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// PurgeRequest names the records to remove.
type PurgeRequest struct {
	Tenant     string `json:"tenant,omitempty"`
	AllTenants bool   `json:"all_tenants,omitempty" doc:"In place of tenant."`
	Metric     string `json:"metric,omitempty" minLength:"1" doc:"Leave it out for all."`
	From       string `json:"from,omitempty" doc:"An RFC 3339 instant, or a date. Leave it out for no bound."`
	To         string `json:"to,omitempty" doc:"Like from, and not included."`
	Timezone   string `json:"timezone,omitempty" doc:"The zone of dates. The default is the project's."`
}

// Purged is the reply to a PurgeRequest.
type Purged struct {
	Records uint64 `json:"purged"`
}

// Purge removes records from disk: all that were acknowledged before the call.
// Writes and reads go on meanwhile, and a read sees all of those records or none.
func (s *Store) Purge(ctx context.Context, p project.Project, request PurgeRequest) (Purged, error) {
	if (request.Tenant == "") != request.AllTenants {
		return Purged{}, query.Invalidf("tenant", "give either a tenant, or all_tenants")
	}
	window, err := request.window(p.Timezone)
	if err != nil {
		return Purged{}, err
	}
	ctx = context.WithoutCancel(ctx)
	present, err := s.Changes.Settled(ctx, p.ID)
	if err != nil {
		return Purged{}, err
	}
	removal := mvcc.Removal{Window: window, Stream: request.Metric, LastArrival: present.LastArrival}
	if request.Tenant != "" {
		removal.Owners = []string{request.Tenant}
	}
	removed, err := s.Changes.Hide(ctx, p.ID, removal)
	if removed > 0 {
		_, raiseErr := s.projects.RaiseEpoch(ctx, p.ID)
		err = errors.Join(err, raiseErr)
	}
	return Purged{removed}, errors.Join(err, s.Changes.Delete(ctx, p.ID))
}

func (r PurgeRequest) window(projectZone string) (calendar.Window, error) {
	zone, err := calendar.LoadZone(cmp.Or(r.Timezone, projectZone))
	if err != nil {
		return calendar.Window{}, query.Invalidf("timezone", "%v", err)
	}
	return ladder.ParseWindow("", cmp.Or(r.From, calendar.Always.From.Format(time.RFC3339)), cmp.Or(r.To, calendar.Always.To.Format(time.RFC3339)), zone)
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
