package sqlparse

import "strings"

// String is the text to show: it has masks for the literals that were given one.
func (n *Node) String() string { return n.text(func(literal *Node) string { return literal.mask }) }

// SQL is the text to run.
func (n *Node) SQL() string { return n.text(func(literal *Node) string { return literal.glue[0] }) }

func (n *Node) text(masked func(*Node) string) string {
	var text strings.Builder
	n.print(&text, masked)
	return text.String()
}

func (n *Node) print(text *strings.Builder, masked func(*Node) string) {
	if n.mask != "" {
		text.WriteString(masked(n))
		return
	}
	for i, arg := range n.Args {
		before, after := arg.before, arg.after
		if arg.loose && before == "" && n.Kind != Clause && !setApart(n.glue[i], n.glue[i+1]) {
			before, after = "(", ")"+after
		}
		text.WriteString(n.glue[i] + before)
		arg.print(text, masked)
		text.WriteString(after)
	}
	text.WriteString(n.glue[len(n.Args)])
}

// setApart reports whether no operator is next to what stands between the two
// texts. A lone space is what separates the terms of a phrase.
func setApart(left, right string) bool {
	opens := left == "" || left == " " || strings.HasSuffix(left, "(") || strings.HasSuffix(left, "[") || strings.HasSuffix(left, ", ")
	closes := right == "" || right == " " || strings.ContainsAny(right[:1], ")],")
	return opens && closes
}

// Key is the same for two spellings of one expression, such as COUNT(*) and count().
func (n *Node) Key() string {
	switch {
	case n == nil:
		return ""
	case n.Kind == Column:
		return Identifier(n.Name)
	case n.Is("count") && (n.Arg(0).IsWord("*") || n.Arg(0).IsValue("1")):
		return "count()"
	case n.Kind != Call:
		return n.SQL()
	}
	keys := make([]string, len(n.Args))
	for i, arg := range n.Args {
		keys[i] = arg.Key()
	}
	return strings.ToLower(n.Name) + "(" + strings.Join(keys, ", ") + ")"
}
