package parts

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

var policyStep = regexp.MustCompile(`Row.level (security )?filter.*`)

// readPolicy gives what the plan of a read says of a row policy, or "" if none applies. Unlike
// system.row_policies, that needs no grant, and allows for the user's roles and for the user on each shard.
//
// A policy can read other tables and the clock, which the plan does not always show. So no fingerprint is trusted under one.
func readPolicy(ctx context.Context, db clickhouse.DB, t *schema.Table) (string, error) {
	statement := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{t.Time.Name}, From: t.Name(), Where: sqlast.Int(0), Settings: schema.Settings()})
	options := "actions = 1"
	if t.IsDistributed() {
		options += ", distributed = 1"
	}
	statement.SQL, statement.Tag = "EXPLAIN "+options+" "+statement.SQL, "attach/policy"
	plan, err := clickhouse.Values[string](ctx, db, statement)
	steps := policyStep.FindAllString(strings.Join(plan, "\n"), -1)
	slices.Sort(steps)
	return strings.Join(slices.Compact(steps), "\n"), err
}
