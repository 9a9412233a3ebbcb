package rollup

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// MinGain is how many rows must fold into one for a rollup to be worth its disk and its share of each insert.
const MinGain = 5

// Measurement is what a rollup on a field would come to. It leaves out each
// scope that never sets the field, whose rows would flatter any rollup.
type Measurement struct {
	Field  string  `json:"field"`
	Parts  uint64  `json:"parts"`
	Rows   uint64  `json:"rows"`
	Values uint64  `json:"values" doc:"The field's different values, estimated."`
	Keys   uint64  `json:"keys" doc:"The rows that the rollup would have, estimated."`
	Gain   float64 `json:"gain" doc:"Rows over keys."`
}

func (m Measurement) String() string {
	if m.Rows == 0 {
		return "no row has this field"
	}
	return fmt.Sprintf("%d rows in %d parts, with about %d values, would roll up to about %d rows: a gain of %.1fx",
		m.Rows, m.Parts, m.Values, m.Keys, m.Gain)
}

// Check refuses a rollup that gains less than MinGain. name is the field as the user gave it.
func (m Measurement) Check(name string) error {
	if m.Gain >= MinGain {
		return nil
	}
	return query.Invalidf("field", "%q is not worth a rollup: %v, and one pays from %dx; force adds it all the same", name, m, MinGain)
}

// Measure is of the rows that where keeps, or of all if it is nil. It counts keys
// part by part, as each part stores its own.
func (m *Manager) Measure(ctx context.Context, table *Table, name string, where sqlast.Expr) (Measurement, error) {
	field, err := table.rollable(name)
	if err != nil {
		return Measurement{}, query.Invalidf("field", "%v", err)
	}
	const part, rows, keys, values = sqlast.Name("_part"), sqlast.Name("_rows"), sqlast.Name("_keys"), sqlast.Name("_values")
	// A tuple lets a null count as a value.
	value := sqlast.Call("tuple", table.Row(field))
	var isSet query.Filter = query.Exists{Field: field}
	if field.Kind == query.String {
		isSet = query.All{isSet, query.Not{Filter: query.Is(field, "")}}
	}
	scopes := sqlast.Select{
		Columns: []sqlast.Expr{
			part,
			sqlast.As(sqlast.Fold("count"), rows),
			sqlast.As(sqlast.Fold("uniq", table.Hour, value), keys),
			sqlast.As(sqlast.Fold("uniqState", value), values),
		},
		From:    table.Name,
		Where:   where,
		GroupBy: append(table.scopeKeys(), part),
		Having:  sqlast.Fold("max", isSet.Condition(table.Row)),
	}
	measured, err := ReadMeasurement(ctx, m.db, field.Name, sqlast.Select{From: scopes, Columns: []sqlast.Expr{
		sqlast.Fold("uniqExact", part), sqlast.Fold("sum", rows), sqlast.Fold("uniqMerge", values), sqlast.Fold("sum", keys),
	}})
	if err != nil {
		return Measurement{}, fmt.Errorf("measure a rollup: %w", err)
	}
	return measured, nil
}

// ReadMeasurement runs a query whose one row is the parts, rows, values and keys.
func ReadMeasurement(ctx context.Context, db clickhouse.DB, field string, counts sqlast.Select) (Measurement, error) {
	statement, measured := sqlast.Render(counts), Measurement{Field: field}
	statement.Tag = "rollup.add/measure"
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		return row.Scan(&measured.Parts, &measured.Rows, &measured.Values, &measured.Keys)
	})
	measured.Gain = float64(measured.Rows) / float64(max(measured.Keys, 1))
	return measured, err
}
