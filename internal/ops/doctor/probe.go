package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// The bounds on what an examination costs a server. A user with readonly = 1
// cannot send settings, so the rows are bounded in the SQL and the time by cancelling.
const (
	sampleRows    = 2 << 20
	sampleWindows = 32
	probeTimeout  = 10 * time.Second
	probesTimeout = time.Minute
	// minGranules is the least data that says anything about pruning.
	minGranules = 8

	probeTag = "doctor.probe"
)

var probeSettings = clickhouse.Settings{
	"max_threads": "2", "max_memory_usage": "1000000000", "max_execution_time": "10", "use_query_condition_cache": "0", "final": "0",
}

// prober measures tables, one statement at a time.
type prober struct {
	db    clickhouse.DB
	spent time.Duration
	// answers has nil for a statement that failed.
	answers map[string][]float64
}

func newProber(db clickhouse.DB) *prober { return &prober{db: db, answers: map[string][]float64{}} }

// read runs one of the doctor's statements within the bounds.
func (e *exam) read(sql string, params clickhouse.Params, each func(clickhouse.Row) error) error {
	ctx, cancel := context.WithTimeout(e.ctx, probeTimeout)
	defer cancel()
	defer func(start time.Time) { e.data.spent += time.Since(start) }(time.Now())
	_, err := e.data.db.Query(ctx, clickhouse.Statement{SQL: sql, Params: params, Tag: probeTag, Settings: probeSettings}, each)
	return err
}

// probe returns the numbers that each finds in the statement's rows, or nil
// without them. A failure costs a finding its numbers, and is noted.
func (e *exam) probe(t *table, statement *node, params clickhouse.Params, each func(clickhouse.Row, *[]float64) error) []float64 {
	if e.data == nil || t.rows() == 0 {
		return nil
	}
	used := clickhouse.Params{}
	for n := range statement.All() {
		if n.Of(sqlparse.Param) {
			given, ok := params[n.Name]
			if !ok {
				return nil
			}
			used[n.Name] = given
		}
	}
	sql := statement.SQL()
	key := fmt.Sprint(sql, used)
	if answer, ok := e.data.answers[key]; ok {
		return answer
	}
	if e.data.spent > probesTimeout {
		e.note("The time for measuring ran out, so the cheaper statements were judged by their text alone.")
		return nil
	}
	answer := []float64{}
	if err := e.read(sql, used, func(row clickhouse.Row) error { return each(row, &answer) }); err != nil {
		e.note("The table %s could not be measured: %s.", t.label, reason(err))
		answer = nil
	}
	e.data.answers[key] = answer
	return answer
}

// reason leaves out the server's message, which may quote a statement's values.
func reason(err error) string {
	failure, fromServer := errors.AsType[*clickhouse.Error](err)
	switch {
	case clickhouse.HasCode(err, clickhouse.AccessDenied):
		return "this user may not read it"
	case clickhouse.HasCode(err, clickhouse.UnknownTable):
		return "the server does not have it"
	case clickhouse.HasCode(err, clickhouse.TimeoutExceeded), errors.Is(err, context.DeadlineExceeded):
		return "that took too long"
	case fromServer:
		return fmt.Sprint("ClickHouse error ", failure.Code)
	}
	return err.Error()
}

// measure runs "SELECT numbers FROM (rows)". What is NULL or not a number comes back as 0.
func (e *exam) measure(t *table, params clickhouse.Params, rows *node, numbers ...string) []float64 {
	list := "ifNotFinite(ifNull(toFloat64(" + strings.Join(numbers, "), 0), 0), ifNotFinite(ifNull(toFloat64(") + "), 0), 0)"
	return e.probe(t, sqlparse.Build("SELECT ["+list+"] FROM (%s)", rows), params, func(row clickhouse.Row, answer *[]float64) error {
		return row.Scan(answer)
	})
}

func (t *table) selecting(items ...*node) *node {
	return sqlparse.NewSelect(items...).With("FROM", sqlparse.Named(t.database, t.name))
}

func (t *table) isMeasurable() bool { return t.rows() >= minGranules*t.granularity }

// estimate asks EXPLAIN how many rows the indexes leave for the conditions. It
// leaves out those that it would be unsafe to run: EXPLAIN evaluates constants and subqueries.
func (e *exam) estimate(s *scope, conditions []*node) (rows float64, ok bool) {
	if !s.table.isMeasurable() {
		return 0, false
	}
	selection := s.table.selecting(sqlparse.Word("*")).With("WHERE", sqlparse.And(mapped(filtered(conditions, isSafeToRun), plain)...))
	answer := e.probe(s.table, sqlparse.Build("EXPLAIN ESTIMATE %s", selection), s.query.params, func(row clickhouse.Row, answer *[]float64) error {
		var database, name string
		var parts, rows, marks uint64
		err := row.Scan(&database, &name, &parts, &rows, &marks)
		*answer = append(*answer, float64(rows))
		return err
	})
	for _, tableRows := range answer {
		rows += tableRows
	}
	return rows, answer != nil
}

