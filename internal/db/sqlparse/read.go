package sqlparse

import (
	"slices"
	"strings"
)

// reader groups the tokens of a statement that ClickHouse has printed. It cannot
// fail: what it does not know becomes the terms of a Phrase, which print as they were.
type reader struct {
	text      string
	tokens    []Token
	next      int
	functions functions
}

// operators are the functions that ClickHouse prints between or after their operands.
var operators = map[string]string{
	"AND": "and", "OR": "or", "=": "equals", "!=": "notEquals", "<": "less", "<=": "lessOrEquals", ">": "greater", ">=": "greaterOrEquals",
	"+": "plus", "-": "minus", "*": "multiply", "/": "divide", "%": "modulo", "->": "lambda",
	"LIKE": "like", "ILIKE": "ilike", "NOT LIKE": "notLike", "NOT ILIKE": "notILike",
	"IN": "in", "NOT IN": "notIn", "GLOBAL IN": "globalIn", "GLOBAL NOT IN": "globalNotIn",
	"<=>": "isNotDistinctFrom", "IS DISTINCT FROM": "isDistinctFrom", "IS NULL": "isNull", "IS NOT NULL": "isNotNull",
}

func (r *reader) peek(ahead int) Token {
	if r.next+ahead >= len(r.tokens) {
		return Token{Start: len(r.text), End: len(r.text)}
	}
	return r.tokens[r.next+ahead]
}

// at reports whether one of the phrases comes next.
func (r *reader) at(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		ahead := 0
		for word := range strings.SplitSeq(phrase, " ") {
			if r.peek(ahead).Text != word {
				return false
			}
			ahead++
		}
		return true
	})
}

func (r *reader) take(phrase string) bool {
	found := r.at(phrase)
	if found {
		r.next += 1 + strings.Count(phrase, " ")
	}
	return found
}

// touching reports whether text comes next with no space before it.
func (r *reader) touching(text string) bool { return r.at(text) && r.peek(0).Start == r.offset() }

func (r *reader) atEnd() bool { return r.next >= len(r.tokens) || r.at(")", "]") }

// offset is where the last Token taken ends.
func (r *reader) offset() int { return r.tokens[min(r.next, len(r.tokens))-1].End }

// finish gives a node the text from start to here.
func (r *reader) finish(node *Node, start int) *Node {
	node.start, node.end, node.glue = start, max(start, r.offset()), nil
	for _, arg := range node.Args {
		node.glue = append(node.glue, r.text[start:arg.start])
		start = arg.end
	}
	node.glue = append(node.glue, r.text[start:max(start, node.end)])
	return node
}

// enclose adds the text from start to here to the node's place.
func (r *reader) enclose(node *Node, start int) *Node {
	node.before, node.after = r.text[start:node.start]+node.before, node.after+r.text[node.end:r.offset()]
	node.start, node.end = start, r.offset()
	return node
}

func (r *reader) call(name string, start int, arguments ...*Node) *Node {
	return r.finish(&Node{Kind: Call, Name: name, Args: arguments, function: r.functions.find(strings.ToLower(name))}, start)
}

func (r *reader) operation(name string, start int, operands ...*Node) *Node {
	node := r.call(name, start, operands...)
	node.loose, node.pure = true, true
	return node
}

// list reads items up to a closing bracket, or to where ends says that they do.
func (r *reader) list(ends func() bool) (items []*Node) {
	for !r.atEnd() {
		if items = append(items, r.item(ends)); !r.take(",") {
			break
		}
	}
	return items
}

func never() bool { return false }

