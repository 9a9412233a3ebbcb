package rebuild

import (
	"regexp"
	"slices"
	"strings"
)

// These functions take apart text that the engine has printed, which has one
// canonical form and no comments.

// token is a string, a quoted name, a number, a bare name, or any other one character.
var token = regexp.MustCompile(`(?s)'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`" + `|\d[\d.]*|[A-Za-z_][\w.]*|.`)

var (
	quoteEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "'", `\'`)
	escaped      = regexp.MustCompile(`(?s)\\(.)`)
	nameStart    = regexp.MustCompile("^[A-Za-z_`]")
)

func quoteName(name string) string { return "`" + quoteEscaper.Replace(name) + "`" }
func quoteText(text string) string { return "'" + quoteEscaper.Replace(text) + "'" }

func unquoteName(name string) string {
	if len(name) < 2 || name[0] != '`' || token.FindString(name) != name {
		return name
	}
	return escaped.ReplaceAllString(name[1:len(name)-1], "$1")
}

// cutOutside is strings.Cut at the first separator that is not in quotes or brackets.
func cutOutside(text, separator string) (before, after string, found bool) {
	depth := 0
	for at := 0; at < len(text); at++ {
		switch {
		case depth == 0 && strings.HasPrefix(text[at:], separator):
			return text[:at], text[at+len(separator):], true
		case text[at] == '\'' || text[at] == '`':
			at += len(token.FindString(text[at:])) - 1
		case text[at] == '(' || text[at] == '[':
			depth++
		case text[at] == ')' || text[at] == ']':
			depth--
		}
	}
	return text, "", false
}

// items lists what commas separate.
func items(list string) (all []string) {
	for list != "" {
		var item string
		item, list, _ = cutOutside(list, ", ")
		all = append(all, item)
	}
	return all
}

// enclosed cuts text around its first pair of parentheses.
func enclosed(text string) (before, inside, after string) {
	before, rest, _ := cutOutside(text, "(")
	inside, after, _ = cutOutside(rest, ")")
	return before, inside, after
}

// keyTerms lists the expressions of a key, without their directions.
func keyTerms(key string) []string {
	terms := items(key)
	if name, inside, after := enclosed(key); after == "" && (name == "" || name == "tuple") && name != key {
		if terms = items(inside); len(terms) == 1 {
			return keyTerms(inside)
		}
	}
	for i, term := range terms {
		terms[i] = strings.TrimSuffix(strings.TrimSuffix(term, " DESC"), " ASC")
	}
	return terms
}

// namesIn lists the functions that an expression calls, and its other names.
func namesIn(expression string) (functions, others []string) {
	tokens := append(token.FindAllString(expression, -1), "")
	for i, name := range tokens {
		switch {
		case !nameStart.MatchString(name):
		case tokens[i+1] == "(":
			functions = append(functions, name)
		default:
			others = append(others, unquoteName(name))
		}
	}
	return functions, others
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(one string) bool { return slices.Contains(others, one) })
}
