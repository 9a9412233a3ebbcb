package sqlparse

import (
	"slices"
	"strings"
)

const settingsKeyword = "SETTINGS"

// WithoutSettings takes assignments out of the SETTINGS clauses of a statement's
// SELECTs, and leaves no clause empty. A table's own settings stay.
func WithoutSettings(sql string, drop func(name string) bool) string {
	dropped := func(a assignment) bool { return drop(a.name) }
	// Most statements have nothing to drop, and are not worth lexing whole.
	if !slices.ContainsFunc(strings.Split(sql, settingsKeyword)[1:], func(rest string) bool { return slices.ContainsFunc(assignmentsAt(rest), dropped) }) {
		return sql
	}
	var kept strings.Builder
	copied, inQuery := 0, false
	for token := range Tokens(sql) {
		if inQuery = inQuery || token.Text == "SELECT"; token.Text == "ENGINE" {
			inQuery = false // The SELECT was a projection's.
		}
		if !inQuery || token.Text != settingsKeyword {
			continue
		}
		clause := assignmentsAt(sql[token.End:])
		if len(clause) == 0 {
			continue
		}
		kept.WriteString(sql[copied:token.Start])
		copied = token.End + clause[len(clause)-1].end
		before := settingsKeyword + " "
		for _, a := range slices.DeleteFunc(clause, dropped) {
			kept.WriteString(before + sql[token.End+a.start:token.End+a.end])
			before = ", "
		}
	}
	return kept.String() + sql[copied:]
}

// assignment is "name = value", with its offsets.
type assignment struct {
	name       string
	start, end int
}

// assignmentsAt reads the list that begins text. Each value is one token, with any sign.
func assignmentsAt(text string) (list []assignment) {
	var pending []Token
	for token := range Tokens(text) {
		switch pending = append(pending, token); {
		case len(pending) == 1 && !token.IsIdentifier(), len(pending) == 2 && token.Text != "=":
			return list
		case len(pending) == 3 && token.Text == "-":
			pending = pending[:2]
		case len(pending) == 3:
			list = append(list, assignment{Unquote(pending[0].Text), pending[0].Start, token.End})
		case len(pending) == 4 && token.Text != ",":
			return list
		case len(pending) == 4:
			pending = pending[:0]
		}
	}
	return list
}
