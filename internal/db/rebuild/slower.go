package rebuild

import (
	"context"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// SlowerQuery is a kind of logged query that the new keys serve worse.
type SlowerQuery struct {
	// Query has its values left out.
	Query string `json:"query"`
	Runs  uint64 `json:"runs"`
	// RowsRead is the mean of a run.
	RowsRead uint64 `json:"rows_read"`
	Reason   string `json:"reason"`
}

func (q *SlowerQuery) fields() []any { return []any{&q.Query, &q.Runs, &q.RowsRead} }

const loggedOnTable = `arrayExists(name -> replaceAll(name, '\x60', '') = concat(currentDatabase(), '.', {table:String}), tables)`

func hasNoQueryLog(err error) bool {
	return clickhouse.HasCode(err, clickhouse.UnknownTable) || clickhouse.HasCode(err, clickhouse.AccessDenied)
}

// queryLogSQL finds last week's commonest queries on the table that skipped some of it.
const queryLogSQL = `
SELECT normalizeQuery(any(query)), count() AS runs, toUInt64(avg(read_rows))
FROM system.query_log
WHERE event_date >= today() - 7 AND type = 'QueryFinish' AND query_kind = 'Select' AND NOT startsWith(log_comment, 'rebuild/')
    AND ` + loggedOnTable + `
    AND (ProfileEvents['SelectedParts'] < ProfileEvents['SelectedPartsTotal'] OR ProfileEvents['SelectedMarks'] < ProfileEvents['SelectedMarksTotal'])
GROUP BY normalized_query_hash
ORDER BY runs DESC, 1
LIMIT 1000`

func (p *Plan) readQueryLog(ctx context.Context, s session) error {
	logged, err := collect(ctx, s, statement("log", queryLogSQL, ofTable(p.Table)), (*SlowerQuery).fields)
	if hasNoQueryLog(err) {
		return nil
	}
	p.Log = "system.query_log"
	for _, q := range logged {
		p.noteIfSlower(q, p.source.filtered(q.Query))
	}
	return err
}

const requestLogSQL = `
SELECT concat(tag, ': ', any(description)), count() AS runs, toUInt64(avg(rows_read))
FROM requests
WHERE kind = 'read' AND startsWith(tag, {prefix:String}) AND rows_read > 0
GROUP BY tag, shape
ORDER BY runs DESC, 1
LIMIT 1000`

// readRequestLog stands in for the query log. It has no SQL, so the table's owner says what its reads filter on.
func (p *Plan) readRequestLog(ctx context.Context, s session, use Use) error {
	params := clickhouse.Params{"prefix": clickhouse.String(use.TagPrefix)}
	logged, err := collect(ctx, s, statement("log", requestLogSQL, params), (*SlowerQuery).fields)
	p.Log = "Griddle's request log"
	for _, q := range logged {
		p.noteIfSlower(q, use.FiltersOn)
	}
	return err
}

var clauseKeywords = strings.Fields("PREWHERE WHERE SELECT GROUP ORDER HAVING LIMIT SETTINGS UNION FORMAT WINDOW QUALIFY")

// filtered lists the table's columns that a query names in a WHERE or PREWHERE.
func (t *table) filtered(query string) (columns []string) {
	inFilter := []bool{false} // One for each open parenthesis.
	for _, token := range sqlparse.Words(query) {
		name, keyword, top := sqlparse.Unquote(token.Text), strings.ToUpper(token.Text), len(inFilter)-1
		if !t.has(name) {
			name = name[strings.LastIndex(name, ".")+1:]
		}
		switch {
		case token.Text == "(":
			inFilter = append(inFilter, inFilter[top])
		case token.Text == ")" && top > 0:
			inFilter = inFilter[:top]
		case inFilter[top] && token.IsIdentifier() && t.has(name):
			columns = append(columns, name)
		case slices.Contains(clauseKeywords, keyword):
			inFilter[top] = strings.HasSuffix(keyword, "WHERE")
		}
	}
	return columns
}

// prunedBy lists the filtered columns that lead the sort key.
func (t *table) prunedBy(filtered []string) (columns []string) {
	for _, term := range sqlparse.KeyTerms(t.orderBy) {
		if !subset(t.columnsIn(term), filtered) {
			break
		}
		columns = append(columns, t.columnsIn(term)...)
	}
	return columns
}

// noteIfSlower lists a query as slower if a column that it prunes on serves it less well under the new keys.
func (p *Plan) noteIfSlower(q SlowerQuery, filtered []string) {
	sorted, partitioned := p.target.prunedBy(filtered), p.target.columnsIn(p.target.partitionBy)
	lost := slices.DeleteFunc(p.source.prunedBy(filtered), func(name string) bool { return slices.Contains(sorted, name) })
	byPartition := slices.DeleteFunc(p.source.columnsIn(p.source.partitionBy), func(name string) bool {
		return !slices.Contains(filtered, name) || slices.Contains(sorted, name)
	})
	switch {
	case len(lost) > 0:
		q.Reason = "its filter on " + strings.Join(lost, ", ") + " no longer leads the sort key"
	case len(byPartition) == 0:
		return
	case !slices.ContainsFunc(byPartition, func(name string) bool { return slices.Contains(partitioned, name) }):
		q.Reason = "its filter on " + strings.Join(byPartition, ", ") + " no longer skips partitions"
	case p.To.Partitions < p.From.Partitions:
		q.Reason = "its filter on " + strings.Join(byPartition, ", ") + " finds larger partitions"
	default:
		return
	}
	p.Slower = append(p.Slower, q)
}
