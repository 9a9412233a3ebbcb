package sqlparse

import (
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// CutKeywords gives the first of the phrases that begins sql, in any case and
// spacing, and what follows it. If there is none, it gives "" and sql.
func CutKeywords(sql string, phrases ...string) (found, rest string) {
phrases:
	for _, phrase := range phrases {
		rest = sql
		for wanted := range Tokens(phrase) {
			next := firstToken(rest)
			if !strings.EqualFold(next.Text, wanted.Text) {
				continue phrases
			}
			rest = rest[next.End:]
		}
		return phrase, rest
	}
	return "", sql
}

func firstToken(sql string) Token {
	for token := range Tokens(sql) {
		return token
	}
	return Token{}
}

// FindKeywords cuts sql around the first place outside parentheses where one of the phrases stands.
func FindKeywords(sql string, phrases ...string) (before, after string, found bool) {
	depth, end := 0, 0
	for token := range Tokens(sql) {
		if token.Text == "(" {
			depth++
		} else if token.Text == ")" {
			depth--
		} else if depth == 0 {
			if phrase, rest := CutKeywords(sql[token.Start:], phrases...); phrase != "" {
				return sql[:end], strings.TrimSpace(rest), true
			}
		}
		end = token.End
	}
	return sql, "", false
}

// Target is a statement that has been read as far as the table that it acts on.
type Target struct {
	Verb string
	// Database is empty unless the statement names one.
	Database, Table string
	// Rest is the text after the table's name.
	Rest string
}

// TargetOf reads a statement that begins with one of the verbs, such as "ALTER TABLE".
// The table's name may be a bound Identifier. Any other statement has no Table.
func TargetOf(statement clickhouse.Statement, verbs ...string) (t Target) {
	if t.Verb, t.Rest = CutKeywords(statement.SQL, verbs...); t.Verb == "" {
		return t
	}
	_, t.Rest = CutKeywords(t.Rest, "IF NOT EXISTS", "IF EXISTS")
	t.Table, t.Rest = cutName(t.Rest, statement.Params)
	if dot, rest := CutKeywords(t.Rest, "."); dot != "" {
		t.Database = t.Table
		t.Table, t.Rest = cutName(rest, statement.Params)
	}
	return t
}

func cutName(sql string, params clickhouse.Params) (name, rest string) {
	first := firstToken(sql)
	if first.Text == "{" {
		key, rest := cutName(sql[first.End:], nil)
		_, rest = CutKeywords(rest, ":Identifier}")
		return params[key].Text, rest
	}
	if !first.IsIdentifier() {
		return "", sql
	}
	return Unquote(first.Text), sql[first.End:]
}

// Definition is a CREATE TABLE, cut around its engine.
type Definition struct {
	Engine          string
	EngineArguments []string
	before, after   string
}

// ReadDefinition leaves Engine empty if the statement names none.
func ReadDefinition(create string) Definition {
	_, rest, _ := FindKeywords(create, "ENGINE =")
	d := Definition{Engine: firstToken(rest).Text}
	d.before, d.after = strings.TrimSuffix(strings.TrimSpace(create), rest), rest[firstToken(rest).End:]
	if strings.HasPrefix(d.after, "(") {
		_, inside, after := Enclosed(d.after)
		d.EngineArguments, d.after = Items(inside), after
	}
	return d
}

// String is the statement, with any change that was made to its engine.
func (d Definition) String() string {
	if len(d.EngineArguments) == 0 {
		return d.before + d.Engine + d.after
	}
	return d.before + d.Engine + "(" + strings.Join(d.EngineArguments, ", ") + ")" + d.after
}
