package sqlparse

import (
	"strconv"
	"strings"
)

// Masks numbers the distinct values of a statement, so that a rewrite which
// repeats one can still be followed.
type Masks map[string]string

// Hide makes the String of every value in n a mask such as ?1. It spares what is
// structure: limits, positions, intervals, types, settings that are numbers, and the keys of maps and JSON.
func (m Masks) Hide(n *Node) {
	if n.Kind == Literal && !n.IsValue("NULL") {
		m.hide(n)
	}
	for i, arg := range n.Args {
		if n.isSettings() && isNumericSetting(arg) {
			continue
		}
		if arg.Kind != Literal || !isStructure(n, i) {
			m.Hide(arg)
		}
	}
}

// Renumber is for a tree that is made from several statements, whose masks would clash.
func (m Masks) Renumber(root *Node) {
	for n := range root.All() {
		if n.mask != "" {
			m.hide(n)
		}
	}
}

func (m Masks) hide(literal *Node) {
	text := literal.glue[0]
	if m[text] == "" {
		m[text] = "?" + strconv.Itoa(len(m)+1)
	}
	literal.mask = m[text]
}

func (n *Node) isSettings() bool {
	return n.Kind == Clause && n.Name == "SETTINGS" || n.Kind == Phrase && n.Arg(0).IsWord("SET")
}

func isNumericSetting(n *Node) bool {
	value := n.Arg(1)
	return n.Is("equals") && !strings.HasPrefix(n.Arg(0).Name, "param_") && value.Of(Literal) && !strings.Contains(value.glue[0], "'")
}

func isStructure(parent *Node, position int) bool {
	literal := parent.Args[position]
	switch {
	case parent.Is("CAST", "_CAST", "accurateCast", "accurateCastOrNull", "tupleElement"), parent.IsExtraction():
		return position > 0
	case parent.Is("dateDiff", "date_diff", "age", "dateTrunc", "date_trunc"):
		return position == 0
	case literal.IsString():
		return false
	case parent.Kind == Clause:
		return parent.Name != "SELECT" && parent.Name != "WITH"
	case parent.Kind == Phrase:
		return true
	}
	return position < parent.parameters || strings.HasPrefix(parent.Name, "toInterval") || parent.Is("toDateTime64") && position == 1
}

// IsExtraction reports whether n takes a key out of JSON text or a map, which is its first argument.
func (n *Node) IsExtraction() bool {
	if !n.Of(Call) || len(n.Args) < 2 {
		return false
	}
	for _, prefix := range []string{"JSONExtract", "simpleJSONExtract", "visitParamExtract"} {
		if strings.HasPrefix(n.Name, prefix) {
			return true
		}
	}
	return n.Is("arrayElement", "JSON_VALUE", "JSON_QUERY", "JSONHas")
}

// Excerpt is a string literal that is made from this one's value, and so has its mask.
func (n *Node) Excerpt(value string) *Node {
	excerpt := Text(value)
	excerpt.mask = n.mask
	return excerpt
}
