package sqlparse

import (
	"slices"
	"strconv"
	"strings"
)

// Build puts nodes where format has %s, in brackets if they need them. The
// format is the program's own text; anyone else's goes in a node.
func Build(format string, nodes ...*Node) *Node {
	glue := strings.Split(format, "%s")
	if len(glue) != len(nodes)+1 {
		panic("sqlparse.Build: the nodes do not match " + format)
	}
	return &Node{Kind: Phrase, Args: unplaced(nodes), glue: glue, loose: true}
}

// Tight marks what Build made as never needing brackets.
func (n *Node) Tight() *Node {
	tight := *n
	tight.loose = false
	return &tight
}

// Func calls a function that the program chose.
func Func(name string, arguments ...*Node) *Node {
	call := join(Call, name+"(", ", ", ")", unplaced(arguments))
	call.Name, call.pure = name, true
	return call
}

// Infix joins two nodes with an operator such as <=, + or IN.
func Infix(left *Node, operator string, right *Node) *Node {
	operation := Build("%s "+operator+" %s", left, right)
	operation.Kind, operation.Name, operation.pure = Call, operators[operator], true
	return operation
}

// And is nil without conditions.
func And(conditions ...*Node) *Node { return chain("AND", conditions) }

// Or is nil without conditions.
func Or(conditions ...*Node) *Node { return chain("OR", conditions) }

func chain(operator string, conditions []*Node) *Node {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0].As(conditions[0].Alias)
	}
	joined := join(Call, "", " "+operator+" ", "", unplaced(conditions))
	joined.Name, joined.pure, joined.loose = operators[operator], true, true
	return joined
}

// Tuple is its element, if it has only one.
func Tuple(elements ...*Node) *Node {
	if len(elements) == 1 {
		return elements[0]
	}
	tuple := Func("tuple", elements...)
	if len(elements) > 1 {
		tuple.glue[0] = "("
	}
	return tuple
}

// List separates nodes with commas.
func List(nodes ...*Node) *Node { return join(Phrase, "", ", ", "", unplaced(nodes)) }

// Number is a literal, which is never masked.
func Number(value uint64) *Node {
	text := strconv.FormatUint(value, 10)
	return &Node{Kind: Literal, Name: text, glue: []string{text}}
}

// Word is SQL of the program's own, such as * or _part.
func Word(text string) *Node {
	return &Node{Kind: Name, Name: text, Path: []string{text}, glue: []string{text}}
}

// Text is a string literal, which is never masked.
func Text(value string) *Node {
	return &Node{Kind: Literal, Name: value, glue: []string{Quote(value)}}
}

// Named is an identifier. Empty parts are left out.
func Named(path ...string) *Node {
	path = slices.DeleteFunc(slices.Clone(path), func(part string) bool { return part == "" })
	quoted, name := make([]string, len(path)), ""
	for i, part := range path {
		quoted[i], name = Identifier(part), part
	}
	return &Node{Kind: Name, Name: name, Path: path, glue: []string{strings.Join(quoted, ".")}}
}

// ColumnOf is a Column, printed after qualifier unless that is empty.
func ColumnOf(qualifier, name string) *Node {
	column := Named(qualifier, name)
	column.Kind = Column
	return column
}

// As gives n an alias in the clause that it is put in.
func (n *Node) As(alias string) *Node {
	aliased := n.bare()
	if alias != "" {
		aliased.Alias, aliased.after = alias, aliased.after+" AS "+Identifier(alias)
	}
	return aliased
}

// Subquery is a query in brackets.
func (n *Node) Subquery(alias string) *Node {
	enclosed := n.As(alias)
	enclosed.before, enclosed.after = "(", ")"+enclosed.after
	return enclosed
}

// UnionAll joins queries.
func UnionAll(queries ...*Node) *Node { return join(Union, "", " UNION ALL ", "", unplaced(queries)) }

// NewSelect starts a query, which With completes.
func NewSelect(items ...*Node) *Node { return (&Node{Kind: Select}).With("SELECT", items...) }

// With returns a Select with that clause in place of its own, or without the
// clause if there are no items or only nil.
func (n *Node) With(clause string, items ...*Node) *Node {
	clauses := slices.DeleteFunc(slices.Clone(n.Args), func(own *Node) bool { return own.Name == clause })
	if len(items) > 0 && items[0] != nil {
		opening := clause + " "
		if own := n.Clause(clause); own != nil {
			opening = own.glue[0]
		}
		added := join(Clause, opening, ", ", "", items)
		added.Name = clause
		clauses = append(clauses, added)
		slices.SortStableFunc(clauses, func(a, b *Node) int { return slices.Index(selectClauses, a.Name) - slices.Index(selectClauses, b.Name) })
	}
	return join(Select, "", " ", "", clauses)
}

// Replace copies n. Where with returns a node, that takes the place, and so the
// alias, of the one it was given, and is not looked into.
func (n *Node) Replace(with func(*Node) *Node) *Node {
	if n == nil {
		return nil
	}
	if replacement := with(n); replacement != nil {
		placed := *replacement
		if !placed.IsQuery() || n.IsQuery() {
			placed.before, placed.after, placed.Alias = n.before, n.after, n.Alias
		}
		if placed.Kind == Column && n.Kind == Call && n.before+n.after == "()" {
			placed.before, placed.after = "", ""
		}
		return &placed
	}
	copied := *n
	copied.Args = make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		copied.Args[i] = arg.Replace(with)
	}
	return &copied
}

// Mapped copies n without its alias, with what change makes of each of its Args.
func (n *Node) Mapped(change func(position int, arg *Node) *Node) *Node {
	copied := n.bare()
	copied.Args = make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		changed := *change(i, arg)
		if changed.before == "" && arg.Alias == "" {
			changed.before, changed.after = arg.before, arg.after
		}
		copied.Args[i] = &changed
	}
	return copied
}

// Copy is a deep copy.
func (n *Node) Copy() *Node { return n.Replace(func(*Node) *Node { return nil }) }

// Swap is Replace of one node, told by its address.
func (n *Node) Swap(old, replacement *Node) *Node {
	return n.Replace(func(node *Node) *Node {
		if node == old {
			return replacement
		}
		return nil
	})
}

// Unaliased copies an expression without any alias, so that it can be repeated.
func (n *Node) Unaliased() *Node {
	copied := n.bare()
	if n.IsQuery() {
		return n.Subquery("")
	}
	copied.Args = make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		copied.Args[i] = arg.Unaliased()
		if arg.Alias == "" && arg.before != "" {
			copied.Args[i].before, copied.Args[i].after = arg.before, arg.after
		}
	}
	return copied
}

func (n *Node) bare() *Node {
	copied := *n
	copied.before, copied.after, copied.Alias = "", "", ""
	return &copied
}

func unplaced(nodes []*Node) []*Node {
	bare := make([]*Node, len(nodes))
	for i, node := range nodes {
		bare[i] = node.bare()
	}
	return bare
}

func join(kind Kind, opening, separator, closing string, nodes []*Node) *Node {
	glue := slices.Repeat([]string{separator}, len(nodes)+1)
	glue[len(nodes)] = ""
	glue[0] = opening
	glue[len(nodes)] += closing
	return &Node{Kind: kind, Args: nodes, glue: glue}
}
