package metering

import (
	"cmp"
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/usage"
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

// Purge answers a PurgeRequest.
func Purge(ctx context.Context, store *usage.Store, p project.Project, r PurgeRequest) (Purged, error) {
	if (r.Tenant == "") != r.AllTenants {
		return Purged{}, query.Invalidf("tenant", "give either a tenant, or all_tenants")
	}
	zone, err := calendar.LoadZone(cmp.Or(r.Timezone, p.Timezone))
	if err != nil {
		return Purged{}, query.Invalidf("timezone", "%v", err)
	}
	window, err := ladder.ParseWindow("", cmp.Or(r.From, calendar.Always.From.Format(time.RFC3339)), cmp.Or(r.To, calendar.Always.To.Format(time.RFC3339)), zone)
	if err != nil {
		return Purged{}, err
	}
	records, err := store.Purge(ctx, p.ID, r.Tenant, r.Metric, window)
	return Purged{records}, err
}
