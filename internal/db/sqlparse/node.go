package sqlparse

import (
	"iter"
	"slices"
	"strings"
)

// Kind is what a Node is.
type Kind int

// The kinds of Node.
const (
	// Name is an identifier, a keyword or *.
	Name Kind = iota
	// Column is a Name that is known to be a column of the table being read.
	Column
	// Literal has its value in Name, without quotes.
	Literal
	// Param is {Name:Type}.
	Param
	// Call is a function or an operator, under the function's name.
	Call
	// Window is a Call, then its window: a Name, or a Phrase of Clauses.
	Window
	// Phrase is terms that follow each other, as in "x DESC" or "t AS a FINAL".
	Phrase
	// Clause has its keywords in Name, and its list in Args.
	Clause
	// Select has Clauses for Args.
	Select
	// Union is queries joined by UNION, EXCEPT or INTERSECT.
	Union
)

// Node is part of a statement. It keeps its own text, so a rewrite changes only
// what it means to. A nil Node matches nothing, which lets tests be chained.
type Node struct {
	Kind Kind
	// Name is the last part of a Path.
	Name  string
	Path  []string
	Args  []*Node
	Alias string

	function
	// glue is the text around Args, and so has one more element.
	glue []string
	// before and after are the brackets and alias, which belong to the node's place.
	before, after string
	// loose means that it needs brackets to be an operand.
	loose bool
	// parameters counts the Args that are in the first brackets of f(a)(b).
	parameters int
	mask       string
	// start and end are offsets in the text, while it is being read.
	start, end int
}

// Is reports whether n calls one of the functions.
func (n *Node) Is(functions ...string) bool {
	return n.Of(Call) && slices.ContainsFunc(functions, func(name string) bool { return strings.EqualFold(name, n.Name) })
}

// Of reports whether n is of one of the kinds.
func (n *Node) Of(kinds ...Kind) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// IsQuery reports whether n is a SELECT or a union.
func (n *Node) IsQuery() bool { return n.Of(Select, Union) }

// IsAggregate reports whether n calls an aggregate function, with or without combinators.
func (n *Node) IsAggregate() bool { return n.Of(Call) && n.aggregate }

// IsPure reports whether n calls a function that reads nothing but its arguments and the clock.
func (n *Node) IsPure() bool { return n.Of(Call) && n.pure }

// IsMembership reports whether n is an IN of any kind.
func (n *Node) IsMembership() bool { return n.Is("in", "notIn", "globalIn", "globalNotIn") }

// IsWord reports whether n is one of the keywords.
func (n *Node) IsWord(words ...string) bool { return n.Of(Name) && slices.Contains(words, n.glue[0]) }

// IsString reports whether n is a quoted literal.
func (n *Node) IsString() bool { return n.Of(Literal) && strings.HasPrefix(n.glue[0], "'") }

// IsValue reports whether n is a literal with one of the values.
func (n *Node) IsValue(values ...string) bool {
	return n.Of(Literal) && slices.Contains(values, n.Name)
}

// ParamType is the type in a Param.
func (n *Node) ParamType() string {
	_, declared, _ := strings.Cut(n.glue[0], ":")
	return strings.TrimSuffix(declared, "}")
}

// Parametric gives the two lists of f(parameters)(arguments).
func (n *Node) Parametric() (parameters, arguments []*Node) {
	return n.Args[:n.parameters], n.Args[n.parameters:]
}

// Arg is nil if there is no such argument.
func (n *Node) Arg(i int) *Node {
	if n == nil || i < 0 || i >= len(n.Args) {
		return nil
	}
	return n.Args[i]
}

// Terms are a Phrase's parts, or else n alone.
func (n *Node) Terms() []*Node {
	if n.Of(Phrase) && len(n.Args) > 0 {
		return n.Args
	}
	return n.alone()
}

// Elements are a tuple's or an array's parts, or else n alone.
func (n *Node) Elements() []*Node {
	if n.Is("tuple", "array") {
		return n.Args
	}
	return n.alone()
}

func (n *Node) alone() []*Node {
	if n == nil {
		return nil
	}
	return []*Node{n}
}

// Has reports whether a Phrase has one of the keywords.
func (n *Node) Has(words ...string) bool {
	return slices.ContainsFunc(n.Terms(), func(term *Node) bool { return term.IsWord(words...) })
}

// After is the term of a Phrase that follows the keywords, or nil.
func (n *Node) After(words ...string) *Node {
	terms := n.Terms()
	for i := len(words); i < len(terms); i++ {
		if slices.EqualFunc(terms[i-len(words):i], words, func(term *Node, word string) bool { return term.IsWord(word) }) {
			return terms[i]
		}
	}
	return nil
}

// Clause is nil if a Select or a window lacks it.
func (n *Node) Clause(name string) *Node {
	if n != nil {
		for _, clause := range n.Args {
			if clause.Kind == Clause && clause.Name == name {
				return clause
			}
		}
	}
	return nil
}

// Items is the list of a clause.
func (n *Node) Items(clause string) []*Node {
	if found := n.Clause(clause); found != nil {
		return found.Args
	}
	return nil
}

// Sources lists the tables, subqueries and table functions that a SELECT reads.
func (n *Node) Sources() (sources []*Node) {
	unfolding := false
	for _, item := range n.Items("FROM") {
		terms := item.Terms()
		for i, term := range terms {
			if i > 1 && terms[i-1].IsWord("JOIN") {
				unfolding = terms[i-2].IsWord("ARRAY")
			}
			if !unfolding && (i == 0 || terms[i-1].IsWord("JOIN")) {
				sources = append(sources, term)
			}
		}
	}
	return sources
}

// IsDistinct reports whether n is a SELECT DISTINCT.
func (n *Node) IsDistinct() bool {
	list := n.Clause("SELECT")
	return list != nil && strings.HasPrefix(list.glue[0], "SELECT DISTINCT")
}

// All yields n and everything in it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(true, yield) }
}

// Own is All, but yields a subquery without entering it.
func (n *Node) Own() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(false, yield) }
}

func (n *Node) walk(subqueries bool, yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, arg := range n.Args {
		if arg.IsQuery() && !subqueries {
			if !yield(arg) {
				return false
			}
		} else if !arg.walk(subqueries, yield) {
			return false
		}
	}
	return true
}

// Find is the first of Own that matches, or nil.
func (n *Node) Find(matches func(*Node) bool) *Node {
	for node := range n.Own() {
		if matches(node) {
			return node
		}
	}
	return nil
}

// Contains reports whether Own has a node of one of the kinds.
func (n *Node) Contains(kinds ...Kind) bool {
	return n.Find(func(node *Node) bool { return node.Of(kinds...) }) != nil
}

// Assignments returns each "name = value" of a SET statement or a SETTINGS clause.
func (n *Node) Assignments() map[string]string {
	values := map[string]string{}
	for term := range n.Own() {
		if value := term.Arg(1); term.Is("equals") && value.Of(Literal) {
			values[term.Arg(0).Name] = value.Name
		} else if term.Is("equals") {
			values[term.Arg(0).Name] = value.SQL()
		}
	}
	return values
}
