package sqlparse

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

func same[T any](t *testing.T, input string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", input, diff)
	}
}

func TestTargetOf(t *testing.T) {
	params := clickhouse.Params{"db": clickhouse.Identifier("shop"), "table": clickhouse.Identifier("o'dd")}
	for sql, want := range map[string]Target{
		"INSERT INTO events\nSELECT 1":                   {"INSERT INTO", "", "events", "\nSELECT 1"},
		"-- why\n alter /* */ table `a\\`b` DROP x":      {"ALTER TABLE", "", "a`b", " DROP x"},
		"ALTER TABLE `a\\x60b`":                          {"ALTER TABLE", "", "a`b", ""},
		"DROP TABLE IF EXISTS {table:Identifier} SYNC":   {"DROP TABLE", "", "o'dd", " SYNC"},
		`ALTER TABLE {db:Identifier}."t" DELETE WHERE 1`: {"ALTER TABLE", "shop", "t", " DELETE WHERE 1"},
		"INSERT INTO 'text'":                             {"INSERT INTO", "", "", " 'text'"},
		"SELECT 'INSERT INTO t'":                         {Rest: "SELECT 'INSERT INTO t'"},
		"ALTER TABLES t":                                 {Rest: "ALTER TABLES t"},
		"":                                               {},
	} {
		same(t, sql, TargetOf(clickhouse.Statement{SQL: sql, Params: params}, "INSERT INTO", "ALTER TABLE", "DROP TABLE"), want)
	}
}

func TestFindKeywordsSkipsQuotesCommentsAndParentheses(t *testing.T) {
	const before = "f(x ORDER BY y), 'ORDER BY', `ORDER` BY"
	left, right, found := FindKeywords(before+" -- ORDER BY\norder\n by z ", "ORDER BY")
	if left != before || right != "z" || !found {
		t.Errorf("got %q, %q, %v", left, right, found)
	}
	if left, _, found := FindKeywords(before, "ORDER BY"); left != before || found {
		t.Errorf("got %q, %v", left, found)
	}
}

func TestReadDefinition(t *testing.T) {
	const head = "CREATE TABLE t\n(\n  -- It's not ENGINE = Log.\n  engine String, b Bool DEFAULT engine = 'x'\n)"
	for storage, want := range map[string][]string{
		"":                                 {""},
		"\nENGINE = MergeTree ORDER BY ()": {"MergeTree"},
		" ENGINE = Null":                   {"Null"},
		"\nENGINE = ReplicatedSummingMergeTree('/a, b)', 'r', (x, y))\nORDER BY b": {"ReplicatedSummingMergeTree", "'/a, b)'", "'r'", "(x, y)"},
	} {
		definition := ReadDefinition(head + storage)
		same(t, storage, append([]string{definition.Engine}, definition.EngineArguments...), want)
		same(t, storage, definition.String(), head+storage)
	}
	changed := ReadDefinition(head + " ENGINE = MergeTree() ORDER BY b")
	changed.Engine, changed.EngineArguments = "ReplacingMergeTree", []string{"v"}
	same(t, "a changed engine", changed.String(), head+" ENGINE = ReplacingMergeTree(v) ORDER BY b")
}

func TestSplitScript(t *testing.T) {
	for script, want := range map[string][]Piece{
		"-- It's first; really.\nSELECT ';', 'a\\';--', 'b'';';;\nSELECT 1 AS `x;` -- last": {
			{`SELECT ';', 'a\';--', 'b'';'`, "SELECT", 2}, {"SELECT 1 AS `x;`", "SELECT", 3},
		},
		"create table a (x UInt8)\nCREATE TABLE b (y UInt8)\\G": {{"create table a (x UInt8)", "CREATE", 1}, {"CREATE TABLE b (y UInt8)", "CREATE", 2}},
		`CREATE TABLE a\n(x String DEFAULT \'\')` + "\nUSE b":   {{"CREATE TABLE a\n(x String DEFAULT '')", "CREATE", 1}, {"USE b", "USE", 2}},
		"; /* nothing */": nil,
	} {
		got, err := SplitScript(script)
		if err != nil {
			t.Errorf("%s: %v", script, err)
		}
		same(t, script, got, want)
	}
	for script, want := range map[string]string{
		"┌─statement─┐": "drawn by the ClickHouse client", "INSERT INTO t FORMAT CSV\nit's\n\nCREATE TABLE u (x UInt8)": "hides the statements",
	} {
		if _, err := SplitScript(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", script, err, want)
		}
	}
}

func BenchmarkTargetOf(b *testing.B) {
	statement := clickhouse.Statement{SQL: "ALTER TABLE events DELETE WHERE " + strings.Repeat("id = 1 OR ", 1000) + "false"}
	for b.Loop() {
		TargetOf(statement, "INSERT INTO", "ALTER TABLE", "DELETE FROM", "TRUNCATE TABLE", "UPDATE")
	}
}
