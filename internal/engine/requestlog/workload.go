package requestlog

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/model/source"
)

// Kept is how long the table keeps an entry, at least.
const Kept = 7 * 24 * time.Hour

// maxListed bounds each list, as anyone who can read may name any field.
const maxListed = 200

// Workload is a part of the log, as the tuner asks about it.
type Workload struct {
	db      clickhouse.DB
	project uint64
	since   time.Time
}

// Workload covers the last span of one project, or of all if project is 0.
func (l *Log) Workload(ctx context.Context, project uint64, span time.Duration) (Workload, error) {
	return Workload{db: l.db, project: project, since: l.now().Add(-span)}, l.Flush(ctx)
}

// Cost is what some reads and builds took together.
type Cost struct {
	Scans, Rows, Bytes uint64
	Elapsed            time.Duration
}

func (c *Cost) columns() []any { return []any{&c.Scans, &c.Rows, &c.Bytes, (*int64)(&c.Elapsed)} }

const (
	inWorkload  = `({project:UInt64} = 0 OR project_id = {project:UInt64}) AND time >= {since:DateTime64(3, 'UTC')}`
	costColumns = `countIf(costly) AS scans, sumIf(rows_read, costly) AS scanned, sumIf(bytes_read, costly), toInt64(sumIf(elapsed_ms, costly) * 1e6) AS took`
	eachUse     = `ARRAY JOIN use_kinds AS use_kind, use_tables AS use_table, use_fields AS use_field`
)

func (w Workload) query(ctx context.Context, sql string, params clickhouse.Params, each func(clickhouse.Row) error) error {
	params["project"], params["since"], params["limit"] = clickhouse.Uint(w.project), clickhouse.Time(w.since), clickhouse.Int(maxListed)
	if _, err := w.db.Query(ctx, clickhouse.Statement{SQL: sql, Params: params, Tag: "requestlog/workload"}, each); err != nil {
		return fmt.Errorf("read the request log: %w", err)
	}
	return nil
}

// Example is the costliest of some reads.
type Example struct {
	Tag, Description string
	// Filtered are the fields that its filter names.
	Filtered []string
}

func (e *Example) columns() []any { return []any{&e.Tag, &e.Description, &e.Filtered} }

const exampleColumns = `(argMaxIf((CAST(tag, 'String'), description, filtered), elapsed_ms, costly) AS example).1, example.2, example.3`

// Need is a use, and what it cost that no column or rollup served it.
type Need struct {
	source.Use
	// Projects are those that asked.
	Projects []uint64
	// Reads counts the answers from the cache too.
	Reads   uint64
	Cost    Cost
	Example Example
}

// An attached table's name is its project's own, so those are not added up across projects.
const needsSQL = `
WITH if(startsWith(use_kind, 'rollable'),
    hasAny(declined, ['rollup:no_rollup', 'rollup:field_not_covered', 'rollup:filter_not_covered']),
    tier NOT IN ('cache', 'rollup')) AS costly
SELECT use_kind, use_table, use_field, arraySort(groupUniqArray(project_id)), countIf(kind = 'read'), ` + costColumns + `, ` + exampleColumns + `
FROM requests ` + eachUse + `
WHERE ` + inWorkload + ` AND use_field != ''
GROUP BY use_kind, use_table, use_field, if(endsWith(use_kind, 'attached'), project_id, 0)
HAVING scans > 0
ORDER BY took DESC, use_kind, use_table, use_field
LIMIT {limit:Int64}`

// Needs lists the uses that cost the most time, the costliest first.
func (w Workload) Needs(ctx context.Context) (needs []Need, err error) {
	err = w.query(ctx, needsSQL, clickhouse.Params{}, func(row clickhouse.Row) error {
		var n Need
		into := []any{(*string)(&n.Kind), &n.Table, &n.Field, &n.Projects, &n.Reads}
		err := row.Scan(append(append(into, n.Cost.columns()...), n.Example.columns()...)...)
		needs = append(needs, n)
		return err
	})
	return needs, err
}

const countsSQL = `
SELECT use_kind, use_table, use_field, count()
FROM requests ` + eachUse + `
WHERE ` + inWorkload + ` AND has({fields:Array(String)}, use_field)
GROUP BY use_kind, use_table, use_field`

// Counts says how many reads and builds had each use of the fields, on any tier.
func (w Workload) Counts(ctx context.Context, fields []string) (map[source.Use]uint64, error) {
	counts := map[source.Use]uint64{}
	return counts, w.query(ctx, countsSQL, clickhouse.Params{"fields": clickhouse.Strings(fields)}, func(row clickhouse.Row) error {
		var use source.Use
		var count uint64
		err := row.Scan((*string)(&use.Kind), &use.Table, &use.Field, &count)
		counts[use] = count
		return err
	})
}

// First is the time of the earliest read, or zero if there is none.
func (w Workload) First(ctx context.Context) (first time.Time, err error) {
	const sql = `SELECT min(time) FROM requests WHERE ` + inWorkload + ` AND kind = 'read' HAVING count() > 0`
	err = w.query(ctx, sql, clickhouse.Params{}, func(row clickhouse.Row) error { return row.Scan(&first) })
	return first, err
}

// DenseFilter is a filtered shape that keeps reading nearly every row of its window, for want of buckets.
type DenseFilter struct {
	Project uint64
	// Reason is why precompute last declined.
	Reason     source.Reason
	WindowRows uint64
	Cost       Cost
	Example    Example
}

// A shape whose latest computed answer came from buckets has mended itself.
const denseSQL = `
WITH window_rows > 0 AND rows_read >= 0.8 * window_rows AS costly
SELECT project_id, argMax(CAST(arrayFirst(each -> startsWith(each, 'precompute:'), declined), 'String'), time),
    sumIf(window_rows, costly), ` + costColumns + `, ` + exampleColumns + `
FROM requests
WHERE ` + inWorkload + ` AND kind = 'read' AND notEmpty(filtered) AND (tier = 'precompute' OR window_rows > 0)
GROUP BY project_id, tag, shape
HAVING argMax(costly, time)
ORDER BY took DESC, tag, shape
LIMIT {limit:Int64}`

// DenseFilters lists them, the costliest first.
func (w Workload) DenseFilters(ctx context.Context) (filters []DenseFilter, err error) {
	err = w.query(ctx, denseSQL, clickhouse.Params{}, func(row clickhouse.Row) error {
		var f DenseFilter
		var refusal string
		into := []any{&f.Project, &refusal, &f.WindowRows}
		err := row.Scan(append(append(into, f.Cost.columns()...), f.Example.columns()...)...)
		f.Reason = declinedOf(refusal).Reason
		filters = append(filters, f)
		return err
	})
	return filters, err
}
