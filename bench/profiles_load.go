package main

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	months = 12

	byMonthTable = "profiles_by_month"
	byMonthSQL   = `CREATE TABLE IF NOT EXISTS ` + byMonthTable + ` AS profiles
ENGINE = ReplacingMergeTree(version) PARTITION BY toYYYYMM(updated_at) ORDER BY (project_id, id) SETTINGS index_granularity = 1024`

	idSQL = `'user-' || leftPad(toString(number), 8, '0')`

	// A twelfth of the profiles begin in each month, and a tenth of the earlier ones are
	// updated. The plan is drawn afresh, so many a profile once had one that it no longer has.
	loadMonthSQL = `
INSERT INTO {table:Identifier} (project_id, id, version, updated_at, search_text, terms, properties)
WITH
    intHash64(number) AS own, intHash64(number * 12 + {month:UInt64}) AS draw, ` + idSQL + ` AS id,
    'Member ' || hex(toUInt32(own)) AS name,
    'member' || toString(number) || '@company' || toString(number % 50000) || '.example' AS email,
    multiIf(intDiv(draw, 10) % 100 = 0, 'enterprise', intDiv(draw, 10) % 100 < 20, 'pro', 'free') AS plan,
    map('country', 'C' || toString(own % 100), 'email', email, 'first_page', 'https://shop.example/blog/post-' || toString(own % 30000),
        'last_month', toString({month:UInt64}), 'name', name, 'plan', plan) AS held
SELECT
    {project:UInt64}, id, 1 + {month:UInt64}, toDate('2025-01-15') + toIntervalMonth({month:UInt64}),
    lower(id || '\n' || name || '\n' || email),
    arraySort(arrayMap((k, v) -> toUInt32(xxh3(k || ':' || v)), mapKeys(held), mapValues(held))), toJSONString(held)
FROM (
    SELECT number FROM numbers({profiles:UInt64})
    WHERE number % 12 = {month:UInt64} OR number % 12 < {month:UInt64} AND intHash64(number * 12 + {month:UInt64}) % 10 = 0
)`

	// The profiles' past events are not loaded, but a look-up must read what they would have left.
	loadSightingsSQL = `
INSERT INTO sightings (project_id, id, first_ms, last_ms)
SELECT {project:UInt64}, ` + idSQL + `, 1735689600000 + number, 1735689600000 + 2 * number FROM numbers({profiles:UInt64})`
)

func profileID(number int) string { return fmt.Sprintf("user-%08d", number) }

// load fills the table and its copy with plain SQL, a month at a time.
func (b *profilesBench) load(ctx context.Context, p project.Project) error {
	insert := func(sql string, params clickhouse.Params) error {
		params["project"], params["profiles"] = clickhouse.Uint(p.ID), clickhouse.Uint(uint64(b.profiles))
		return b.DB.Exec(ctx, clickhouse.Statement{SQL: sql, Params: params, Settings: clickhouse.WholeBlock(), Tag: "bench"})
	}
	for month := range uint64(months) {
		for _, table := range []string{"profiles", byMonthTable} {
			if err := insert(loadMonthSQL, clickhouse.Params{"table": clickhouse.Identifier(table), "month": clickhouse.Uint(month)}); err != nil {
				return fmt.Errorf("load profiles: %w", err)
			}
		}
		say("%d of %d months", month+1, months)
	}
	return insert(loadSightingsSQL, clickhouse.Params{})
}
