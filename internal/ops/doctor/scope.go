package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// scope is one SELECT of a query.
//
// Its own nodes are as they were written, and are what a rewrite replaces. Rules
// compare resolved ones, in which aliases are spelled out and columns are known.
type scope struct {
	*sqlparse.Node
	query *query
	// Its first source is a MergeTree table, another scope, or neither.
	table *table
	from  *scope
	// entry is the table that it names: that one, or one that forwards to it.
	entry *table
	// readers are the scopes that select from this one.
	readers []*scope
	// union is the one that it is a branch of, if any.
	union *node
	// filters are the conjuncts of PREWHERE and WHERE.
	filters []filter

	final, joined, distributed bool
	// nested means that it is inside an expression, and may use the columns around it.
	nested bool
	// qualifier is what its first source is called.
	qualifier string
	aliases   map[string]*node
	named     environment

	resolvedOutputs []*node
}

type filter struct{ written, resolved *node }

func resolvedOf(filters []filter) []*node {
	return mapped(filters, func(f filter) *node { return f.resolved })
}
func writtenOf(filters []filter) []*node {
	return mapped(filters, func(f filter) *node { return f.written })
}

func newScope(q *query, selection *node, inherited map[string]*node) *scope {
	s := &scope{Node: selection, query: q, aliases: map[string]*node{}}
	maps.Copy(s.aliases, inherited)
	sources := selection.Sources()
	for n := range selection.Own() {
		if n != selection && n.Alias != "" && !slices.Contains(sources, n) {
			s.aliases[n.Alias] = n
		}
	}
	if len(sources) > 0 {
		from := selection.Items("FROM")
		s.qualifier = cmp.Or(sources[0].Alias, sources[0].Name)
		s.final, s.joined = from[0].Arg(1).IsWord("FINAL") && from[0].Of(sqlparse.Phrase), len(from) > 1 || from[0].Has("JOIN")
	}
	return s
}

// ref is a column as this scope must spell it.
func (s *scope) ref(c *column) *node {
	if s.joined || s.aliases[c.name] != nil {
		return sqlparse.ColumnOf(s.qualifier, c.name)
	}
	return c.node()
}

// local spells an expression of the table for this scope.
func (s *scope) local(n *node) *node {
	return n.Replace(func(part *node) *node {
		if c := s.table.columnOf(part); c != nil {
			return s.ref(c)
		}
		return nil
	})
}

func (s *scope) resolve(n *node) *node {
	if n == nil {
		return nil
	}
	budget := maxAliasExpansions
	return s.resolveWithin(n, []string{n.Alias}, &budget).Unaliased()
}

// resolveWithin does not expand the aliases that it is inside: there the name means the column.
func (s *scope) resolveWithin(root *node, inside []string, budget *int) *node {
	return root.Replace(func(n *node) *node {
		switch {
		case n.IsQuery():
			return n
		case n != root && n.Alias != "":
			return s.resolveWithin(n, append(inside, n.Alias), budget)
		case !n.Of(sqlparse.Name):
			return nil
		}
		if definition := s.aliases[n.Name]; definition != nil && len(n.Path) == 1 && !slices.Contains(inside, n.Name) && *budget > 0 {
			*budget--
			return s.resolveWithin(definition, append(inside, n.Name), budget)
		}
		return s.resolveColumn(n)
	})
}

func (s *scope) resolveColumn(n *node) *node {
	path := n.Path
	if len(path) > 1 && path[0] == s.qualifier {
		path = path[1:]
	} else if len(path) > 2 && path[1] == s.qualifier {
		path = path[2:]
	}
	if s.table == nil {
		return nil
	}
	if c := s.table.column(strings.Join(path, ".")); c != nil {
		return s.ref(c)
	}
	if c := s.table.column(path[0]); c != nil && n.SQL() == sqlparse.Named(n.Path...).SQL() {
		return sqlparse.Build("%s.%s", s.ref(c), sqlparse.Named(path[1:]...)).Tight() // A subcolumn.
	}
	return nil
}

// lift writes a reader's resolved expression in this scope's terms.
func (s *scope) lift(n *node) *node {
	budget := maxAliasExpansions
	return n.Replace(func(part *node) *node {
		if part.Of(sqlparse.Name) && !part.IsWord("*") {
			return s.resolveWithin(sqlparse.Named(part.Name), nil, &budget).Unaliased()
		}
		return nil
	})
}

// soleReader is the scope that all of this one's rows go to unjoined, or nil.
func (s *scope) soleReader() *scope {
	if len(s.readers) != 1 || s.readers[0].joined {
		return nil
	}
	return s.readers[0]
}

func (s *scope) outputs() []*node {
	if s.resolvedOutputs == nil {
		s.resolvedOutputs = mapped(s.Items("SELECT"), s.resolve)
	}
	return s.resolvedOutputs
}

func (s *scope) conditions(clause string) []*node {
	return mapped(conjuncts(s.Items(clause)...), s.resolve)
}

