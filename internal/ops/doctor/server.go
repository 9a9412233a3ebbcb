package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/schema"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// ClientName is what the doctor's connection should call itself, to be left out of the log that it reads.
const ClientName = remote.ClientName + "-doctor"

const maxTables = 2000

// Server is a ClickHouse server to examine.
type Server struct {
	DB clickhouse.DB
	// Database is the one to examine, or empty for all but the system's.
	Database string
	// DSN goes into the commands that fixes give, so it must have no password.
	DSN string
	// Since is how far back to read the query log.
	Since time.Duration
}

// ExamineServer diagnoses a server's tables, the queries of its log and any in
// files. The engine parses them, so the server may be of another version.
func ExamineServer(ctx context.Context, engine clickhouse.DB, server Server, queries []File, options Options) (Report, error) {
	e, err := newExam(ctx, engine, options)
	if err != nil {
		return Report{}, err
	}
	e.data, e.dsn = newProber(server.DB), server.DSN
	if err := e.readTables(server.Database); err != nil {
		return Report{}, err
	}
	if len(e.schema.tables) == 0 {
		return Report{}, errors.New("this user sees no table there: check the DSN's database, and the user's grants")
	}
	if server.Database == "" {
		e.leaveOutGriddlesOwn()
	}
	if err := e.readLog(server); err != nil {
		return Report{}, err
	}
	e.schema.loose = server.Database == ""
	if err := e.readQueries(queries, server.Database); err != nil {
		return Report{}, err
	}
	return e.report()
}

// leaveOutGriddlesOwn drops the tables that only a Griddle server can change.
func (e *exam) leaveOutGriddlesOwn() {
	names := map[string][]string{}
	for _, t := range e.schema.tables {
		names[t.database] = append(names[t.database], t.name)
	}
	for _, t := range filtered(e.schema.tables, func(t *table) bool { return schema.IsGriddles(names[t.database]) }) {
		e.note("The database %s is Griddle's own, and was left out. Its server examines it: run griddle doctor without --clickhouse.", sqlparse.Named(t.database))
		e.schema.remove(t)
	}
}

// inDatabase is a condition on a system table, which takes {database:String}.
func inDatabase(database string) string {
	if database == "" {
		return "lower(database) NOT IN ('system', 'information_schema')"
	}
	return "database = {database:String}"
}

func (e *exam) readTables(database string) error {
	params := clickhouse.Params{"database": clickhouse.String(database)}
	var names []tableName
	var definitions []string
	innerNames := map[tableName][]string{}
	err := e.read(fmt.Sprint(`SELECT database, name, toString(uuid), create_table_query FROM system.tables
WHERE `, inDatabase(database), ` AND NOT is_temporary ORDER BY database, name LIMIT `, maxTables), params, func(row clickhouse.Row) error {
		var name tableName
		var id, definition string
		err := row.Scan(&name.database, &name.name, &id, &definition)
		innerNames[name] = []string{".inner_id." + id, ".inner." + name.name}
		names, definitions = append(names, name), append(definitions, definition)
		return err
	})
	if err != nil {
		return fmt.Errorf("list the tables: %w", err)
	}
	if len(names) == maxTables {
		e.note("Only the first %d tables were examined. Name a database in the DSN.", maxTables)
	}
	for i, name := range names {
		parsed, err := e.parser.Parse(e.ctx, definitions[i])
		if err == nil {
			err = e.schema.apply(parsed.Root, name.database)
		}
		if err != nil {
			e.note("The definition of %s could not be read.", sqlparse.Named(name.database, name.name))
		}
	}
	// A materialized view repeats the definition of the table that has its rows.
	for _, t := range e.schema.tables {
		for _, name := range innerNames[t.tableName] {
			if inner := e.schema.find(tableName{t.database, name}); inner != nil {
				t.engine, t.target, inner.owner, inner.feed = "", &inner.tableName, t.owner, t.feed
			}
		}
	}
	e.schema.bind()
	e.readParts(database, params)
	return e.ctx.Err()
}

func (e *exam) readParts(database string, params clickhouse.Params) {
	var name tableName
	err := e.read(`SELECT database, table, name, rows, projections FROM system.parts WHERE active AND `+inDatabase(database)+` ORDER BY name`, params,
		func(row clickhouse.Row) error {
			var p part
			err := row.Scan(&name.database, &name.name, &p.name, &p.rows, &p.projections)
			if t := e.schema.find(name); t != nil {
				t.parts = append(t.parts, p)
			}
			return err
		})
	if err != nil {
		e.note("No table was measured, as system.parts could not be read: %s.", reason(err))
		return
	}
	if !slices.ContainsFunc(e.schema.tables, func(t *table) bool { return len(t.projections) > 0 }) {
		return
	}
	err = e.read(`SELECT database, table, name, sum(rows), sum(parent_rows), sum(bytes_on_disk) FROM system.projection_parts
WHERE active AND `+inDatabase(database)+` GROUP BY database, table, name`, params, func(row clickhouse.Row) error {
		var projectionName string
		var size projectionSize
		err := row.Scan(&name.database, &name.name, &projectionName, &size.rows, &size.tableRows, &size.bytes)
		if t := e.schema.find(name); t != nil && t.projection(projectionName) != nil {
			t.projection(projectionName).size = size
		}
		return err
	})
	if err != nil {
		e.note("No projection was measured, as system.projection_parts could not be read: %s.", reason(err))
	}
}
