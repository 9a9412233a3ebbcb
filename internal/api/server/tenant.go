package server

import (
	"context"
	"reflect"

	"github.com/griddlehq/griddle/internal/engine/ladder"
)

// tenantQuestion is a pointer to a request that embeds ladder.Request.
type tenantQuestion interface{ ForTenant() }

// forTenants makes the answers to a tenant's token say nothing of other tenants' rows.
func forTenants[Question question, Reply any](answer answerer[Question, Reply]) answerer[Question, Reply] {
	return func(ctx context.Context, from *reading, q Question) (Reply, error) {
		if from.caller.Tenant == "" {
			return answer(ctx, from, q)
		}
		any(&q).(tenantQuestion).ForTenant()
		reply, err := answer(ctx, from, q)
		if meta, ofLadder := reflect.ValueOf(&reply).Elem().FieldByName("Meta").Addr().Interface().(*ladder.Meta); ofLadder {
			meta.ForTenant()
		}
		return reply, err
	}
}
