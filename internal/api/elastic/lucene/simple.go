package lucene

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/model/query"
)

// SimpleOperators gives, for each flag of simple_query_string, the characters that it makes special.
var SimpleOperators = map[string]string{
	"AND": "+", "OR": "|", "NOT": "-", "PREFIX": "*", "PHRASE": `"`, "PRECEDENCE": "()", "ESCAPE": `\`,
	"WHITESPACE": " \t\r\n", "FUZZY": "~", "NEAR": "~", "SLOP": "~", "NONE": "", "ALL": "+|-*\"()\\ \t\r\n~",
}

// ParseSimple reads the syntax of simple_query_string, in which operators apply
// from left to right and one that is out of place is dropped. It gives nil for
// a text without terms.
func ParseSimple(text, operators string, allByDefault bool) (Node, error) {
	return simpleParser{operators, allByDefault}.group(text, 0)
}

type simpleParser struct {
	operators    string
	allByDefault bool
}

// special is the character at that position if it is an operator, else 0.
func (p simpleParser) special(text string, at int) byte {
	if at < len(text) && strings.IndexByte(p.operators, text[at]) >= 0 {
		return text[at]
	}
	return 0
}

func (p simpleParser) group(text string, depth int) (Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var top Node
	var pending, previous byte
	for negated := false; text != ""; {
		var branch Node
		switch operator := p.special(text, 0); operator {
		case '-':
			negated, text = !negated, text[1:]
			continue
		case '+', '|':
			if pending == 0 && top != nil {
				pending = operator
			}
			text = text[1:]
		case ')', ' ', '\t', '\r', '\n':
			text = text[1:]
		case '(', '"':
			inside, rest, closed := p.enclosed(text)
			if text = rest; closed && operator == '"' {
				phrase := Term{Kind: Phrase, Text: p.unescape(inside)}
				phrase.Distance, text = p.distance(text)
				branch = phrase
			} else if closed {
				var err error
				if branch, err = p.group(inside, depth+1); err != nil {
					return nil, err
				}
			}
		default:
			branch, text = p.term(text)
		}
		if branch != nil {
			if negated {
				branch = Group{MustNot: []Node{branch}}
			}
			top, previous = p.join(top, branch, pending, previous)
			pending = 0
		}
		negated = false
	}
	return top, nil
}

// join adds a branch to the right of top, whose own operator is previous, and gives the new top and its operator.
func (p simpleParser) join(top, branch Node, operator, previous byte) (Node, byte) {
	if top == nil {
		return branch, 0
	}
	if operator == 0 {
		operator = map[bool]byte{true: '+', false: '|'}[p.allByDefault]
	}
	nodes := []Node{top}
	if group, _ := top.(Group); operator == previous {
		nodes = append(group.Must, group.Should...)
	}
	if operator == '+' {
		return Group{Must: append(nodes, branch)}, operator
	}
	return Group{Should: append(nodes, branch)}, operator
}

// enclosed cuts out what the first character opens. If nothing closes it, that character is dropped.
func (p simpleParser) enclosed(text string) (inside, rest string, closed bool) {
	for at, depth := 1, 1; at < len(text); at++ {
		switch char := p.special(text, at); {
		case char == '\\':
			at++
		case text[0] == '(' && char == '(':
			depth++
		case text[0] == '(' && char == ')', text[0] == '"' && char == '"':
			if depth--; depth == 0 {
				return text[1:at], text[at+1:], true
			}
		}
	}
	return "", strings.TrimLeft(text, text[:1]), false
}

func (p simpleParser) term(text string) (Node, string) {
	length, prefix := 0, false
	for ; length < len(text); length++ {
		char := p.special(text, length)
		if length > 0 && char != 0 && !strings.ContainsRune(`\-*`, rune(char)) {
			break
		}
		if prefix = char == '*' && length > 0; char == '\\' && length+1 < len(text) {
			length++
		}
	}
	term, rest := Term{Text: p.unescape(text[:length])}, text[length:]
	switch {
	case p.special(rest, 0) == '~':
		term.Kind = Fuzzy
		term.Distance, rest = p.distance(rest)
	case prefix:
		term.Kind, term.Text = Wildcard, query.QuoteWildcard(strings.TrimSuffix(term.Text, "*"))+"*"
	}
	return term, rest
}

var leadingDigits = regexp.MustCompile(`^[0-9]*`)

func (p simpleParser) distance(text string) (int, string) {
	if p.special(text, 0) != '~' {
		return Unstated, text
	}
	digits := leadingDigits.FindString(text[1:])
	distance, err := strconv.Atoi(digits)
	if err != nil {
		distance = 2
	}
	return distance, text[1+len(digits):]
}

func (p simpleParser) unescape(text string) string {
	if strings.Contains(p.operators, `\`) {
		return unescape(text)
	}
	return text
}
