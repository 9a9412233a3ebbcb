package lucene

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Parse reads the syntax of query_string. With allByDefault, terms side by side must all match.
//
// AND and OR have no precedence there: each only marks its two neighbours as
// required or as optional, so "a OR b AND c" matches as "b AND c".
func Parse(text string, allByDefault bool) (Node, error) {
	tokens, err := tokenize(text)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	p := parser{tokens: tokens, allByDefault: allByDefault}
	group, err := p.group("", 0)
	if err == nil && p.peek(0) != end {
		err = p.unexpected()
	}
	return group, err
}

type parser struct {
	tokens       []token
	allByDefault bool
}

func (p *parser) peek(ahead int) tokenKind {
	if ahead >= len(p.tokens) {
		return end
	}
	return p.tokens[ahead].kind
}

// take takes the next token if it is of one of the kinds. Else it gives the zero token.
func (p *parser) take(kinds ...tokenKind) token {
	if !slices.Contains(kinds, p.peek(0)) {
		return token{}
	}
	taken := p.tokens[0]
	p.tokens = p.tokens[1:]
	return taken
}

func (p *parser) unexpected() error {
	if p.peek(0) == end {
		return errors.New("it ends too early")
	}
	return fmt.Errorf("[%.20s] is out of place", p.tokens[0].text)
}

type clause struct {
	node                 Node
	required, prohibited bool
}

func (p *parser) group(field string, depth int) (Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var clauses []clause
	for len(clauses) == 0 || p.peek(0) != end && p.peek(0) != shut {
		if words := p.plainWords(); words != "" {
			clauses = append(clauses, clause{node: Term{Field: field, Text: words}, required: p.allByDefault})
			continue
		}
		conjunction := end
		if len(clauses) > 0 {
			conjunction = p.take(and, or).kind
			if before := &clauses[len(clauses)-1]; conjunction == and || conjunction == or && p.allByDefault {
				before.required = conjunction == and
			}
		}
		modifier := p.take(plus, not).kind
		node, err := p.clause(field, depth)
		if err != nil {
			return nil, err
		}
		required := modifier == plus || conjunction == and
		if p.allByDefault {
			required = conjunction != or
		}
		clauses = append(clauses, clause{node, required, modifier == not})
	}

	var group Group
	for _, clause := range clauses {
		switch {
		case clause.prohibited:
			group.MustNot = append(group.MustNot, clause.node)
		case len(clauses) == 1:
			return clause.node, nil
		case clause.required:
			group.Must = append(group.Must, clause.node)
		default:
			group.Should = append(group.Should, clause.node)
		}
	}
	return group, nil
}

// plainWords takes two or more words that no operator touches. They are matched
// as one text, which is how a keyword with a space in it can be found.
func (p *parser) plainWords() string {
	count := 0
	for p.peek(count) == word && !slices.Contains([]tokenKind{colon, tilde, boost, and, or}, p.peek(count+1)) && !isComparison(p.tokens[count].text) {
		count++
	}
	if count < 2 {
		return ""
	}
	words := make([]string, count)
	for i := range words {
		words[i] = unescape(p.take(word).text)
	}
	return strings.Join(words, " ")
}

func (p *parser) clause(field string, depth int) (Node, error) {
	if named := p.peek(0) == word || p.peek(0) == pattern; named && p.peek(1) == colon {
		field = unescape(p.take(word, pattern).text)
		p.take(colon)
	}
	if p.take(open).kind != open {
		return p.term(field)
	}
	group, err := p.group(field, depth+1)
	if err == nil && p.take(shut).kind != shut {
		err = p.unexpected()
	}
	p.take(boost)
	return group, err
}

func (p *parser) term(field string) (Node, error) {
	first := p.take(word, pattern, quoted, slashed, bracketed)
	if first.kind == end {
		return nil, p.unexpected()
	}
	p.take(boost)
	near := p.take(tilde)
	p.take(boost)
	term := Term{Field: field, Text: unescape(first.text), Distance: Unstated}
	if distance, err := strconv.Atoi(near.text); err == nil {
		term.Distance = distance
	}

	switch {
	case first.kind == bracketed:
		parts := bracketedRange.FindStringSubmatch(first.text)
		return Range{field, rangeBound(parts[2]), rangeBound(parts[3]), first.text[0] == '{', strings.HasSuffix(first.text, "}")}, nil
	case first.kind == quoted:
		term.Kind = Phrase
	case first.kind == slashed:
		term.Kind, term.Text = Regexp, first.text
	case first.kind == pattern:
		term.Kind, term.Text = Wildcard, first.text
	case near.kind == tilde:
		term.Kind = Fuzzy
	case isComparison(first.text):
		bound, inclusive := strings.CutPrefix(term.Text[1:], "=")
		if bound == "" {
			return nil, fmt.Errorf("[%s] lacks its bound", first.text)
		}
		if first.text[0] == '>' {
			return Range{Field: field, Low: bound, AboveLow: !inclusive}, nil
		}
		return Range{Field: field, High: bound, BelowHigh: !inclusive}, nil
	}
	return term, nil
}

func isComparison(word string) bool { return word[0] == '<' || word[0] == '>' }

func rangeBound(text string) string {
	switch {
	case text == "*":
		return ""
	case len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"':
		return unescape(text[1 : len(text)-1])
	default:
		return unescape(text)
	}
}