func (r *reader) item(ends func() bool) *Node {
	terms := []*Node{r.aliased()}
	for !r.atEnd() && !r.at(",") {
		// In "SAMPLE 1 / 10 OFFSET 1 / 2" the offset is not the query's.
		if sampled := r.at("OFFSET") && len(terms) > 2 && terms[len(terms)-2].IsWord("SAMPLE"); !sampled && ends() {
			break
		}
		terms = append(terms, r.aliased())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return r.finish(&Node{Kind: Phrase, Args: terms}, terms[0].start)
}

func (r *reader) aliased() *Node {
	node := r.expression()
	if alias := r.peek(1); r.at("AS") && alias.IsIdentifier() && !r.at("AS MATERIALIZED (") {
		r.next += 2
		node.Alias = Unquote(alias.Text)
		return r.enclose(node, node.start)
	}
	return node
}

// expression knows no precedence, as nested operators have brackets.
func (r *reader) expression() *Node {
	node := r.operand()
	for operands, previous := []*Node(nil), ""; ; {
		name := r.operator()
		if name == "" {
			return node
		}
		if name != previous || name != "and" && name != "or" {
			operands = []*Node{node}
		}
		if name != "isNull" && name != "isNotNull" {
			operands = append(operands, r.operand())
		}
		// Only a whole chain is finished, so that a long one is not copied at each link.
		if previous = name; name == "and" && r.at("AND") || name == "or" && r.at("OR") {
			continue
		}
		node = r.operation(name, operands[0].start, operands...)
	}
}

func (r *reader) operator() string {
	if r.at("IN PARTITION") {
		return ""
	}
	phrase := ""
	for ahead := range 3 {
		phrase = strings.TrimSpace(phrase + " " + r.peek(ahead).Text)
		// The sign in "DEFAULT -1" has no space after it.
		if name, ok := operators[phrase]; ok && (phrase != "-" || r.peek(1).Start > r.peek(0).End) {
			r.next += ahead + 1
			return name
		}
	}
	return ""
}

func (r *reader) operand() *Node {
	start := r.peek(0).Start
	switch {
	case r.take("NOT"):
		return r.operation("not", start, r.operand())
	case r.at("-") && (r.peek(1).Kind == NumberLiteral || r.peek(1).Text == "inf"):
		r.next += 2
		return r.finish(&Node{Kind: Literal, Name: r.text[start:r.offset()]}, start)
	case r.take("-"):
		return r.operation("negate", start, r.operand())
	}
	node := r.primary()
	for {
		switch {
		case r.touching("["):
			r.next++
			operands := append([]*Node{node}, r.list(never)...)
			r.take("]")
			node = r.call("arrayElement", start, operands...)
		case r.touching("."):
			r.next++
			node = r.call("tupleElement", start, node, r.primary())
		default:
			return node
		}
	}
}

func (r *reader) primary() *Node {
	first := r.peek(0)
	switch {
	case r.atEnd() || r.at(","):
		return r.finish(&Node{Kind: Phrase}, r.offset())
	case r.at("SELECT", "WITH") && (r.next == 0 || slices.Contains([]string{"(", "AS"}, r.tokens[r.next-1].Text)):
		return r.union(r.selectQuery())
	case r.take("("):
		return r.bracketed(first.Start)
	case r.take("["):
		elements := r.list(never)
		r.take("]")
		return r.call("array", first.Start, elements...)
	case r.take("{"):
		return r.parameter(first.Start)
	case r.take("IF NOT EXISTS") || r.take("IF EXISTS") || r.take("CREATE OR REPLACE"):
		return r.finish(&Node{Kind: Name, Name: first.Text, Path: []string{first.Text}}, first.Start)
	}
	r.next++
	if first.Kind == NumberLiteral || first.Kind == StringLiteral || slices.Contains([]string{"NULL", "true", "false", "inf", "nan"}, first.Text) {
		return r.finish(&Node{Kind: Literal, Name: Unquote(first.Text)}, first.Start)
	}
	if first.IsIdentifier() && r.touching("(") {
		return r.function(first)
	}
	path := []string{Unquote(first.Text)}
	for r.touching(".") && r.peek(1).Kind != NumberLiteral {
		r.next++
		_ = r.take(":") || r.take("^") || r.take("@") // These mark the paths of a JSON column.
		path = append(path, Unquote(r.peek(0).Text))
		r.next++
	}
	return r.finish(&Node{Kind: Name, Name: path[len(path)-1], Path: path}, first.Start)
}

func (r *reader) bracketed(start int) *Node {
	if r.at("PARTITION BY", "ORDER BY") {
		window := &Node{Kind: Phrase, Args: r.clauses(windowClauses)}
		r.take(")")
		return r.finish(window, start)
	}
	elements := r.list(never)
	r.take(")")
	if len(elements) != 1 {
		return r.call("tuple", start, elements...)
	}
	inner := r.enclose(elements[0], start)
	// A union's first query may be the one in brackets.
	if opens := start == 0 || r.text[start-1] == '(' || strings.HasSuffix(r.text[:start], " AS "); opens && inner.IsQuery() {
		return r.union(inner)
	}
	return inner
}

func (r *reader) parameter(start int) *Node {
	node := &Node{Kind: Param, Name: Unquote(r.peek(0).Text)}
	if !r.peek(0).IsIdentifier() {
		node.Kind = Literal // A map, as a setting's value.
	}
	for r.next < len(r.tokens) && !r.take("}") {
		r.next++
	}
	if r.finish(node, start).ParamType() == "Identifier" && r.touching(".") && r.peek(1).IsIdentifier() {
		// It could be any database, like a name that has none.
		name := Unquote(r.peek(1).Text)
		r.next += 2
		return r.finish(&Node{Kind: Name, Name: name, Path: []string{"", name}}, start)
	}
	return node
}

func (r *reader) function(name Token) *Node {
	var arguments []*Node
	parameters := 0
	for r.touching("(") {
		r.next++
		parameters = len(arguments)
		arguments = append(arguments, r.list(never)...)
		r.take(")")
	}
	_ = r.take("RESPECT NULLS") || r.take("IGNORE NULLS")
	call := r.call(Unquote(name.Text), name.Start, arguments...)
	call.parameters = parameters
	if !r.take("OVER") {
		return call
	}
	call.aggregate = false // It folds a window, not the query's rows.
	return r.finish(&Node{Kind: Window, Args: []*Node{call, r.primary()}}, name.Start)
}
