package attach

import (
	"regexp"
	"strings"
)

// The engine describes types, keys and projections as text, in one canonical
// form. These functions take that apart. None of it is ever sent back as SQL.

// token is a quoted string or name, or any other one character.
var token = regexp.MustCompile(`(?s)'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`" + `|.`)

// splitOutside cuts text at each separator that is not in quotes or brackets.
func splitOutside(text, separator string) (pieces []string) {
	depth, start := 0, 0
	for _, span := range token.FindAllStringIndex(text, -1) {
		switch at := span[0]; {
		case depth == 0 && at >= start && strings.HasPrefix(text[at:], separator):
			pieces, start = append(pieces, text[start:at]), at+len(separator)
		case text[at] == '(' || text[at] == '[':
			depth++
		case text[at] == ')' || text[at] == ']':
			depth--
		}
	}
	return append(pieces, text[start:])
}

// items lists what commas separate.
func items(list string) []string {
	if list == "" {
		return nil
	}
	return splitOutside(list, ", ")
}

// enclosed cuts text around its first pair of parentheses.
func enclosed(text string) (before, inside, after string, found bool) {
	depth, start := 0, 0
	for _, span := range token.FindAllStringIndex(text, -1) {
		switch at := span[0]; text[at] {
		case '(':
			if depth++; depth == 1 {
				start = at
			}
		case ')':
			if depth--; depth == 0 {
				return text[:start], text[start+1 : at], text[at+1:], true
			}
		}
	}
	return text, "", "", false
}

// call reads "name(a, b)". Any other text is all name.
func call(text string) (name string, arguments []string) {
	name, inside, after, found := enclosed(text)
	if !found || after != "" {
		return text, nil
	}
	return name, items(inside)
}

// keyTerms lists the expressions of a sort or partition key.
func keyTerms(key string) []string {
	if name, terms := call(key); name == "" || name == "tuple" {
		return terms
	}
	return items(key)
}

var escaped = regexp.MustCompile(`\\(.)`)

// unquoted is the name or string that text spells. Other text comes back as it is.
func unquoted(text string) string {
	if len(text) < 2 || token.FindString(text) != text {
		return text
	}
	return escaped.ReplaceAllString(text[1:len(text)-1], "$1")
}

// names reports whether an expression is that column and no more.
func names(expression, column string) bool {
	return !strings.HasPrefix(expression, "'") && unquoted(expression) == column
}
