package syntax

import (
	"context"
	"slices"
	"strings"
)

// Piece is one statement of a script.
type Piece struct {
	SQL string
	// Verb is its first word, in upper case.
	Verb string
	// Line is where it starts, from 1.
	Line int
}

// Split cuts a script into statements with ClickHouse's lexer. It also takes what
// the client prints for SHOW CREATE: no semicolons and, by default, each statement
// escaped on a line of its own.
func (p *Parser) Split(ctx context.Context, script string) ([]Piece, error) {
	_, tokens, err := p.lex(ctx, "{sql:String}", script)
	if err != nil {
		return nil, err
	}
	pieces, err := cut(script, tokens)
	if err != nil {
		return nil, err
	}
	// Outside quotes, SQL has no backslash.
	if !slices.ContainsFunc(tokens, func(t token) bool { return t.text == `\` }) {
		return pieces, nil
	}
	return p.splitEscaped(ctx, script, pieces)
}

// splitEscaped returns otherwise unless every line is a statement.
func (p *Parser) splitEscaped(ctx context.Context, script string, otherwise []Piece) (pieces []Piece, err error) {
	for i, line := range strings.Split(script, "\n") {
		text, tokens, err := p.lex(ctx, "{sql:String}", unescaper.Replace(line))
		if err != nil {
			return nil, err
		}
		own, err := cut(text, tokens)
		if err != nil || len(own) > 0 && !slices.Contains([]string{"CREATE", "ATTACH", "ALTER", "USE", "SELECT", "WITH"}, own[0].Verb) {
			return otherwise, nil
		}
		for _, piece := range own {
			pieces = append(pieces, Piece{piece.SQL, piece.Verb, i + 1})
		}
	}
	return pieces, nil
}

func cut(script string, tokens []token) (pieces []Piece, err error) {
	line, counted, first := 1, 0, -1
	end := func(last int) {
		if first >= 0 {
			pieces[len(pieces)-1].SQL, first = script[tokens[first].start:tokens[last].end], -1
		}
	}
	for i, t := range tokens {
		line, counted = line+strings.Count(script[counted:t.start], "\n"), t.start
		if t.kind == "Semicolon" || t.kind == "VerticalDelimiter" {
			end(i - 1)
			continue
		}
		if first >= 0 && startsDefinition(script, tokens[i:]) && slices.Contains(unterminatedVerbs, pieces[len(pieces)-1].Verb) {
			end(i - 1)
		}
		if first >= 0 {
			// To the lexer, a stray quote in a row of CSV starts a string.
			if pieces[len(pieces)-1].Verb == "INSERT" && hidesDefinition(t) {
				return nil, &Error{line, "a quote in the rows of this INSERT hides the statements after it: leave the rows out"}
			}
			continue
		}
		if strings.HasPrefix(t.text, "┌") || strings.EqualFold(t.text, "Row") {
			return nil, &Error{line, "this is a table drawn by the ClickHouse client: save it again with --format TSVRaw"}
		}
		first, pieces = i, append(pieces, Piece{Verb: strings.ToUpper(t.text), Line: line})
	}
	end(len(tokens) - 1)
	return pieces, nil
}

var (
	definitionVerbs = []string{"CREATE", "ATTACH", "ALTER"}
	// unterminatedVerbs may come without a semicolon: in a dump, or with rows that end at an empty line.
	unterminatedVerbs = append([]string{"INSERT"}, definitionVerbs...)
)

func hidesDefinition(t token) bool {
	text := strings.ToUpper(t.text)
	return slices.ContainsFunc(definitionVerbs, func(verb string) bool { return strings.Contains(text, "\n"+verb+" TABLE ") })
}

func startsDefinition(script string, tokens []token) bool {
	return len(tokens) > 1 && script[tokens[0].start-1] == '\n' && slices.Contains(definitionVerbs, strings.ToUpper(tokens[0].text)) &&
		slices.Contains([]string{"TABLE", "VIEW", "MATERIALIZED", "DICTIONARY", "DATABASE", "FUNCTION", "OR"}, strings.ToUpper(tokens[1].text))
}