// term resolves an item of GROUP BY, ORDER BY or LIMIT BY, which may be a position.
func (s *scope) term(item *node) *node {
	expression := item.Terms()[0]
	if position, err := strconv.Atoi(expression.Name); err == nil && expression.Of(sqlparse.Literal) && !expression.IsString() {
		expression = cmp.Or(s.Clause("SELECT").Arg(position-1), expression)
	}
	return s.resolve(expression)
}

func (s *scope) terms(clause string) []*node {
	if s.groupsBySets() && clause == "GROUP BY" {
		return nil
	}
	return mapped(s.Items(clause), s.term)
}

func (s *scope) groupsBySets() bool {
	return s.Clause("GROUP BY").Arg(0).Has("SETS") || s.Clause("WITH ROLLUP") != nil || s.Clause("WITH CUBE") != nil
}

func (s *scope) groupKeys() []*node {
	if s.Clause("GROUP BY").Arg(0).IsWord("ALL") {
		return filtered(s.outputs(), func(n *node) bool { return !isConstant(n) && len(aggregatesIn(n)) == 0 })
	}
	var keys []*node
	for _, term := range s.terms("GROUP BY") {
		if term.Is("tuple") && len(s.Items("GROUP BY")) == 1 {
			return term.Args
		}
		keys = append(keys, term)
	}
	return keys
}

func (s *scope) aggregates() []*node {
	return aggregatesIn(slices.Concat(s.outputs(), s.conditions("HAVING"), s.terms("ORDER BY"))...)
}

func (s *scope) isGrouped() bool { return s.Clause("GROUP BY") != nil || len(s.aggregates()) > 0 }

// isSimpleAggregate means one table, one grouping, and after that only HAVING, ORDER BY and LIMIT.
func (s *scope) isSimpleAggregate() bool {
	for _, clause := range []string{"WITH TOTALS", "QUALIFY", "LIMIT BY", "WITH TIES"} {
		if s.Clause(clause) != nil {
			return false
		}
	}
	fills := slices.ContainsFunc(s.Items("ORDER BY"), func(item *node) bool { return item.Has("FILL") })
	return s.table != nil && s.isGrouped() && !s.joined && !s.groupsBySets() && !s.IsDistinct() && !s.Contains(sqlparse.Window) && !fills &&
		!s.Clause("FROM").Arg(0).Has("SAMPLE")
}

// frameOf is what follows a window function's OVER, or what the WINDOW clause says of that name.
func (s *scope) frameOf(window *node) *node {
	frame := window.Arg(1)
	for _, named := range s.Items("WINDOW") {
		if frame.Of(sqlparse.Name) && named.Arg(0).Name == frame.Name {
			return named.Arg(2)
		}
	}
	return frame
}

// pinned are the expressions that the filters hold to one value.
func (s *scope) pinned() (subjects []*node) {
	for _, f := range s.filters {
		if c := comparisonOf(f.resolved); c.operator == "=" {
			subjects = append(subjects, c.subject)
		}
	}
	return subjects
}

// paging returns the two numbers of LIMIT and OFFSET, each nil if absent.
func (s *scope) paging() (limit, offset *node) {
	if numbers := s.Clause("LIMIT"); numbers.Arg(1) != nil {
		return numbers.Arg(1), numbers.Arg(0)
	}
	return s.Clause("LIMIT").Arg(0), s.Clause("OFFSET").Arg(0)
}

// filteredBy is the SELECT with these conditions in place of its filters.
func (s *scope) filteredBy(conditions ...*node) *node {
	return s.With("PREWHERE").With("WHERE", sqlparse.And(conditions...))
}

// alsoFilteredBy is the SELECT with more conditions in its WHERE.
func (s *scope) alsoFilteredBy(conditions ...*node) *node {
	return s.With("WHERE", sqlparse.And(append(conjuncts(s.Items("WHERE")...), conditions...)...))
}

// source is its first source without FINAL, under its alias.
func (s *scope) source() *node { return s.Sources()[0] }

// finalSource is its first source with FINAL.
func (s *scope) finalSource() *node {
	if alias := s.source().Alias; alias != "" {
		return sqlparse.Build("%s AS %s FINAL", s.source(), sqlparse.Named(alias))
	}
	return sqlparse.Build("%s FINAL", s.source())
}

// rewritten is the whole query, with selection in place of this scope.
func (s *scope) rewritten(selection *node) *node { return s.query.root.Swap(s.Node, selection) }

// replacing is the SELECT with each expression replaced for whose resolved form with gives a node.
func (s *scope) replacing(with func(resolved *node) *node) *node {
	var replace func(*node, []string) *node
	replace = func(root *node, inside []string) *node {
		return root.Replace(func(n *node) *node {
			switch {
			case n != root && n.IsQuery(), n == s.Clause("FROM"):
				return n
			case n != root && n.Alias != "":
				return replace(n, append(inside, n.Alias))
			case n.Of(sqlparse.Call):
				budget := maxAliasExpansions
				return with(s.resolveWithin(n, inside, &budget).Unaliased())
			}
			return nil
		})
	}
	return replace(s.Node, nil)
}
