package doctor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
	"github.com/griddlehq/griddle/internal/testenv"
)

func readFiles(t *testing.T, pattern string) []File {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return mapped(names, func(name string) File {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return File{name, content}
	})
}

func wantClean(t *testing.T, report Report, err error) {
	t.Helper()
	if err != nil || len(report.Findings)+len(report.Notes) > 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestASoundSchemaHasNoFindings(t *testing.T) {
	t.Parallel()
	report, err := ExamineFiles(t.Context(), chtest.NewEmbedded(t), readFiles(t, "testdata/sound.sql"), readFiles(t, "testdata/sound_queries.sql"), Options{})
	wantClean(t, report, err)
}

func TestGriddlesOwnSchemaAndSQLHaveNoFindings(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	if err := schema.Migrate(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	// A plan lists each statement under its tag, and then its parameters.
	var workload []Statement
	for _, plan := range readFiles(t, testenv.Folder(t, "web/testdata/plans")+"/*") {
		for _, block := range strings.Split(string(plan.Content), "\n\n-- ")[1:] {
			statement := Statement{SQL: "-- " + block, Params: clickhouse.Params{}}
			for line := range strings.Lines(block) {
				if name, value, ok := strings.Cut(strings.TrimSpace(line), " = "); ok && strings.HasPrefix(name, "-- ") {
					statement.Params[name[len("-- "):]] = clickhouse.Param{Text: value}
				}
			}
			workload = append(workload, statement)
		}
	}
	if len(workload) < 6 {
		t.Fatalf("found only %d statements in the plans", len(workload))
	}
	report, err := Examine(t.Context(), db, workload, Options{})
	wantClean(t, report, err)

	report, err = ExamineFiles(t.Context(), db, readFiles(t, testenv.Folder(t, "schema/migrations")+"/*.sql"), nil, Options{})
	wantClean(t, report, err)
}

const faultySchema = `CREATE TABLE shop.people
(
    ` + "`id`" + ` UInt64 COMMENT 'Zoë\'s; id',
    ` + "`updated_at`" + ` DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(updated_at)
PARTITION BY toYYYYMM(updated_at)
ORDER BY id`

func TestADumpIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	db := &asksOnce{chtest.NewEmbedded(t), map[string][][]any{}}
	const other = "CREATE TABLE shop.other\n(\n    `id` UInt64\n)\nENGINE = MergeTree\nORDER BY id"
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "'", `\'`).Replace
	clean := other + ";\n" + faultySchema + ";\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":                  clean,
		"BOM and CRLF":           "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll("-- a comment\n"+clean, "\n", "\r"),
		"UTF-16":                 wide,
		"Latin-1":                strings.ReplaceAll(clean, "ë", "\xeb"),
		"no semicolons":          other + "\n" + faultySchema + "\n",
		"the client's escapes":   escape(other) + "\n" + escape(faultySchema) + "\n",
		"escapes and semicolons": escape(other) + ";\r\n" + escape(faultySchema) + ";\r\n",
		"comments":               "# one;\n-- it's two\n/* three; /* four */ */ ;;" + clean + "-- the end",
		"rows with no semicolon": other + ";\nINSERT INTO shop.other FORMAT CSV\n1\n2\n\n" + faultySchema,
		"an older form":          clean + "CREATE TABLE old (d Date, id UInt8, v UInt8) ENGINE = ReplacingMergeTree(d, (id, d), 8192, v)",
		"databases come and go":  strings.ReplaceAll(clean, "shop.", "a.") + strings.ReplaceAll(clean, "shop.", "b.") + "DROP DATABASE IF EXISTS a; RENAME DATABASE b TO shop",
		"goose":                  "-- +goose Up\n" + clean + "-- +goose Down\nDROP TABLE shop.people;",
		"dbmate, undoing first":  "-- migrate:down transaction:false\nDROP TABLE shop.people;\n-- migrate:up\n" + clean,
		"rows":                   clean + "INSERT INTO shop.other VALUES " + strings.Repeat("(12345678901234567), ", 60_000) + "(1);",
	} {
		report, err := ExamineFiles(t.Context(), db, scripts(text), nil, Options{})
		if err != nil || len(report.Findings) != 1 || report.Findings[0].Fix != "griddle rebuild shop.people --partition-by 'tuple()'" {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestAMetadataFolderNamesTablesByTheirFiles(t *testing.T) {
	t.Parallel()
	const attach = "ATTACH TABLE _ UUID '3f1e2d4c-1111-4222-8333-444455556666' (id UInt8, x String) ENGINE = "
	files := []File{{"shop/old%2Dpeople.sql", []byte(attach + "ReplacingMergeTree ORDER BY id")}, {"shop/log.sql", []byte(attach + "Log")}}
	report, err := ExamineFiles(t.Context(), chtest.NewEmbedded(t), files, scripts("SELECT x FROM log"), Options{})
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Table != "`old-people`" {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestUnreadableInputNamesItsLine(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	const table = "CREATE TABLE t (a UInt8) ORDER BY a;\n"
	for _, c := range []struct{ schema, queries, want string }{
		{table + "\nCREATE TABLE u (\n  a UInt8,,\n) ORDER BY a", "", `test.sql:4: syntax error at ","`},
		{table + "CREATE TABLE u (a UInt8) ORDER BY b", "", "test.sql:2: the table u has no column b"},
		{table + "ALTER TABLE u DROP COLUMN a", "", "test.sql:2: the table u has not been created"},
		{table + "INSERT INTO t FORMAT CSV\nit's\n\n" + table, "", "test.sql:3: a quote in the rows of this INSERT hides the statements after it: leave the rows out"},
		{"-- Nothing.", "", "test.sql: there is no CREATE TABLE in it"},
		{"┌─statement─┐\n│ CREATE", "", "test.sql:1: this is a table drawn by the ClickHouse client: save it again with --format TSVRaw"},
		{strings.Repeat(" ", MaxFileBytes+1), "", "test.sql: it is larger than 8 MiB"},
		{table, "SELECT 1;\nSELECT a\nFROM t WHERE a = 'open;\nSELECT 2", `test.sql:3: syntax error at "'open;"`},
		{table, "SELECT 1;\nSELECT a FROM t WHERE a =", "test.sql:2: syntax error: the statement ends too early"},
		{table, "SELECT a FROM t\nWHERE a = ?", `test.sql:2: syntax error at "?"; in place of a driver's or a template's placeholder, write a value or {name:Type}`},
		{table, "\nSELECT a FROM u", "test.sql:2: the schema has no table u"},
		{table, "SELECT a AS b FROM t WHERE b = 1 AND c = 2", "test.sql:1: the table t has no column c"},
	} {
		_, err := ExamineFiles(t.Context(), db, scripts(c.schema), scripts(c.queries), Options{})
		if failure, ok := errors.AsType[*InputError](err); !ok || failure.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestNoSourcePassesInSilence(t *testing.T) {
	t.Parallel()
	report, err := ExamineFiles(t.Context(), chtest.NewEmbedded(t),
		scripts("CREATE TABLE {db:Identifier}.t (at DateTime, id UUID) PARTITION BY toYYYYMM(at) ORDER BY at"),
		scripts("SELECT at FROM {db:Identifier}.t WHERE id = {id:UUID};\nSELECT 1 FROM {table:Identifier}, cluster('main', t)"), Options{})
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Rule != "unbounded-lookup" {
		t.Fatalf("got %+v, %v", report, err)
	}
	if diff := cmp.Diff([]string{
		"What test.sql:2 reads from {table:Identifier} was not examined. Name the table itself.",
		"What test.sql:2 reads from cluster() was not examined. Name the table itself.",
	}, report.Notes); diff != "" {
		t.Error(diff)
	}
}

func TestFlatteningKeepsTheRows(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	execute(t, db, "CREATE TABLE t (a UInt8, b UInt8) ORDER BY a; INSERT INTO t SELECT number % 3, number FROM numbers(6)")
	e := newTestExam(t, db)
	if err := e.readSchema(scripts("CREATE TABLE t (a UInt8, b UInt8) ORDER BY a")[0]); err != nil {
		t.Fatal(err)
	}
	for sql, selects := range map[string]int{
		"SELECT a + 1 AS b FROM (SELECT * FROM (SELECT * FROM t WHERE b > 2 OR b = 0)) AS s WHERE s.a < 2": 1,
		"WITH p AS (SELECT a FROM t WHERE b < 2) SELECT count(*) FROM p WHERE a IN p AND a NOT IN (5, 6)":  2,
		"WITH p AS (SELECT a FROM t WHERE b = 1) SELECT a FROM p UNION ALL SELECT q.a + 1 FROM p AS q":     2,
		"SELECT * FROM (SELECT b FROM t)":                2,
		"SELECT count() FROM (SELECT DISTINCT a FROM t)": 2,
		"SELECT a FROM (SELECT b AS a FROM t)":           2,
		"WITH t AS (SELECT number AS a FROM numbers(2)) SELECT a FROM (SELECT a FROM t WHERE a > 0) AS one": 3,
	} {
		parsed, err := e.parser.Parse(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		flat := e.flatten(parsed.Root, "").SQL()
		want, got := slices.Sorted(slices.Values(rowsOf(t, db, sql))), slices.Sorted(slices.Values(rowsOf(t, db, flat)))
		if !slices.Equal(want, got) || strings.Count(flat, "SELECT") != selects {
			t.Errorf("%s\nbecame %s\nwith the rows %q, want %q in %d SELECTs", sql, flat, got, want, selects)
		}
	}
}

func TestFilesAreNeverRun(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var reached atomic.Bool
	go func() {
		if conn, err := listener.Accept(); err == nil {
			reached.Store(true)
			_ = conn.Close()
		}
	}()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "private"), []byte("the secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("HOST", listener.Addr().String(), "DIR", dir).Replace
	db := &recordingDB{DB: chtest.NewEmbedded(t)}
	report, err := ExamineFiles(t.Context(), db, scripts(fill(`
CREATE DATABASE m ENGINE = MySQL('HOST', 'db', 'u', 'p');
CREATE TABLE a (x String) ENGINE = URL('http://HOST/', CSV);
CREATE TABLE b ENGINE = File(CSV, 'DIR/made') AS SELECT * FROM url('http://HOST/');
CREATE TABLE c (x String) ENGINE = Kafka('HOST', 't', 'g', 'CSV');
CREATE TABLE d AS remote('HOST', system.one);
CREATE TABLE e (k String, x String DEFAULT file('DIR/private')) ENGINE = MergeTree ORDER BY k SETTINGS disk = disk(type = 'local', path = 'DIR/disk/');
CREATE DICTIONARY f (x UInt64) PRIMARY KEY x SOURCE(HTTP(URL 'http://HOST/' FORMAT 'CSV')) LAYOUT(FLAT()) LIFETIME(0);
INSERT INTO FUNCTION file('DIR/made') SELECT 1;
BACKUP TABLE e TO File('DIR/backup');`)), scripts(fill(`
SELECT x, count() AS n FROM e WHERE k = file('DIR/private') AND toUInt8(file('DIR/private')) GROUP BY x ORDER BY n LIMIT 1 INTO OUTFILE 'DIR/made';
SELECT dictGet('f', 'x', 1) FROM a, b, c, d, url('http://HOST/') WHERE 1 IN (SELECT 1 FROM file('DIR/private'));`)), Options{ShowLiterals: true})
	if err != nil || len(report.Findings) != 1 {
		t.Fatalf("got %+v, %v", report, err)
	}
	entries, _ := os.ReadDir(dir)
	if reached.Load() || len(entries) != 1 || strings.Contains(fmt.Sprint(report), "the secret") {
		t.Errorf("reached the listener: %v; files: %v; report: %+v", reached.Load(), entries, report)
	}
	// The files' text went to the engine only as a value.
	for _, sql := range db.statements {
		if !strings.Contains(sql, "{sql:String}") && !strings.HasSuffix(sql, "FROM system.functions") {
			t.Errorf("the engine ran %s", sql)
		}
	}
}

func TestLiteralsAreMaskedUnlessAskedFor(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	tables := scripts(`CREATE TABLE t (at DateTime, email String, n UInt64, props String) PARTITION BY toYYYYMM(at) ORDER BY at;
CREATE VIEW v AS SELECT * FROM t WHERE n != 31337`)
	queries := scripts(`SELECT JSONExtractString(props, 'plan') AS plan, count() FROM v /* 4242 */ WHERE n = 4242 OR email IN ('a@b.c', $$a@b.c$$) AND at > now() - INTERVAL 7 DAY
GROUP BY 1 ORDER BY 2 LIMIT 10 SETTINGS log_comment = 'a@b.c';
SELECT n FROM t WHERE email = 'a@b.c';
SELECT sum(n + 4242) FROM t WHERE at > '2026-03-04'; SELECT max(n + 31337) FROM t WHERE at > '2026-03-04'`)
	masked, err := ExamineFiles(t.Context(), db, tables, queries, Options{})
	if err != nil {
		t.Fatal(err)
	}
	shown, err := ExamineFiles(t.Context(), db, tables, queries, Options{ShowLiterals: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, literal := range []string{"a@b.c", "4242", "31337", "2026-03-04"} {
		if strings.Contains(fmt.Sprint(masked), literal) || !strings.Contains(fmt.Sprint(shown), literal) {
			t.Errorf("%s: masked %+v\nshown %+v", literal, masked, shown)
		}
	}
	fixes := mapped(masked.Findings, func(f Finding) string { return f.Fix[strings.Index(f.Fix, "SELECT"):] })
	if diff := cmp.Diff([]string{
		"SELECT n FROM t WHERE (email = ?1) AND (at >= {from:DateTime}) AND (at < {to:DateTime});",
		"SELECT JSONExtractString(props, 'plan') AS plan, count() FROM t AS v WHERE (n != ?3) AND ((n = ?1) OR ((email IN (?2, ?2)) AND " +
			"(at > (now() - toIntervalDay(7))))) GROUP BY 1 ORDER BY 2 ASC, plan LIMIT 10 SETTINGS log_comment = ?2;",
		"SELECT sum(n + ?1), max(n + ?2) FROM t WHERE at > ?3;",
	}, fixes); diff != "" {
		t.Error(diff)
	}
}

func TestNoReportHoldsAPassword(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	tables := scripts(`CREATE TABLE t (k String, x String) ORDER BY k;
CREATE VIEW fixed AS SELECT * FROM mysql('h', 'db', 't', 'u', 'hunter2');
CREATE VIEW given AS SELECT * FROM mysql('h', 'db', 't', 'u', {password:String})`)
	ranked := func(with, from string) string {
		return with + " SELECT k, count() FROM " + from + " AND x != 'shown' GROUP BY k ORDER BY 2 LIMIT 1"
	}
	queries := []string{
		ranked("", "remote('h', db.t, 'u', 'hunter2') WHERE 1"),
		ranked("", `postgresql('h', db, t, u, "hunter2") WHERE 1`),
		ranked("", "mysql(shop, password = 'hunter2') WHERE 1"),
		ranked("", "t JOIN url('http://u:hunter2@h/', headers('Authorization' = 'Basic hunter2')) AS u USING k WHERE 1"),
		ranked("", "cluster('main', s3('http://h/', 'id', concat('hunter2', '!'))) WHERE 1"),
		ranked("", "t WHERE k IN remote('h', db.t, 'u', 'hunter2')"),
		ranked("", "t WHERE k IN (SELECT k FROM view(SELECT k FROM mongodb('mongodb://u:hunter2@h/db', 'c', 'k String')))"),
		ranked("", "t WHERE decrypt('aes-256-ofb', x, 'hunter2') != ''"),
		ranked("", "fixed WHERE 1"),
		ranked("", "given(password = 'hunter2') WHERE 1"),
		ranked("WITH 'hunter2' AS a, a AS b", "remote('h', db.t, 'u', b) WHERE 1"),
		ranked("", "t WHERE 1") + " SETTINGS format_avro_schema_registry_url = 'http://u:hunter2@h/'",
	}
	for _, options := range []Options{{}, {ShowLiterals: true}} {
		report, err := ExamineFiles(t.Context(), db, tables, scripts(strings.Join(queries, ";\n")), options)
		if err != nil || len(report.Findings) != len(queries) {
			t.Fatalf("got %+v, %v", report, err)
		}
		for _, f := range report.Findings {
			if strings.Contains(fmt.Sprint(f), "hunter2") || strings.Contains(f.Query, "'shown'") != options.ShowLiterals {
				t.Errorf("with %+v, got %+v", options, f)
			}
		}
	}

	compared := scripts("SET param_p = 'hunter2', param_q = 'shown'; SELECT {q:String} FROM remote('h', db.t, 'u', {p:String}), mysql('h', d, t, u, 'hunter2!')")
	c, err := newTestExam(t, db).readVariant(compared[0], sqlparse.Masks{})
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(c.Query, "hunter2") || !strings.Contains(c.Query, "shown") || !strings.Contains(c.statements[0].SQL, "d, t, u, 'hunter2!'") {
		t.Errorf("shows %s\nand runs %s", c.Query, c.statements[0].SQL)
	}
	_, err = ExamineFiles(t.Context(), db, tables, scripts("SELECT 1 FROM remote('h',, 'u', 'hunter2')"), Options{})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestFixesOfALayout(t *testing.T) {
	t.Parallel()
	db := chtest.NewEmbedded(t)
	for definition, want := range map[string]string{
		"`it's $(x)` (`a b` DateTime, `%s` String, v UInt8) ENGINE = ReplacingMergeTree(v) PARTITION BY `%s` ORDER BY `a b`": "" +
			"griddle rebuild '`it'\\''s $(x)`' --partition-by 'toYYYYMM(`a b`)'",
		"db.t ON CLUSTER main (id UInt8, at DateTime) ENGINE = SharedReplacingMergeTree('/path', 'r', at) ORDER BY id": `
ALTER TABLE db.t ON CLUSTER main ADD COLUMN row_version UInt64 DEFAULT toUInt64(toDateTime(at)) * 1000000;
CREATE TABLE db.t_next ON CLUSTER main AS db.t ENGINE = SharedReplacingMergeTree(row_version) PARTITION BY tuple() ORDER BY id;
INSERT INTO db.t_next SELECT * FROM db.t;
EXCHANGE TABLES db.t AND db.t_next ON CLUSTER main;`,
		"db.t (id UInt8, at DateTime, version UInt64) ENGINE = ReplicatedReplacingMergeTree('/path', 'r', at) ORDER BY id": `
griddle rebuild db.t --engine 'ReplicatedReplacingMergeTree(version)' --allow-regroup --writers-stopped`,
	} {
		report, err := ExamineFiles(t.Context(), db, scripts("CREATE TABLE "+definition), nil, Options{})
		if err != nil || len(report.Findings) != 1 || !strings.HasSuffix(report.Findings[0].Fix, want) {
			t.Fatalf("got %+v, %v", report, err)
		}
		if strings.HasSuffix(want, ";") {
			report, err = ExamineFiles(t.Context(), db, scripts("CREATE TABLE "+definition+";"+want+"DROP TABLE db.t_next"), nil, Options{})
			wantClean(t, report, err)
		}
	}
}

func TestAliasesAndViewsThatDoubleStayCheap(t *testing.T) {
	t.Parallel()
	tables, aliases := "CREATE TABLE v0 (a0 UInt8, x UInt8 ALIAS y, y UInt8 ALIAS x) ENGINE = ReplacingMergeTree PARTITION BY x ORDER BY a0;", "1"
	for i := range 32 {
		tables += fmt.Sprintf("CREATE VIEW v%d AS SELECT * FROM v%d, v%[2]d;", i+1, i)
		aliases += fmt.Sprintf(", a%d + a%[1]d AS a%d", i, i+1)
	}
	report, err := ExamineFiles(t.Context(), chtest.NewEmbedded(t), scripts(tables), scripts("SELECT * FROM v32; SELECT "+aliases+" FROM v0 WHERE a32 = 1"), Options{})
	if err != nil || len(report.Findings) != 2 {
		t.Errorf("got %+v, %v", report, err)
	}
}
