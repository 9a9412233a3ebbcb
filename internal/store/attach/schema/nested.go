package schema

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// The arrays of a Nested column run side by side: meta.key[i] goes with meta.value[i]. So a
// test of one array picks elements, and the others are read only at those. A test is written
// for a whole row, and is put to an element by giving it a row that has that element alone.

const element = sqlast.Name("_element")

// markNests names the Nested column of each array that is part of one. To the engine, that is any stored array with a dot in its name.
func markNests(columns []Column) {
	for i, c := range columns {
		if nest, _, dotted := strings.Cut(c.Name, "."); dotted && !c.Alias && strings.HasPrefix(c.Type, "Array(") {
			columns[i].Nest = nest
		}
	}
}

// nestOf gives the one Nested column that a filter tests, and which of its arrays. It gives "" for none or several.
func (t *Table) nestOf(filter query.Filter) (nest string, arrays []string) {
	for _, of := range query.FieldsOf(filter) {
		switch column := t.FieldOf(of).Column; {
		case column.Nest == "" || slices.Contains(arrays, column.Name):
		case nest != "" && nest != column.Nest:
			return "", nil
		default:
			nest, arrays = column.Nest, append(arrays, column.Name)
		}
	}
	return nest, arrays
}

// testsOf picks the filters that test one Nested column.
func (t *Table) testsOf(nest string, filters query.All) query.All {
	if nest == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(filters), func(filter query.Filter) bool {
		tested, _ := t.nestOf(filter)
		return tested != nest
	})
}

// passing is one array of a Nested column, at the elements that pass the tests.
func (t *Table) passing(nest, array string, tests query.All) sqlast.Expr {
	if len(tests) == 0 {
		return sqlast.Name(array)
	}
	zipped := []sqlast.Expr{sqlast.Name(array)}
	passes := tests.Condition(func(of query.Field) sqlast.Expr {
		found := t.FieldOf(of)
		if found.Column.Nest != nest {
			return found.Value
		}
		name := sqlast.Expr(sqlast.Name(found.Column.Name))
		if !slices.Contains(zipped, name) {
			zipped = append(zipped, name)
		}
		return found.from(sqlast.Call("array", sqlast.Element(element, slices.Index(zipped, name)+1)))
	})
	kept := sqlast.Call("arrayFilter", sqlast.Lambda{Argument: element, Body: passes}, sqlast.Call("arrayZip", zipped...))
	return sqlast.Call("arrayMap", sqlast.Lambda{Argument: element, Body: sqlast.Element(element, 1)}, kept)
}

// narrowed is Row with only the elements that pass the filters.
func (t *Table) narrowed(filters query.All) query.Row {
	return func(of query.Field) sqlast.Expr {
		found := t.FieldOf(of)
		if tests := t.testsOf(found.Column.Nest, filters); len(tests) > 0 {
			return found.from(t.passing(found.Column.Nest, found.Column.Name, tests))
		}
		return found.Value
	}
}

// condition is a filter's, over the elements that pass within.
func (t *Table) condition(within query.All, filter query.Filter) sqlast.Expr {
	var conditions []sqlast.Expr
	switch filter := filter.(type) {
	case query.Not:
		return sqlast.Not(t.condition(within, filter.Filter))
	case query.Any:
		for _, part := range filter {
			conditions = append(conditions, t.condition(within, part))
		}
		return sqlast.Or(conditions...)
	case query.All:
		conjuncts, together := query.Conjuncts(filter), map[string]sqlast.Expr{}
		for _, conjunct := range conjuncts {
			nest, _ := t.nestOf(conjunct)
			if _, seen := together[nest]; !seen {
				together[nest] = t.ofOneElement(within, t.testsOf(nest, conjuncts))
				conditions = append(conditions, together[nest])
			}
			if together[nest] == nil {
				conditions = append(conditions, t.condition(within, conjunct))
			}
		}
		return sqlast.And(conditions...)
	default:
		return query.Condition(filter, t.narrowed(within))
	}
}

// ofOneElement is the condition that some element passes all the tests of one Nested column. It is
// nil where each stands alone: if they name one array, or all ask that something be absent.
func (t *Table) ofOneElement(within, tests query.All) sqlast.Expr {
	nest, arrays := t.nestOf(tests)
	asksForOne := slices.ContainsFunc(tests, func(test query.Filter) bool {
		_, negated := test.(query.Not)
		return !negated
	})
	if len(tests) < 2 || len(arrays) < 2 || !asksForOne {
		return nil
	}
	within = t.testsOf(nest, within)
	return sqlast.Or(
		sqlast.Call("notEmpty", t.passing(nest, arrays[0], slices.Concat(within, tests))),
		// A row without elements can still pass by its other columns.
		sqlast.And(sqlast.Call("empty", t.passing(nest, arrays[0], within)), tests.Condition(t.narrowed(within))))
}

// narrow is a pancake.Scan's Narrow, for a scan that has this filter.
func (t *Table) narrow(scanned query.Filter) func(query.All, query.Filter) (query.Row, sqlast.Expr) {
	return func(group query.All, filter query.Filter) (query.Row, sqlast.Expr) {
		within := slices.Concat(query.Conjuncts(scanned), group)
		return t.narrowed(slices.Concat(within, query.Conjuncts(filter))), t.condition(within, filter)
	}
}
