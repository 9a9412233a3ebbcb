package main

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	bigTenant = "tenant-0"
	bigMetric = "bandwidth"
	// bigShare of the records are the big tenant's, of its big metric, inside the window.
	bigShare = 0.15
	// wideField is a dimension of those records that has 30,000 values.
	wideField = "user"
	// loadRows is the size of one insert.
	loadRows = 4_000_000
)

// usageWindow is four weeks that are 15 minutes off the hour, and cross into a new month.
var usageWindow = calendar.Window{From: time.Date(2026, 2, 9, 0, 15, 0, 0, time.UTC), To: time.Date(2026, 3, 9, 0, 15, 0, 0, time.UTC)}

// Every field is uniform and independent of the others, which is the worst case for a rollup.
// The scopes are 40 pairs of tenant and metric, and the first is the big one.
const loadUsageSQL = `
INSERT INTO usage (project_id, metric, tenant, time, hour, arrival, id, id_hash, row_hash, value,
    country, service, method, status, client_type, client_name, device_name, os_name, sdk, dimensions, dimension_names)
WITH
    intHash64(number + {arrival:UInt64}) AS a, intHash64(a) AS b,
    if({big:UInt64} = 1, 0, 1 + b % 39) AS scope,
    (prefix, count, seed) -> CAST(arrayMap(n -> prefix || toString(n), range(count)) AS Array(String))[seed % count + 1] AS pick
SELECT
    {project:UInt64}, ['bandwidth', 'requests'][scope % 2 + 1], pick('tenant-', 20, intDiv(scope, 2)),
    fromUnixTimestamp64Milli({from:Int64} + toInt64(number * {step:Float64}), 'UTC') AS at, toStartOfHour(at),
    {arrival:UInt64} + number, toString({arrival:UInt64} + number), a, toUInt32(b), 1 + bitShiftRight(b, 8) % 100000,
    pick('C', 100, a), pick('service-', 12, bitShiftRight(a, 10)), pick('method-', 4, bitShiftRight(a, 20)),
    pick('20', 8, bitShiftRight(a, 28)), pick('type-', 5, bitShiftRight(a, 36)), pick('client-', 40, bitShiftRight(a, 44)),
    pick('device-', 6, bitShiftRight(b, 30)), pick('os-', 10, bitShiftRight(b, 38)), pick('sdk-', 20, bitShiftRight(b, 48)),
    if({big:UInt64} = 1, map('user', toString(intHash64(b) % 30000)), map()),
    'client_name\nclient_type\ncountry\ndevice_name\nmethod\nos_name\nsdk\nservice\nstatus' || if({big:UInt64} = 1, '\nuser', '')
FROM numbers({offset:UInt64}, {rows:UInt64})`

// The big tenant is loaded first and sized up alone, since parts do not say what each tenant takes.
const sizeUpSQL = `
CREATE OR REPLACE TABLE bench_usage_size ENGINE = TinyLog AS
SELECT
    (SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase() AND table = 'usage') AS whole,
    (SELECT sum(bytes_on_disk) FROM system.projection_parts
        WHERE active AND database = currentDatabase() AND table = 'usage' AND startsWith(name, 'rollup')) AS rollups`

// load fills the table with plain SQL, before the server has read any of it.
func (b *usageBench) load(ctx context.Context, p project.Project) error {
	started := time.Now()
	// The big tenant's records run on past both ends of the window.
	around := calendar.Window{From: usageWindow.From.Add(-time.Hour), To: usageWindow.To.Add(time.Hour)}
	big := uint64(bigShare * float64(b.records) * float64(around.Millis()) / float64(usageWindow.Millis()))
	if err := b.spread(ctx, p, around, big, 0); err != nil {
		return err
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	if err := b.DB.Exec(ctx, clickhouse.Statement{SQL: sizeUpSQL, Tag: "bench"}); err != nil {
		return err
	}
	quarter := calendar.Window{From: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), To: time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)}
	if err := b.spread(ctx, p, quarter, b.records-big, big); err != nil {
		return err
	}
	say("Loaded %d records in %s", b.records, time.Since(started).Round(time.Second))
	return nil
}

// spread inserts records evenly over a window. The first that are loaded are the big tenant's.
func (b *usageBench) spread(ctx context.Context, p project.Project, window calendar.Window, records, loaded uint64) error {
	var big uint64
	if loaded == 0 {
		big = 1
	}
	for offset := uint64(0); offset < records; offset += loadRows {
		err := b.DB.Exec(ctx, clickhouse.Statement{SQL: loadUsageSQL, Tag: "bench", Params: clickhouse.Params{
			"project": clickhouse.Uint(p.ID), "big": clickhouse.Uint(big), "arrival": clickhouse.Uint(uint64(window.To.UnixMicro()) + loaded),
			"from": clickhouse.Int(window.From.UnixMilli()), "step": clickhouse.Float(float64(window.Millis()) / float64(records)),
			"offset": clickhouse.Uint(offset), "rows": clickhouse.Uint(min(loadRows, records-offset)),
		}, Settings: clickhouse.Settings{"min_insert_block_size_rows": fmt.Sprint(loadRows), "min_insert_block_size_bytes": "0"}})
		if err != nil {
			return fmt.Errorf("load usage: %w", err)
		}
		say("%d of %d records", loaded+min(offset+loadRows, records), b.records)
	}
	return nil
}
