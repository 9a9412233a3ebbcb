package doctor

import (
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// clauseExpressions are what the scope computes other than its outputs.
func (s *scope) clauseExpressions() []*node {
	expressions := slices.Concat(resolvedOf(s.filters), s.groupKeys(), s.conditions("HAVING"), s.conditions("QUALIFY"), s.terms("ORDER BY"), s.terms("BY"))
	if s.joined {
		expressions = append(expressions, s.Items("FROM")...)
	}
	return append(expressions, s.Items("WINDOW")...)
}

// needed are the expressions that ClickHouse computes: it drops the outputs that no reader uses.
func (s *scope) needed() []*node {
	if len(s.readers) != 1 || s.IsDistinct() {
		return append(s.clauseExpressions(), s.outputs()...)
	}
	read := s.readers[0].needed()
	if readsAll(read) {
		return append(s.clauseExpressions(), s.outputs()...)
	}
	var names []*node
	for _, expression := range read {
		for n := range expression.Own() {
			if n.Of(sqlparse.Name) && !n.IsWord("*") {
				names = append(names, sqlparse.Named(n.Name))
			}
		}
	}
	return append(s.clauseExpressions(), mapped(distinct(names), s.resolve)...)
}

func readsAll(expressions []*node) bool {
	return slices.ContainsFunc(expressions, func(n *node) bool {
		first := n.Terms()[0]
		return first.Of(sqlparse.Name) && first.Name == "*" || first.Is("COLUMNS")
	})
}
