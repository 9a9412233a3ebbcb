package attach

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/fields"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/rollup"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// maxRolledColumns bounds the numbers whose aggregates a new rollup stores.
const maxRolledColumns = 12

// Proposal is a rollup that a table could have.
type Proposal struct {
	rollup.Measurement
	DDL     []string `json:"ddl,omitempty" doc:"For an attached table: the statements that add the rollup."`
	Applied bool     `json:"applied,omitempty" doc:"Whether they have been run."`
}

// RollupRequest asks for a rollup on a column of an attached table.
type RollupRequest struct {
	Source, Field string
	// Apply alters the table, unless the rollup gains too little and Force is not set.
	Apply, Force bool
}

// AddRollup measures a rollup and words its DDL. The table is someone else's, so it is altered only on request.
func (s *Store) AddRollup(ctx context.Context, p project.Project, request RollupRequest) (Proposal, error) {
	src, err := s.open(ctx, p, request.Source)
	if err != nil {
		return Proposal{}, err
	}
	t := src.table
	keys, err := t.rollupKeys(src, request.Field)
	if err != nil {
		return Proposal{}, err
	}
	var proposal Proposal
	if proposal.Measurement, err = t.measure(ctx, s.db, keys); err != nil {
		return Proposal{}, err
	}
	proposal.Field = request.Field
	name := sqlast.Name("griddle_rollup_" + request.Field)
	var statements []clickhouse.Statement
	for _, change := range []sqlast.Alter{
		sqlast.AddProjection("", name, sqlast.Select{Columns: slices.Concat(keys, t.rolledAggregates(request.Field)), GroupBy: keys}),
		sqlast.MaterializeProjection("", name),
	} {
		statement := change.On(t.name()).Render()
		statement.Tag, statement.Settings = "rollup.alter", clickhouse.Settings{"mutations_sync": "0"}
		statements, proposal.DDL = append(statements, statement), append(proposal.DDL, statement.SQL)
	}
	if !request.Apply {
		return proposal, nil
	}

	if proposal.Gain < rollup.MinGain && !request.Force {
		return Proposal{}, query.Invalidf("field", "%q is not worth a rollup: %v, and one pays from %dx; force adds it all the same",
			request.Field, proposal.Measurement, rollup.MinGain)
	}
	for _, statement := range statements {
		if err := s.db.Exec(context.WithoutCancel(ctx), statement); clickhouse.HasCode(err, clickhouse.AccessDenied) {
			return Proposal{}, query.Invalidf("apply", "Griddle's ClickHouse user lacks a grant: GRANT ALTER ADD PROJECTION, ALTER MATERIALIZE PROJECTION ON %s; "+
				"or leave apply out, and run the statements yourself", t)
		} else if err != nil {
			return Proposal{}, fmt.Errorf("alter %s: %w", t, err)
		}
	}
	proposal.Applied = true
	return proposal, nil
}

// rollupKeys ends with the column.
func (t *table) rollupKeys(src *Source, name string) ([]sqlast.Expr, error) {
	found, err := t.entry(src).Fields.Find(name)
	switch {
	case t.merging || t.opaque != "":
		return nil, refuse("%s is a %s, and only a plain MergeTree with a stored time can have rollups", t, t.engine)
	case isDate(t.clock.typeName) || t.clock.nullable:
		return nil, refuse("the time column of %s is a %s, which has no hours to roll up by", t, t.fieldOf(query.Time).column.declared)
	case err != nil:
	case found.Field == query.Time:
		err = fmt.Errorf("every rollup already has %q", name)
	case found.Field.Multi:
		err = fmt.Errorf("%q can have several values in a row, so its groups do not add up", name)
	case !t.isColumn(name) || t.fields[name].column.alias:
		err = errors.New("a rollup needs a stored column; add a MATERIALIZED one for " + name)
	}
	if err != nil {
		return nil, query.Invalidf("field", "%v", err)
	}
	keys := []sqlast.Expr{sqlast.Call("toStartOfHour", t.clock.column, sqlast.TypeName("UTC")), sqlast.Name(name)}
	if tenant := t.attachment.Tenant; tenant != "" && tenant != name && !t.fields[tenant].column.alias {
		keys = slices.Insert(keys, 0, sqlast.Expr(sqlast.Name(tenant)))
	}
	return keys, nil
}

func (t *table) rolledAggregates(key string) []sqlast.Expr {
	aggregates, columns := []sqlast.Expr{sqlast.Fold("count")}, 0
	for _, name := range t.listed {
		f := t.fields[name]
		isNumber := (f.Type == fields.Integer || f.Type == fields.Float) && !f.Field.Field.Multi
		if !isNumber || !t.isColumn(name) || f.column.alias || name == key || name == t.attachment.Tenant || columns == maxRolledColumns {
			continue
		}
		functions := []string{"sum", "min", "max"}
		if strings.Contains(f.column.declared, "Nullable(") {
			functions = append(functions, "count")
		}
		for _, function := range functions {
			aggregates = append(aggregates, stored{function, name}.fold())
		}
		columns++
	}
	return aggregates
}

// measure counts keys part by part, as each part stores its own.
func (t *table) measure(ctx context.Context, db clickhouse.DB, keys []sqlast.Expr) (measured rollup.Measurement, err error) {
	const part = sqlast.Name("_part")
	statement := sqlast.Render(sqlast.Select{From: t.name(), Columns: []sqlast.Expr{
		sqlast.Fold("uniqExact", part),
		sqlast.Fold("count"),
		// A tuple lets a null count as a value.
		sqlast.Fold("uniq", sqlast.Call("tuple", keys[len(keys)-1])),
		sqlast.Fold("uniq", sqlast.Call("tuple", append([]sqlast.Expr{part}, keys...)...)),
	}})
	statement.Tag = "rollup.add/measure"
	_, err = db.Query(ctx, statement, func(row clickhouse.Row) error {
		return row.Scan(&measured.Parts, &measured.Rows, &measured.Values, &measured.Keys)
	})
	if err != nil {
		return measured, t.worded(err)
	}
	measured.Gain = float64(measured.Rows) / float64(max(measured.Keys, 1))
	return measured, nil
}
