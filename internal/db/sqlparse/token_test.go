package sqlparse_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

func TestTokensAreThoseOfClickHousesLexer(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	kinds := map[string]sqlparse.TokenKind{
		"BareWord": sqlparse.BareWord, "QuotedIdentifier": sqlparse.QuotedIdentifier, "Number": sqlparse.NumberLiteral,
		"StringLiteral": sqlparse.StringLiteral, "HereDoc": sqlparse.StringLiteral,
	}
	for _, sql := range []string{
		"SELECT 1, 1., .5, 1.5e-3, 1E+9, 1_000, 0xFFe-1, 0x1.8p3, 0b101, 1st, 0xyz, t.1.2, (a, b).1, m[1].2, db.2024_logs, -.5",
		`'a''b' 'c\'d\\' "e""f" ` + "`g\\`h``i`" + ` '' x'0A' B'01' ‘curly’ “name” $$ ; $$ $tag$ $$ ' $tag$ a$b`,
		"a<=>b <= c >= d <> e != f == g -> h::Int8 || i @@j ? k : l ^ m % n {p:Array(String)} j.a.:Int64; SELECT 1\\G",
		"\ufeffa -- it's\nb // ;\nc # ;\n#!d\ne /* f /* g */ ' */ h/**/i\u00a0j -- last",
		"a 'never closed; b", "a `never closed", "a /* never /* closed */", `a 'ends in \`, "a\\nb",
	} {
		var starts, ends []uint64
		var names []string
		err := clickhouse.Scan(t.Context(), db, clickhouse.Statement{
			SQL:    "WITH tokenizeQuery({sql:String}) AS tokens SELECT tokens.1 AS starts, tokens.2 AS ends, CAST(tokens.3, 'Array(String)') AS names",
			Params: clickhouse.Params{"sql": clickhouse.String(sql)},
		}, &starts, &ends, &names)
		if err != nil {
			t.Fatal(err)
		}
		var want, got []sqlparse.Token
		for i, name := range names {
			if name != "Whitespace" && name != "Comment" {
				want = append(want, sqlparse.Token{Kind: kinds[name], Text: sql[starts[i]:ends[i]], Start: int(starts[i]), End: int(ends[i])})
			}
		}
		for token := range sqlparse.Tokens(sql) {
			got = append(got, token)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", sql, diff)
		}
	}
}

func TestClickHouseReadsQuotesAsUnquoteDoes(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	for _, literal := range []string{`''`, `'it''s'`, `'\a\b\e\f\n\r\t\v\0\\\'\"\/\='`, `'\x41\x60 100\% \d'`, sqlparse.Quote("a'b`c\\\n\x00\xff")} {
		var want string
		if err := clickhouse.Scan(t.Context(), db, clickhouse.Statement{SQL: "SELECT " + literal + " AS text"}, &want); err != nil {
			t.Fatal(err)
		}
		if got := sqlparse.Unquote(literal); got != want {
			t.Errorf("%s: got %q, want %q", literal, got, want)
		}
	}
}

func FuzzAQuotedTextIsOneTokenThatSpellsIt(f *testing.F) {
	for _, text := range []string{"", "plain", "Select", "1st", "a.b", "o'dd ta`ble\\", "\\x41\n\x00", "$a$", "'a' 'b'", "x'", "/*", "1.e"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, quoted := range []string{sqlparse.Quote(text), sqlparse.QuoteName(text), sqlparse.Identifier(text)} {
			if words := sqlparse.Words(quoted); len(words) != 1 || sqlparse.Unquote(words[0].Text) != text {
				t.Errorf("%q is quoted as %s, which reads as %v", text, quoted, words)
			}
		}
		for token := range sqlparse.Tokens(text) {
			if token.Text == "" || token.Text != text[token.Start:token.End] {
				t.Errorf("%q has the token %+v", text, token)
			}
		}
	})
}
