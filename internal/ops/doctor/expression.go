package doctor

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// comparison is a test of something against a constant, with the constant on the right.
type comparison struct {
	subject, value *node
	// operator is one of =, IN, LIKE, <, <=, > and >=.
	operator string
}

var (
	comparisons = map[string]string{
		"equals": "=", "in": "IN", "like": "LIKE", "less": "<", "lessOrEquals": "<=", "greater": ">", "greaterOrEquals": ">=",
	}
	mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// comparisonOf is the zero comparison if n is none.
func comparisonOf(n *node) comparison {
	switch {
	case n.Is("or"):
		return oneOf(mapped(n.Args, comparisonOf))
	case n.Is("has") && isConstant(n.Arg(0)) && n.Arg(1).Of(sqlparse.Column):
		return comparison{n.Arg(1), n.Arg(0), "IN"}
	}
	if !n.Of(sqlparse.Call) || len(n.Args) != 2 || comparisons[n.Name] == "" {
		return comparison{}
	}
	left, operator, right := n.Args[0], comparisons[n.Name], n.Args[1]
	switch {
	case isConstant(right) && !isConstant(left):
		return comparison{left, right, operator}
	case isConstant(left) && !isConstant(right) && mirrored[operator] != "":
		return comparison{right, left, mirrored[operator]}
	}
	return comparison{}
}

// oneOf reads "x = a OR x = b" as "x IN (a, b)".
func oneOf(alternatives []comparison) comparison {
	subject := alternatives[0].subject
	if slices.ContainsFunc(alternatives, func(c comparison) bool { return c.operator != "=" || c.subject.Key() != subject.Key() }) {
		return comparison{}
	}
	return comparison{subject, sqlparse.Tuple(mapped(alternatives, func(c comparison) *node { return c.value })...), "IN"}
}

func (c comparison) isEquality() bool { return c.operator == "=" || c.operator == "IN" }
func (c comparison) boundsBelow() bool {
	return c.operator == ">" || c.operator == ">=" || c.operator == "="
}
func (c comparison) boundsAbove() bool {
	return c.operator == "<" || c.operator == "<=" || c.operator == "="
}

func isConstant(n *node) bool {
	return n != nil && n.Find(func(part *node) bool {
		return part.IsAggregate() || part.Of(sqlparse.Name, sqlparse.Column, sqlparse.Select, sqlparse.Union, sqlparse.Window)
	}) == nil
}

// isSafeToRun reports whether running n reads nothing but its table's columns.
func isSafeToRun(n *node) bool {
	return n.Find(func(part *node) bool {
		return !part.IsPure() && !part.Of(sqlparse.Column, sqlparse.Literal, sqlparse.Param)
	}) == nil
}

// usesVirtual reports whether n reads a virtual column whose name has the prefix.
func usesVirtual(n *node, prefix string) bool {
	return n.Find(func(part *node) bool { return part.Of(sqlparse.Name) && strings.HasPrefix(part.Name, prefix) }) != nil
}

func isHash(n *node) bool {
	return n.Of(sqlparse.Call) && (strings.Contains(n.Name, "Hash") || n.Is("MD5", "halfMD5", "SHA1", "SHA256", "CRC32", "xxh3", "farmFingerprint64"))
}

// subqueryOf returns the sides of "x IN (SELECT …)", or nils.
func subqueryOf(n *node) (member, query *node) {
	if n.Is("in", "globalIn") && n.Arg(1).Of(sqlparse.Select) {
		return n.Arg(0), n.Arg(1)
	}
	return nil, nil
}

// conjuncts are the conditions that all have to hold.
func conjuncts(conditions ...*node) (all []*node) {
	for _, condition := range conditions {
		if condition.Is("and") && condition.Alias == "" {
			all = append(all, conjuncts(condition.Args...)...)
		} else {
			all = append(all, condition)
		}
	}
	return all
}

// aggregatesIn lists each distinct aggregate once.
func aggregatesIn(expressions ...*node) (aggregates []*node) {
	for _, expression := range expressions {
		for n := range expression.Own() {
			if n.IsAggregate() {
				aggregates = append(aggregates, n)
			}
		}
	}
	return distinct(aggregates)
}

// plain takes the qualifiers off columns, for use outside their query.
func plain(n *node) *node {
	return n.Replace(func(part *node) *node {
		if part.Of(sqlparse.Column) {
			return sqlparse.ColumnOf("", part.Name)
		}
		return nil
	}).Unaliased()
}

func indexOfKey(list []*node, n *node) int {
	key := n.Key()
	return slices.IndexFunc(list, func(other *node) bool { return other.Key() == key })
}

func containsKey(list []*node, n *node) bool { return indexOfKey(list, n) >= 0 }

func containsKeys(list, wanted []*node) bool {
	return !slices.ContainsFunc(wanted, func(n *node) bool { return !containsKey(list, n) })
}

func distinct(list []*node) []*node {
	seen := map[string]bool{}
	return filtered(list, func(n *node) bool {
		key := n.Key()
		defer func() { seen[key] = true }()
		return !seen[key]
	})
}

func mapped[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func filtered[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func cloned[T any](list []*T) []*T { return mapped(list, func(item *T) *T { return new(*item) }) }
