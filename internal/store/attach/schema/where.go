package schema

import (
	"context"
	"errors"
	"slices"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/model/query"
)

// RowFilter keeps the rows of a table that belong to the source.
type RowFilter struct {
	// Early may be applied to any stored row, as it is the same for all versions of one. It is nil if nothing is.
	Early sqlast.Expr
	// late holds only of the rows that stand.
	late    sqlast.Expr
	Columns []string
}

// readRowFilter refuses the whole table if the filter no longer works, since every row would be let through.
func (t *Table) readRowFilter(ctx context.Context, db clickhouse.DB) error {
	if t.Spec.Where == "" {
		return nil
	}
	err := t.compileRowFilter(ctx, db)
	if reason, refused := errors.AsType[notOfTheRow](err); refused {
		return query.Invalidf("where", "the row filter of %s cannot be used: %s", t, reason)
	}
	return err
}

func (t *Table) compileRowFilter(ctx context.Context, db clickhouse.DB) error {
	node, err := parseExpression(ctx, db, t.Spec.Where)
	if err != nil {
		return err
	}
	conjuncts := []*sqlparse.Node{node}
	if node.Is("and") {
		conjuncts = node.Args
	}
	filter := &t.RowFilter
	for _, conjunct := range conjuncts {
		compiled, err := compile(conjunct, t.columns)
		if err != nil {
			return err
		}
		filter.Columns = append(filter.Columns, compiled.columns...)
		if !t.Merging || !slices.ContainsFunc(compiled.columns, func(name string) bool { return !t.sortsBy(name) }) {
			filter.Early = sqlast.And(filter.Early, compiled.value)
		} else {
			filter.late = sqlast.And(filter.late, compiled.value)
		}
	}
	declared, err := t.typeOf(ctx, db, sqlast.And(filter.Early, filter.late))
	if err != nil {
		return err
	}
	if name, _, _ := Bare(declared); name != "UInt8" && name != "Bool" {
		return notOfTheRowf("it gives a %s, and not true or false", declared)
	}
	return nil
}
