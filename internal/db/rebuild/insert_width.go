package rebuild

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// maxPartitionsPerInsert is the default of max_partitions_per_insert_block, above which an insert fails.
const maxPartitionsPerInsert = 100

// checkInsertWidth warns if the new partition key could make the application's inserts fail.
//
// Nothing records which rows came in one insert, so any rows are taken to, unless their times are far apart.
func (p *Plan) checkInsertWidth(ctx context.Context, s session) error {
	terms := sqlparse.KeyTerms(p.target.partitionBy)
	if p.source.determines(sqlparse.KeyTerms(p.source.partitionBy), terms) {
		return nil // No insert gets wider than it is.
	}
	width := p.To.Partitions
	if others := slices.DeleteFunc(slices.Clone(terms), p.source.followsClock); len(others) < len(terms) && width > maxPartitionsPerInsert {
		sql := "SELECT uniq(tuple(" + strings.Join(append(others, "0"), ", ") + ")) FROM " + sqlparse.QuoteName(p.Table)
		var atOneTime uint64
		if err := s.scan(ctx, statement("measure", sql, nil), &atOneTime); err != nil {
			return err
		}
		width = min(width, 2*atOneTime) // An insert can span the end of a day or a month.
	}
	if width > maxPartitionsPerInsert {
		p.tooWide = fmt.Sprintf(`with the partition key %s, one insert can touch %d partitions, and by default ClickHouse fails one that touches more than %d with "Too many partitions"`,
			p.To.PartitionBy, width, maxPartitionsPerInsert)
	}
	return nil
}

const tooWideAdvice = "choose a coarser key, or use --force if every writer sends narrower batches or raises max_partitions_per_insert_block"

var calendarFunction = regexp.MustCompile(`^(?:toYYYYMM(?:DD)?|toDate(?:32)?|toStartOf[A-Z]\w+|toMonday|toYear(?:Week)?|dateTrunc|date_trunc)$`)

// followsClock reports whether a term rounds a time by which the table is already kept, and so
// by which rows are likely to arrive. A row that is replaced or cancelled can be of any age.
func (t *table) followsClock(term string) bool {
	function, _ := sqlparse.SplitCall(term)
	isDay := slices.ContainsFunc(t.columns, func(c column) bool {
		return sqlparse.IsColumn(term, c.name) && (c.kind == "Date" || c.kind == "Date32")
	})
	return (isDay || calendarFunction.MatchString(function)) &&
		subset(t.columnsIn(term), slices.Concat(t.columnsIn(t.partitionBy), t.columnsIn(t.orderBy))) &&
		slices.Contains([]string{plain, summing, aggregating}, t.engine.family())
}
