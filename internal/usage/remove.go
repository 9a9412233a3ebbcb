package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/ladder"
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
// Writes and reads go on meanwhile, and such a read may see any part of them.
func (s *Store) Purge(ctx context.Context, p project.Project, request PurgeRequest) (Purged, error) {
	if (request.Tenant == "") != request.AllTenants {
		return Purged{}, query.Invalidf("tenant", "give either a tenant, or all_tenants")
	}
	window, err := request.window(p.Timezone)
	if err != nil {
		return Purged{}, err
	}
	present, err := s.ledger.present(ctx, p.ID)
	if err != nil {
		return Purged{}, err
	}
	where := sqlast.And(owned(p.ID, request.Tenant), during(window), arrivedBefore(present.pin))
	if request.Metric != "" {
		where = sqlast.And(where, query.Is(Metric, request.Metric).Condition(recordRow))
	}
	ctx = context.WithoutCancel(ctx)
	removed, err := s.remove(ctx, p.ID, where)
	if removed > 0 {
		_, raiseErr := s.projects.RaiseEpoch(ctx, p.ID)
		err = errors.Join(err, raiseErr)
	}
	return Purged{removed}, err
}

func (r PurgeRequest) window(projectZone string) (calendar.Window, error) {
	zone, err := calendar.LoadZone(cmp.Or(r.Timezone, projectZone))
	if err != nil {
		return calendar.Window{}, query.Invalidf("timezone", "%v", err)
	}
	return ladder.ParseWindow("", cmp.Or(r.From, calendar.Always.From.Format(time.RFC3339)), cmp.Or(r.To, calendar.Always.To.Format(time.RFC3339)), zone)
}

// EraseProject is a project.Eraser. It removes the records still queued too.
func (s *Store) EraseProject(ctx context.Context, projectID uint64) error {
	return s.writer.Exclusive(ctx, projectID, func(ctx context.Context) error {
		_, err := s.remove(ctx, projectID, owned(projectID, ""))
		return err
	})
}

// Expire applies each project's retention.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	var failures []error
	for _, p := range s.projects.List() {
		if days := p.Settings.UsageRetentionDays; days > 0 {
			if err := s.expire(ctx, p.ID, project.RetentionCutoff(now, days)); err != nil {
				failures = append(failures, fmt.Errorf("project %s: %w", p.Name, err))
			}
		}
	}
	return errors.Join(failures...)
}

// expire keeps each series' sample that holds at the cut-off, so that every
// answer from then on stays as it was. An end is kept too: without it, an older
// sample that is sent again would bring its series back for good.
func (s *Store) expire(ctx context.Context, projectID uint64, cutoff time.Time) error {
	present, err := s.ledger.present(ctx, projectID)
	if err != nil {
		return err
	}
	old := sqlast.And(owned(projectID, ""), during(calendar.Window{From: calendar.Always.From, To: cutoff}), arrivedBefore(present.pin))
	latest := sqlast.Select{
		Columns: []sqlast.Expr{sqlast.Fold("argMax", arrivalColumn, sampleOrder)},
		From:    table.Name, Where: sqlast.And(old, isGaugeColumn), GroupBy: seriesKey,
	}
	_, err = s.remove(ctx, projectID, sqlast.And(old, sqlast.Not(sqlast.Op(arrivalColumn, sqlast.In, sqlast.Subquery(latest)))))
	return err
}

// during is table.Within in integers. The engine stores a removal as text, and
// cannot always read a DateTime64 back from what it wrote.
func during(window calendar.Window) sqlast.Expr {
	return sqlast.And(table.InHours(window.TouchedHours()), query.All{
		query.Compare{Field: query.Time, Operator: sqlast.GreaterOrEqual, Value: query.IntValue(window.From.UnixMilli())},
		query.Compare{Field: query.Time, Operator: sqlast.Less, Value: query.IntValue(window.To.UnixMilli())},
	}.Condition(table.RawRow))
}

// remove gives the number of rows that it set out to remove, even if it then fails.
func (s *Store) remove(ctx context.Context, projectID uint64, where sqlast.Expr) (rows uint64, err error) {
	count := sqlast.Select{Columns: []sqlast.Expr{sqlast.Fold("count")}, From: table.Name, Where: where}
	if err := s.query(ctx, "remove", count, func(result clickhouse.Row) error { return result.Scan(&rows) }); err != nil || rows == 0 {
		return 0, err
	}
	defer s.ledger.removed(projectID)
	statement := sqlast.DeleteRows(table.Name, where).Render()
	statement.Tag, statement.Settings = "usage.remove", clickhouse.WholeMutation()
	if err := s.db.Exec(ctx, statement); err != nil {
		return rows, fmt.Errorf("remove usage: %w", err)
	}
	return rows, nil
}
