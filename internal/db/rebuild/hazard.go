package rebuild

import (
	"context"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const databaseSQL = `SELECT
    (SELECT engine FROM system.databases WHERE name = currentDatabase()) IN ('Atomic', 'Overlay'),
    (SELECT count() FROM system.tables WHERE database = currentDatabase() AND name = {table:String})`

// checkTable refuses a table that no promise about its writers makes safe.
func (s session) checkTable(ctx context.Context, t *table) error {
	if err := t.engine.supported(); err != nil {
		return err
	}
	switch {
	case Owns(t.name):
		return refuse("%s belongs to a rebuild", t.name)
	case strings.HasPrefix(t.name, ".inner"):
		return refuse("%s belongs to a materialized view, which would not follow the exchange; give the view a table of its own with TO", t.name)
	case sqlparse.Contains(t.ttl, " GROUP BY "):
		return refuse("a TTL with GROUP BY folds rows that are copied into rows that are not; remove it for the rebuild")
	case strings.Contains(t.create(""), "[HIDDEN]"):
		return refuse("the table's definition holds a secret that ClickHouse does not show, so it cannot be copied")
	case slices.ContainsFunc([]string{"_part", "_partition_id", "_block_number"}, t.has):
		return refuse("a column named _part, _partition_id or _block_number hides what the rebuild goes by")
	}
	var atomic *uint8
	var oldTables *uint64
	if err := s.scan(ctx, statement("check", databaseSQL, ofTable(oldName(t.name))), &atomic, &oldTables); err != nil {
		return err
	}
	pending, err := s.mutations(ctx, t.name)
	switch {
	case err != nil:
		return err
	case *atomic == 0:
		return refuse("tables can be exchanged exactly only in a database whose engine is Atomic")
	case *oldTables > 0:
		return refuse("%s exists, and the old table needs that name", oldName(t.name))
	case pending.unfinished > 0:
		return refuse("%s has %d unfinished mutations, which would change rows after they were copied; wait for them, or kill them", t.name, pending.unfinished)
	}
	return nil
}

// checkGrants tries the tables that a rebuild reads only once it has begun, and without which it could not even be cancelled.
func (s session) checkGrants(ctx context.Context) error {
	_, err := s.texts(ctx, statement("check", insertsSQL+" AND false UNION ALL "+mergesSQL, ofTable("")))
	return err
}

const dependentsSQL = `
WITH currentDatabase() AS here, {table:String} AS subject
SELECT here, concat(database, '.', name), engine, create_table_query,
    (database, name) IN (SELECT arrayJoin(arrayZip(dependencies_database, dependencies_table)) FROM system.tables WHERE database = here AND name = subject),
    engine = 'Buffer' AND position(engine_full, concat('\'', here, '\', \'', subject, '\'')) > 0,
    engine = 'MaterializedView' AND match(create_table_query, '^CREATE MATERIALIZED VIEW \\S+ REFRESH (EVERY|AFTER|DEPENDS) '),
    engine != 'MaterializedView' AND notEmpty(dependencies_table)
FROM system.tables
WHERE engine IN ('MaterializedView', 'WindowView', 'Buffer', 'Kafka', 'RabbitMQ', 'NATS', 'S3Queue', 'AzureQueue', 'FileLog')`

// dependent is a view, or a table that inserts in the background.
type dependent struct {
	// here is the database of the table that is rebuilt.
	here, name, engine, definition        string
	reads, buffers, refreshes, feedsViews uint8
}

// writes goes by a view's definition, as older servers do not list its target.
func (n dependent) writes(table string) bool {
	_, rest, _ := sqlparse.Cut(n.definition, " TO ")
	target := sqlparse.TargetOf(clickhouse.Statement{SQL: "TO " + rest}, "TO")
	return n.buffers == 1 || target.Database == n.here && target.Table == table
}

// writerHazard says why a write at the moment of the exchange could leave rows inexact, if it could.
func (s session) writerHazard(ctx context.Context, source, target *table) (string, error) {
	if source.isReplicated() {
		return "the table's replicas make the exchange one after another, and the new table would not know an insert that is repeated across it", nil
	}
	dependents, err := collect(ctx, s, statement("check", dependentsSQL, ofTable(source.name)), func(n *dependent) []any {
		return []any{&n.here, &n.name, &n.engine, &n.definition, &n.reads, &n.buffers, &n.refreshes, &n.feedsViews}
	})
	if err != nil {
		return "", err
	}
	stream := slices.IndexFunc(dependents, func(n dependent) bool { return n.feedsViews == 1 })
	for _, n := range dependents {
		switch writes := n.writes(source.name); {
		case writes && n.refreshes == 1:
			return "the refreshable view " + n.name + " writes the table, and may replace it", nil
		case writes && n.engine == "Buffer":
			return "the buffer " + n.name + " writes the table in the background, where its inserts cannot be waited for", nil
		case writes && stream >= 0:
			return "the view " + n.name + " writes the table, perhaps for " + dependents[stream].name + ", whose inserts cannot be waited for", nil
		case n.reads == 1 && n.refreshes == 0:
			return "the view " + n.name + " reads the table's inserts, and could miss one that begins during the exchange", nil
		}
	}
	if window := source.setting("non_replicated_deduplication_window").Value; window != "" && window != "0" {
		return "the table drops repeated inserts, but the new one would not know an insert that is repeated across the exchange", nil
	}
	if reason := target.orderMatters(); reason != "" {
		return reason + ", and rows in flight at the exchange are copied after newer ones", nil
	}
	return s.unawaitedInserts(ctx, source.name)
}

const unawaitedSQL = `SELECT user FROM system.query_log
WHERE event_date >= yesterday() AND event_time > now() - INTERVAL 10 MINUTE AND query_kind IN ('Insert', 'AsyncInsertFlush')
    AND Settings['wait_for_async_insert'] = '0' AND Settings['async_insert'] != '0' AND ` + loggedOnTable + `
LIMIT 1`

// unawaitedInserts looks for a writer who would not learn that the exchange had failed its insert.
func (s session) unawaitedInserts(ctx context.Context, table string) (hazard string, err error) {
	users, err := s.texts(ctx, statement("check", unawaitedSQL, ofTable(table)))
	if len(users) > 0 {
		return "the user " + users[0] + " has lately inserted with wait_for_async_insert = 0, and would not learn of an insert that the exchange fails", nil
	}
	if hasNoQueryLog(err) {
		return "", nil
	}
	return "", err
}

// inspectParts refuses a table of which this user sees only some rows. It reports
// whether any row has kept its block number from a table that it was attached from.
func (s session) inspectParts(ctx context.Context, table string, before parts) (foreignBlocks bool, err error) {
	type seen struct {
		name        string
		rows        uint64
		first, last int64
	}
	query := statement("check", "SELECT toString(_part), count(), toInt64(min(_block_number)), toInt64(max(_block_number)) FROM "+sqlparse.QuoteName(table)+" GROUP BY _part", nil)
	query.Settings = query.Settings.With(clickhouse.Settings{"apply_deleted_mask": "0"})
	found, err := collect(ctx, s, query, func(p *seen) []any { return []any{&p.name, &p.rows, &p.first, &p.last} })
	if err != nil {
		return false, err
	}
	visible := map[string]uint64{}
	for _, p := range found {
		first, last := blocksOf(p.name)
		visible[p.name], foreignBlocks = p.rows, foreignBlocks || p.first < first || p.last > last
	}
	after, err := s.parts(ctx, table)
	for _, p := range after {
		if visible[p.name] != p.rows && slices.Contains(before, p) {
			return false, refuse("a row policy or a filter hides rows of %s from this user, and the copy would lack them", table)
		}
	}
	return foreignBlocks, err
}
