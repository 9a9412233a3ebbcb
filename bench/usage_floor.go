package main

import (
	"context"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// The least that the engine can be asked for a breakdown: no total, no pin, no HTTP.
const (
	bareScanSQL = `SELECT service, sum(toInt128(value)) AS part FROM usage
WHERE project_id = {project:UInt64} AND metric = {metric:String} AND tenant = {tenant:String} AND `
	bareInWindowSQL = `time >= {from:DateTime64(3, 'UTC')} AND time < {to:DateTime64(3, 'UTC')} GROUP BY service`
	bareRolledSQL   = `SELECT service, sum(part) AS whole FROM (` +
		bareScanSQL + `hour > {first:DateTime('UTC')} AND hour < {last:DateTime('UTC')} GROUP BY service UNION ALL ` +
		bareScanSQL + `(hour = {first:DateTime('UTC')} OR hour = {last:DateTime('UTC')}) AND ` + bareInWindowSQL +
		`) GROUP BY service ORDER BY whole DESC`
	bareRawSQL = bareScanSQL + `hour >= {first:DateTime('UTC')} AND hour <= {last:DateTime('UTC')} AND ` + bareInWindowSQL + ` ORDER BY part DESC`
)

// sayFloor times one breakdown as bare SQL, both ways, which shows how much of a rollup read is the engine's own cost.
func (b *usageBench) sayFloor(ctx context.Context) error {
	hours := usageWindow.WholeHours()
	bare := func(sql string) (timing, error) {
		statement := clickhouse.Statement{
			SQL: sql, Tag: "bench", Settings: clickhouse.Settings{"preferred_optimize_projection_name": "rollup_service"},
			Params: clickhouse.Params{
				"project": clickhouse.Uint(b.metered.ID), "metric": clickhouse.String(bigMetric), "tenant": clickhouse.String(bigTenant),
				"from": clickhouse.Time(usageWindow.From), "to": clickhouse.Time(usageWindow.To),
				"first": clickhouse.Seconds(usageWindow.TouchedHours().From), "last": clickhouse.Seconds(hours.To),
			},
		}
		return timeRuns(b.runs, func() error {
			_, err := b.DB.Query(ctx, statement, func(clickhouse.Row) error { return nil })
			return err
		})
	}
	raw, err := bare(bareRawSQL)
	if err != nil {
		return err
	}
	rolled, err := bare(bareRolledSQL)
	if err != nil {
		return err
	}
	say("As bare SQL on the engine, by service takes %s ms raw and %s ms from the rollup: %.1fx.",
		millis(raw.median()), millis(rolled.median()), ratio(raw.median(), rolled.median()))
	return nil
}
