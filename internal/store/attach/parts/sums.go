package parts

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// Count scans a window for its rows by hour, for a table whose parts cannot say.
func Count(ctx context.Context, db clickhouse.DB, t *schema.Table, window calendar.Window) (*mvcc.Totals, error) {
	found, err := sumByHour(ctx, db, t, hourlySums{tag: "attach/count", where: t.Time.Within(window), limits: t.ShardSettings(true)})
	if len(found) == 0 {
		return noRows, err
	}
	return mvcc.NewTotals(found[partID("", "")][0]), nil
}

// hourlySums asks for sums by hour.
type hourlySums struct {
	tag string
	// byPart reads the table's Storage, and keeps each part's sums apart.
	byPart bool
	where  sqlast.Expr
	sums   []Sum
	limits clickhouse.Settings
}

// intDiv rounds towards zero, so the time is first lifted above it.
const liftHours, hourSeconds = 1 << 20, 3600

func (asked hourlySums) statement(t *schema.Table) clickhouse.Statement {
	const host, part, hour, totals sqlast.Name = "_summed_host", "_summed_part", "_summed_hour", "_summed_totals"
	storage, partName := schema.Storage{Database: t.Spec.Database, Table: t.Spec.Table}, sqlast.Expr(sqlast.TypeName(""))
	groupBy := []sqlast.Expr{hour}
	if asked.byPart {
		storage, partName, groupBy = t.Storage, schema.PartColumn, append(groupBy, part)
	}
	lifted := sqlast.Op(t.Row(query.Time), sqlast.Plus, sqlast.Int(liftHours*hourSeconds*1000))
	folds := []sqlast.Expr{sqlast.Fold("count")}
	for _, of := range asked.sums {
		folds = append(folds, sqlast.Fold("sum", of.value))
	}
	rows := sqlast.UnionAll{sqlast.Select{
		Columns: []sqlast.Expr{
			sqlast.As(storage.HostSQL(), host), sqlast.As(partName, part),
			sqlast.As(sqlast.Call("intDiv", lifted, sqlast.Int(hourSeconds*1000)), hour), sqlast.As(sqlast.Call("array", folds...), totals),
		},
		From:     storage.Name(),
		Where:    sqlast.And(asked.where, t.Time.IsSet(), t.RowFilter.Early),
		GroupBy:  groupBy,
		Settings: schema.Settings(),
	}}
	if storage.Cluster != "" {
		// This tells a host that has no such rows from one that was not reached.
		rows = append(rows, sqlast.Select{Columns: []sqlast.Expr{storage.HostSQL(), sqlast.TypeName(""), sqlast.Int(0), sqlast.Call("array")}})
	}
	statement := sqlast.Render(rows)
	statement.Tag, statement.Settings = asked.tag, asked.limits
	return storage.OnEachHost(statement)
}

// sumByHour gives, by partID, the cells of the rows' count and then those of each sum.
// Each host of a cluster that answered also has an entry for the part with no name.
func sumByHour(ctx context.Context, db clickhouse.DB, t *schema.Table, asked hourlySums) (map[string][][]mvcc.Cell, error) {
	found := map[string][][]mvcc.Cell{}
	_, err := db.Query(ctx, asked.statement(t), func(row clickhouse.Row) error {
		var host, name string
		var liftedHour int64
		var totals []uint64
		if err := row.Scan(&host, &name, &liftedHour, &totals); err != nil {
			return err
		}
		id := partID(host, name)
		if found[id] == nil {
			found[id] = make([][]mvcc.Cell, len(totals))
		}
		for i, total := range totals {
			found[id][i] = append(found[id][i], mvcc.Cell{Hour: (liftedHour - liftHours) * hourSeconds, Count: totals[0], HashSum: total})
		}
		return nil
	})
	if err != nil {
		return nil, t.ExplainScan(fmt.Errorf("fingerprint %s: %w", t, err))
	}
	return found, nil
}
