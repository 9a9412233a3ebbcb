package tune

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

const (
	sampleRows = 300_000
	// A dictionary pays up to this many values, if each comes a few times.
	maxDictionaryValues = 10_000
	minRepeats          = 10
	// offsetBytes is what the engine reads with each string that is not in a dictionary.
	offsetBytes = 8
)

func ofProjects(ids []uint64) sqlast.Expr {
	return sqlast.Op(sqlast.Name("project_id"), sqlast.In, sqlast.Bind(clickhouse.Uints(ids)))
}

// sample picks about sampleRows of the projects' rows, or of anyone's if none
// is named. It takes whole hours, as a rollup would, spread back from the newest.
func (t *Tuner) sample(ctx context.Context, on *table, projects []uint64) (sqlast.Expr, error) {
	var owned sqlast.Expr
	if on.shared() && len(projects) > 0 {
		owned = ofProjects(projects)
	}
	column := sqlast.Name("hour")
	if on.rollups != nil {
		column = on.rollups.Hour
	}
	hour := sqlast.Call("toInt64", column)

	var hours []int64
	var rows uint64
	_, err := t.query(ctx, sqlast.Render(sqlast.Select{
		Columns: []sqlast.Expr{hour, sqlast.Fold("count")}, From: on.name, Where: owned,
		GroupBy: []sqlast.Expr{column}, OrderBy: []sqlast.Ordering{{By: column, Descending: true}},
	}), "sample", func(row clickhouse.Row) error {
		var start int64
		var count uint64
		err := row.Scan(&start, &count)
		hours, rows = append(hours, start), rows+count
		return err
	})
	if err != nil || rows <= sampleRows {
		return owned, err
	}
	picked := make([]int64, max(uint64(len(hours))*sampleRows/rows, 1))
	for i := range picked {
		picked[i] = hours[i*len(hours)/len(picked)]
	}
	return sqlast.And(owned, sqlast.Op(hour, sqlast.In, sqlast.Bind(clickhouse.Ints(picked)))), nil
}

// profile is what a sample says of a key of a wide column.
type profile struct {
	rows, set, values uint64
	// The averages over all the rows, in bytes.
	wide, value, stored float64
}

func (t *Tuner) profile(ctx context.Context, on *table, field string, where sqlast.Expr) (p profile, err error) {
	value := on.columns.Value(field)
	orElse := func(number sqlast.Expr, otherwise sqlast.Int) sqlast.Expr {
		return sqlast.Call("ifNotFinite", number, otherwise)
	}
	compression := sqlast.Aggregate{Function: "estimateCompressionRatio", Parameters: []sqlast.Expr{sqlast.Text("ZSTD(1)")}, Arguments: []sqlast.Expr{value}}
	var ratio float64
	_, err = t.scan(ctx, sqlast.Render(sqlast.Select{From: on.name, Where: where, Columns: []sqlast.Expr{
		sqlast.Fold("count"), sqlast.Fold("count").Where(sqlast.Call("notEmpty", value)), sqlast.Fold("uniq", value),
		orElse(sqlast.Fold("avg", sqlast.Call("byteSize", on.columns.Wide)), 0), orElse(sqlast.Fold("avg", sqlast.Call("length", value)), 0),
		orElse(compression, 1),
	}}), "sample", &p.rows, &p.set, &p.values, &p.wide, &p.value, &ratio)
	if err != nil {
		return profile{}, fmt.Errorf("sample %s: %w", on.name, err)
	}
	p.stored = (p.value + 1) / max(ratio, 1)
	return p, nil
}

func (p profile) fewValues() bool {
	return p.values <= maxDictionaryValues && p.rows >= minRepeats*p.values
}

// narrow is the bytes that a row would take to read from a column of its own.
func (p profile) narrow() float64 {
	switch {
	case !p.fewValues():
		return p.value + offsetBytes
	case p.values < 1<<8:
		return 1
	default:
		return 2
	}
}

// bytesToRead is what the engine reads to get a value out of the rows.
func (t *Tuner) bytesToRead(ctx context.Context, on *table, value, where sqlast.Expr) (uint64, error) {
	statement := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Fold("sum", sqlast.Call("cityHash64", value))}, From: on.name, Where: where})
	stats, err := t.scan(ctx, statement, "probe", new(uint64))
	return stats.BytesRead, err
}
