package usage

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Expiring counts the records that a retention with this cut-off would remove, and
// all that the project holds. Each series of a gauge keeps one of its old samples.
func (s *Store) Expiring(ctx context.Context, projectID uint64, cutoff time.Time) (expiring, held uint64, err error) {
	old := table.Within(calendar.Window{From: calendar.Always.From, To: cutoff})
	counts := sqlast.Select{
		Columns: []sqlast.Expr{
			sqlast.Fold("count"),
			sqlast.Fold("count").Where(old),
			sqlast.Fold("uniqExact", seriesKey...).Where(sqlast.And(old, isGaugeColumn)),
		},
		From: table.Name, Where: owned(projectID, ""),
	}
	var older, series uint64
	err = s.query(ctx, "expiring", counts, func(row clickhouse.Row) error { return row.Scan(&held, &older, &series) })
	return older - series, held, err
}
