package sqlparse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

func newParser(t testing.TB, db clickhouse.DB) *sqlparse.Parser {
	t.Helper()
	parser, err := sqlparse.NewParser(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	return parser
}

func mapped(nodes []*sqlparse.Node, text func(*sqlparse.Node) string) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, text(n))
	}
	return texts
}

// The reader decides no precedence, and leans on the formatter's brackets. This holds it to the parser's own tree.
func TestExpressionsHaveClickHousesOwnTree(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	parser := newParser(t, db)
	operators := strings.Split("OR,AND,=,!=,<,>=,+,-,*,/,%,||,DIV,LIKE,NOT LIKE,IN,GLOBAL NOT IN,<=>,IS DISTINCT FROM,IS NULL AND,= NOT,* -", ",")
	expressions := []string{
		"a BETWEEN b AND c AND d", "a ? b : c + d", "CASE WHEN a THEN b ELSE c END", "NOT a = b", "NOT (a) + b", "-a[b] * c", "(a, b).1 + t.2",
		"m[a][b]", "arrayMap((x, y) -> x + y > z, a, b)", "a IS NOT NULL = b", "a + INTERVAL b DAY", "count(DISTINCT a)", "and(a, b) OR c", "f(a AS b) + (c AS d)",
	}
	for _, first := range operators {
		for _, second := range operators {
			expressions = append(expressions, fmt.Sprintf("a %s b %s c", first, second))
		}
	}
	sql := "SELECT " + strings.Join(expressions, ", ")
	parsed, err := parser.Parse(t.Context(), sql)
	if err != nil {
		t.Fatal(err)
	}
	lines, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: "EXPLAIN AST " + sql})
	if err != nil {
		t.Fatal(err)
	}
	// Both are written as one line for each function or name, indented by the functions around it.
	var want []string
	for _, line := range lines[4:] {
		depth, fields := (len(line)-len(strings.TrimLeft(line, " "))-4)/2, strings.Fields(line)
		if strings.HasPrefix(line, "    ") && depth == 0 && fields[0] != "ExpressionList" {
			want = append(want, "")
		}
		if fields[0] == "Function" || fields[0] == "Identifier" {
			want[len(want)-1] += fmt.Sprint(depth, fields[1], " ")
		}
	}
	var outline func(n *sqlparse.Node, depth int) string
	outline = func(n *sqlparse.Node, depth int) string {
		if n.Of(sqlparse.Literal) {
			return ""
		}
		return fmt.Sprint(depth, n.Name, " ") + strings.Join(mapped(n.Args, func(arg *sqlparse.Node) string { return outline(arg, depth+1) }), "")
	}
	items := parsed.Root.Items("SELECT")
	if len(items) != len(expressions) || len(want) != len(expressions) {
		t.Fatalf("%d expressions became %d items and %d trees", len(expressions), len(items), len(want))
	}
	for i, item := range items {
		if got := outline(item, 0); !strings.EqualFold(got, want[i]) {
			t.Errorf("%s: got %s, want %s", expressions[i], got, want[i])
		}
	}
}

func TestClausesAreFoundAndPrintAsTheyWere(t *testing.T) {
	t.Parallel()
	parser := newParser(t, chtest.NewEmbedded(t))
	for sql, want := range map[string]string{
		"WITH 1 AS one, c AS (SELECT 1) SELECT DISTINCT * EXCEPT a APPLY sum, t.* FROM t":                                        "WITH:2 SELECT:2 FROM:1",
		"SELECT LIMIT, WHERE FROM t WHERE HAVING = -1 GROUP BY a, b WITH ROLLUP WITH TOTALS HAVING c":                            "SELECT:2 FROM:1 WHERE:1 GROUP BY:2 WITH ROLLUP:0 WITH TOTALS:0 HAVING:1",
		"SELECT a FROM db.t AS x FINAL SAMPLE 1 / 10 OFFSET 1 / 2 ANY LEFT JOIN (SELECT 1) AS y ON x.a = y.a PREWHERE a WHERE b": "SELECT:1 FROM:1 PREWHERE:1 WHERE:1",
		"SELECT a FROM t ORDER BY a DESC NULLS FIRST, b ASC WITH FILL FROM 1 TO 2 LIMIT 1, 2 BY a LIMIT 10, 5 SETTINGS a = 1":    "SELECT:1 FROM:1 ORDER BY:2 LIMIT BY:2 BY:1 LIMIT:2 SETTINGS:1",
		"SELECT any(x) RESPECT NULLS OVER w, j.a.:Int64, {p:Array(String)} WINDOW w AS (PARTITION BY a, b) QUALIFY z OFFSET 5":   "SELECT:3 WINDOW:1 QUALIFY:1 OFFSET:1",
		"SELECT a FROM t GROUP BY GROUPING SETS ((a), (a, b), ()) ORDER BY ALL ASC":                                              "SELECT:1 FROM:1 GROUP BY:1 ORDER BY:1",
		"SELECT 1 UNION ALL (SELECT 2) EXCEPT (SELECT 3) UNION DISTINCT SELECT 4 LIMIT 1":                                        ":1 :1 :1 :2",
	} {
		parsed, err := parser.Parse(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(mapped(parsed.Root.Args, func(clause *sqlparse.Node) string { return fmt.Sprint(clause.Name, ":", len(clause.Args)) }), " ")
		if got != want || parsed.Root.SQL() != sql {
			t.Errorf("%s\nprints as %s\nand has %s, want %s", sql, parsed.Root.SQL(), got, want)
		}
	}
}

func FuzzAStatementPrintsAsOneThatParses(f *testing.F) {
	parser := newParser(f, chtest.NewEmbedded(f))
	f.Add("select `a``b`.1, x'00', $$;$$ /* ; */ from (select * from t final) array join a as b where a in (1, -(-1)) format Null")
	f.Add("CREATE TABLE t (a Map(String, Tuple(b UInt8)) CODEC(ZSTD(3)), INDEX i a TYPE set(0)) ENGINE = MergeTree ORDER BY () TTL d + INTERVAL 1 DAY")
	f.Add("ALTER TABLE t UPDATE a = 1 WHERE (")
	f.Fuzz(func(t *testing.T, sql string) {
		if parsed, err := parser.Parse(t.Context(), sql); err == nil {
			if _, err := parser.Parse(t.Context(), parsed.Root.SQL()); err != nil {
				t.Errorf("%q prints as %q: %v", sql, parsed.Root.SQL(), err)
			}
		}
	})
}

func TestARememberingParserGivesEachStatementItsOwnTimes(t *testing.T) {
	parser := newParser(t, chtest.New(t))
	remembering := parser.Remembering()
	for _, template := range []string{
		"SELECT -%[1]d, %[1]d::UInt64, [%[1]d, 1], %[1]d.5, DATE '%[2]s', '%[2]s 10:00:00.5'::DateTime64 FROM t WHERE a BETWEEN %[1]d AND %[1]d000",
		"SELECT 'at %[1]d', `%[2]s`, '%[2]s', 9182736450000, %[1]d",
		"SELECT %[1]d, '%[2]s' FROM",
	} {
		for seconds, date := range map[int]string{1700000000: "2026-01-02", 1800000001: "2027-11-30"} {
			sql := fmt.Sprintf(template, seconds, date)
			want, wantErr := parser.Parse(t.Context(), sql)
			got, err := remembering.Parse(t.Context(), sql)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got.Root.SQL() != want.Root.SQL() {
				t.Errorf("%s gives %v and %v, want %v and %v", sql, got.Root, err, want.Root, wantErr)
			}
		}
	}
}
