package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// markVolatile finds the columns whose values can change while no part does.
func (t *Table) markVolatile(ctx context.Context, db clickhouse.DB, columns []Column) (err error) {
	stored := columns
	if t.Storage.Cluster != "" {
		if stored, err = listColumns(ctx, db, t.Storage); err != nil {
			return t.Explain(err)
		}
	}
	volatile, err := volatileAliases(ctx, db, stored)
	if err != nil {
		return fmt.Errorf("read the aliases of %s: %w", t, err)
	}
	// Parts are read in the local table's terms, so a Distributed table's column must mean what it does there.
	isStored := func(c Column) bool {
		return slices.ContainsFunc(stored, func(local Column) bool {
			return local.Name == c.Name && (!c.Alias || local.Alias && local.expression == c.expression)
		})
	}
	for i, c := range columns {
		columns[i].Volatile = volatile[c.Name] || !isStored(c)
	}
	// An alias that only the Distributed table has is spelled out.
	steady := byName(slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Volatile }))
	for i, c := range columns {
		if !c.Alias || isStored(c) {
			continue
		}
		if compiled, ok, err := compileAlias(ctx, db, c.expression, steady); err != nil {
			return fmt.Errorf("read the aliases of %s: %w", t, err)
		} else if ok {
			columns[i].Volatile, columns[i].derived = false, sqlast.Cast(compiled.value, c.Type)
		}
	}
	return nil
}

// volatileAliases names the aliases that read more than their row, such as a dictionary or the clock.
func volatileAliases(ctx context.Context, db clickhouse.DB, columns []Column) (map[string]bool, error) {
	known, volatile, reads := byName(columns), map[string]bool{}, map[string][]string{}
	for i, c := range columns {
		// Each host lists the same ones.
		if !c.Alias || slices.Contains(columns[:i], c) {
			continue
		}
		compiled, ok, err := compileAlias(ctx, db, c.expression, known)
		if err != nil {
			return nil, err
		}
		volatile[c.Name], reads[c.Name] = volatile[c.Name] || !ok, append(reads[c.Name], compiled.columns...)
	}
	// An alias can read another, to any depth.
	for range reads {
		for name, read := range reads {
			volatile[name] = volatile[name] || slices.ContainsFunc(read, func(column string) bool { return volatile[column] })
		}
	}
	return volatile, nil
}

// compileAlias reports whether an alias depends on those columns alone.
func compileAlias(ctx context.Context, db clickhouse.DB, text string, columns map[string]Column) (compiled expression, ok bool, err error) {
	node, err := parseExpression(ctx, db, text)
	if err == nil {
		compiled, err = compile(node, columns)
	}
	if _, refused := errors.AsType[notOfTheRow](err); refused {
		return compiled, false, nil
	}
	return compiled, err == nil, err
}

// markDenied finds the aliases that need a grant which is lacking. The engine checks one on a dictionary only when it has a row to look up.
func (t *Table) markDenied(ctx context.Context, db clickhouse.DB, columns []Column) {
	for i, c := range columns {
		if !c.Alias || !c.Volatile {
			continue
		}
		probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Call("toString", sqlast.Name(c.Name))}, From: t.Name(), Limit: sqlast.Int(1)})
		probe.Tag = describeTag
		// Any other failure is left for the query that names the column.
		if failure, ok := errors.AsType[*clickhouse.Error](db.Exec(ctx, probe)); ok && failure.Code == clickhouse.AccessDenied {
			columns[i].problem = fmt.Sprintf("column %q of %s cannot be read, as %s", c.Name, t, lackedGrant(failure))
		}
	}
}
