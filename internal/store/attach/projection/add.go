package projection

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/fields"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// maxRolledColumns bounds the numbers whose aggregates a new rollup stores.
const maxRolledColumns = 12

// Propose measures a rollup on a column, and gives the statements that would add it.
func Propose(ctx context.Context, db clickhouse.DB, t *schema.Table, column string) (measured rollup.Measurement, ddl []clickhouse.Statement, err error) {
	keys, err := Keys(t, column)
	if err != nil {
		return measured, nil, err
	}
	// Keys are counted part by part, as each part stores its own.
	measured, err = rollup.ReadMeasurement(ctx, db, column, sqlast.Select{From: t.Name(), Columns: []sqlast.Expr{
		sqlast.Fold("uniqExact", schema.PartColumn),
		sqlast.Fold("count"),
		// A tuple lets a null count as a value.
		sqlast.Fold("uniq", sqlast.Call("tuple", sqlast.Name(column))),
		sqlast.Fold("uniq", sqlast.Call("tuple", append([]sqlast.Expr{schema.PartColumn}, keys...)...)),
	}})
	if err != nil {
		return measured, nil, t.Explain(err)
	}
	name := sqlast.Name("griddle_rollup_" + column)
	for _, change := range []sqlast.Alter{
		sqlast.AddProjection("", name, sqlast.Select{Columns: slices.Concat(keys, aggregatesOf(t, column)), GroupBy: keys}),
		sqlast.MaterializeProjection("", name),
	} {
		statement := change.On(t.Name()).Render()
		statement.Tag, statement.Settings = "rollup.alter", clickhouse.Settings{"mutations_sync": "0"}
		ddl = append(ddl, statement)
	}
	return measured, ddl, nil
}

// Keys gives those of a rollup on a column, or says why there can be none.
func Keys(t *schema.Table, name string) ([]sqlast.Expr, error) {
	found, err := t.FieldSet().Find(name)
	switch {
	case t.Merging || t.Opaque != "" || t.IsDistributed() || t.FieldOf(query.Time).Column.Alias:
		return nil, schema.Refuse("%s is a %s, and only a plain MergeTree with a stored time can have rollups", t, t.Engine)
	case !t.Time.HasHours():
		return nil, schema.Refuse("the time column of %s is a %s, which has no hours to roll up by", t, t.FieldOf(query.Time).Column.Type)
	case err == nil:
		err = rollup.CheckKey(name, found.Field, false)
	}
	if err == nil && (!t.IsColumn(name) || t.Fields[name].Column.Alias) {
		err = errors.New("a rollup needs a stored column; add a MATERIALIZED one for " + name)
	}
	if err != nil {
		return nil, query.Invalidf("field", "%v", err)
	}
	keys := []sqlast.Expr{sqlast.Call("toStartOfHour", t.Time.Name, sqlast.TypeName("UTC")), sqlast.Name(name)}
	// Every query of a tenant is filtered by these.
	for _, filtered := range append([]string{t.Spec.Tenant}, t.RowFilter.Columns...) {
		key := sqlast.Expr(sqlast.Name(filtered))
		if t.IsColumn(filtered) && !t.Fields[filtered].Column.Alias && filtered != t.Spec.Time && !slices.Contains(keys, key) {
			keys = slices.Insert(keys, 0, key)
		}
	}
	return keys, nil
}

func aggregatesOf(t *schema.Table, key string) []sqlast.Expr {
	aggregates, columns := []sqlast.Expr{sqlast.Fold("count")}, 0
	for _, name := range t.Listed {
		f := t.Fields[name]
		isNumber := (f.Type == fields.Integer || f.Type == fields.Float) && !f.Field.Field.Multi
		if !isNumber || !t.IsColumn(name) || f.Column.Alias || name == key || name == t.Spec.Tenant || columns == maxRolledColumns {
			continue
		}
		functions := []string{"sum", "min", "max"}
		if strings.Contains(f.Column.Type, "Nullable(") {
			functions = append(functions, "count")
		}
		for _, function := range functions {
			aggregates = append(aggregates, stored{function, name}.fold())
		}
		columns++
	}
	return aggregates
}