// measureSaving reports whether more conditions at least halve the rows that the scope reads, and if so adds the figures to found.
func (e *exam) measureSaving(s *scope, found *fault, added ...*node) (measured, halves bool) {
	conditions := resolvedOf(s.filters)
	before, knowsBefore := e.estimate(s, conditions)
	after, knowsAfter := e.estimate(s, slices.Concat(conditions, added))
	if measured = knowsBefore && knowsAfter; !measured || before == 0 || after > before/2 {
		return measured, false
	}
	found.saving = 1 - after/before
	found.evidence += fmt.Sprintf(" It reads %s, and the rewrite %s.", counted(before, "row"), number(after))
	return true, true
}

// sample selects items from the whole of a small table, and from evenly spaced runs
// of a large one. A run is made of whole blocks of that many rows.
func (t *table) sample(block uint64, items []*node, conditions ...*node) *node {
	total := t.rows()
	if total <= sampleRows {
		return t.selecting(items...).With("WHERE", sqlparse.And(conditions...))
	}
	length := min(max(sampleRows/sampleWindows/block, 1)*block, sampleRows)
	windows := map[string]*node{}
	var passed, next uint64
	for _, p := range t.parts {
		for ; next < passed+p.rows; next += total / (sampleRows / length) {
			start := (next - passed) / length * length
			run := sqlparse.Build(fmt.Sprintf("_part = %%s AND _part_offset >= %d AND _part_offset < %d", start, start+length), sqlparse.Text(p.name))
			windows[run.SQL()] = t.selecting(items...).With("WHERE", sqlparse.And(append([]*node{run}, conditions...)...))
		}
		passed += p.rows
	}
	return sqlparse.UnionAll(mapped(slices.Sorted(maps.Keys(windows)), func(key string) *node { return windows[key] })...)
}

// rowsWhere selects items from the rows that the conditions keep, or from a sample if the indexes leave too many.
func (e *exam) rowsWhere(s *scope, items, conditions []*node) *node {
	conditions = mapped(filtered(conditions, isSafeToRun), plain)
	if rows, ok := e.estimate(s, conditions); ok && rows <= sampleRows {
		return s.table.selecting(items...).With("WHERE", sqlparse.And(conditions...))
	}
	return s.table.sample(s.table.granularity, items, conditions...)
}

// selectivity is the share of the rows within the filters that the condition keeps.
func (e *exam) selectivity(s *scope, condition *node, within []*node) (share float64, ok bool) {
	if !isSafeToRun(condition) || !s.table.isMeasurable() {
		return 0, false
	}
	answer := e.measure(s.table, s.query.params, e.rowsWhere(s, []*node{plain(condition).As("_kept")}, within), "countIf(_kept) / count()")
	if answer == nil {
		return 0, false
	}
	return answer[0], true
}

// wideBytes is the average size from which a column counts as a blob.
const wideBytes = 64

// width is a column's average bytes, or 0 without data.
func (e *exam) width(t *table, c *column) float64 {
	rows := t.selecting(sqlparse.Func("byteSize", c.node()).As("_size")).With("LIMIT", sqlparse.Number(10000))
	if answer := e.measure(t, nil, rows, "avg(_size)"); answer != nil {
		return answer[0]
	}
	return 0
}

// isWide goes by the data, or else by the column's type, its name and what is done with it.
func (e *exam) isWide(t *table, c *column) bool {
	if c == nil || c.hasFewValues() || !c.isText() && !c.is("Map", "JSON", "Array") {
		return false
	}
	if bytes := e.width(t, c); bytes > 0 {
		return bytes >= wideBytes
	}
	return c.is("Map", "JSON") || c.isText() && (e.isParsed(t, c) || c.endsWith(
		"properties", "props", "payload", "body", "json", "data", "metadata", "document", "doc", "attributes", "attrs", "blob", "raw", "content", "traits"))
}

// isParsed reports whether the schema or the workload takes keys out of a column of that name.
func (e *exam) isParsed(t *table, c *column) bool {
	parses := func(n *node) bool {
		return n.IsExtraction() && n.Arg(0).Find(func(part *node) bool { return part.Of(sqlparse.Name, sqlparse.Column) && part.Name == c.name }) != nil
	}
	return slices.ContainsFunc(t.columns, func(other *column) bool { return other.definition.Find(parses) != nil }) ||
		slices.ContainsFunc(e.queries, func(q *query) bool {
			return slices.ContainsFunc(q.scopes, func(s *scope) bool { return s.table == t }) &&
				slices.ContainsFunc(q.scopes, func(s *scope) bool { return s.Find(parses) != nil })
		})
}

// firstKeys selects items from the rows of a table's first sort keys, with the key as _key.
func (t *table) firstKeys(items ...*node) *node {
	rows := t.selecting(append(items, sqlparse.Func("sipHash64", sqlparse.Func("tuple", t.sortKey...)).As("_key"))...)
	if t.rows() > sampleRows {
		rows = rows.With("ORDER BY", t.sortKey...).With("LIMIT", sqlparse.Number(sampleRows))
	}
	return rows
}
