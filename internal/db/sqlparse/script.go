package sqlparse

import (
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

// SplitScript cuts a script into statements. It also takes what the client prints
// for SHOW CREATE: no semicolons and, by default, each statement escaped on a line
// of its own. Its error is an *Error.
func SplitScript(script string) ([]Piece, error) {
	pieces, err := splitPlain(script)
	if err != nil {
		return nil, err
	}
	for token := range Tokens(script) {
		// Outside quotes, SQL has no backslash.
		if token.Text == `\` {
			return splitEscaped(script, pieces), nil
		}
	}
	return pieces, nil
}

// splitEscaped returns otherwise unless every line is a statement.
func splitEscaped(script string, otherwise []Piece) (pieces []Piece) {
	for i, line := range strings.Split(script, "\n") {
		own, err := splitPlain(unescape(line, ""))
		if err != nil || len(own) > 0 && !slices.Contains([]string{"CREATE", "ATTACH", "ALTER", "USE", "SELECT", "WITH"}, own[0].Verb) {
			return otherwise
		}
		for _, piece := range own {
			pieces = append(pieces, Piece{piece.SQL, piece.Verb, i + 1})
		}
	}
	return pieces
}

func splitPlain(script string) (pieces []Piece, err error) {
	tokens := slices.Collect(Tokens(script))
	line, counted, first := 1, 0, -1
	end := func(last int) {
		if first >= 0 {
			pieces[len(pieces)-1].SQL, first = script[tokens[first].Start:tokens[last].End], -1
		}
	}
	for i, t := range tokens {
		line, counted = line+strings.Count(script[counted:t.Start], "\n"), t.Start
		if t.Text == ";" || t.Text == `\G` {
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
		if strings.HasPrefix(t.Text, "┌") || strings.EqualFold(t.Text, "Row") {
			return nil, &Error{line, "this is a table drawn by the ClickHouse client: save it again with --format TSVRaw"}
		}
		first, pieces = i, append(pieces, Piece{Verb: strings.ToUpper(t.Text), Line: line})
	}
	end(len(tokens) - 1)
	return pieces, nil
}

var (
	definitionVerbs = []string{"CREATE", "ATTACH", "ALTER"}
	// unterminatedVerbs may come without a semicolon: in a dump, or with rows that end at an empty line.
	unterminatedVerbs = append([]string{"INSERT"}, definitionVerbs...)
)

func hidesDefinition(t Token) bool {
	text := strings.ToUpper(t.Text)
	return slices.ContainsFunc(definitionVerbs, func(verb string) bool { return strings.Contains(text, "\n"+verb+" TABLE ") })
}

func startsDefinition(script string, tokens []Token) bool {
	return len(tokens) > 1 && script[tokens[0].Start-1] == '\n' && slices.Contains(definitionVerbs, strings.ToUpper(tokens[0].Text)) &&
		slices.Contains([]string{"TABLE", "VIEW", "MATERIALIZED", "DICTIONARY", "DATABASE", "FUNCTION", "OR"}, strings.ToUpper(tokens[1].Text))
}
