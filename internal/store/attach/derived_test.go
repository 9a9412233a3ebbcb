package attach_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// attachWith attaches the table t under a name, with more JSON members.
func (r *rig) attachWith(name, members string) apptest.Reply {
	r.t.Helper()
	return r.tryAttach(json.RawMessage(`{"table":"` + r.database + `.t","time":"ts","name":"` + name + `",` + members + `}`))
}

func by(field string) string {
	return `"group_by":[{"field":"` + field + `","order_by":[{"field":"key"}]}]`
}

func TestDerivedFields(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, props String, meta Nested(key LowCardinality(String), value String), nanos UInt64, url String) ENGINE = MergeTree ORDER BY ts",
		`INSERT INTO t VALUES (START, '{"$browser":"Edge","a.b":{"it''s":1.5}}', ['plan', 'seats'], ['pro', '3'], 1500000, 'https://a.example/x'),
			(START + 86400, '{"$browser":"","a.b":{"it''s":"2"}}', ['seats'], ['many'], 500000, 'https://b.example/y'),
			(START + 86400, 'not JSON', [], [], 0, '')`)
	r.attachWith("t", `"tenant":"site","fields":[
		{"name":"browser","json":{"column":"props","path":["$browser"]}},
		{"name":"deep","json":{"column":"props","path":["a.b","it's"]},"number":true},
		{"name":"plan","entry":{"keys":"meta.key","values":"meta.value","key":"plan"}},
		{"name":"seats","entry":{"keys":"meta.key","values":"meta.value","key":"seats"},"number":true},
		{"name":"ms","expression":"nanos / 1e6"},
		{"name":"site","expression":"domain(url)"},
		{"name":"url","expression":"CASE WHEN nanos IN (0, 1) THEN '{p1:String}' WHEN NOT url LIKE '%/x' THEN path(url) END"},
		{"name":"pairs","expression":"arrayMap((k, v) -> k || '=' || v, meta.key, arrayMap(v -> upper(v), meta.value))"}]`).
		Want(http.StatusCreated, `{"name":"ms","type":"float"}`, `{"name":"browser","type":"string"}`)
	r.gives("t", by("browser"), "3 [:1 Edge:1 <nil>:1]")
	r.gives("t", by("plan"), "3 [pro:1 <nil>:2]")
	r.gives("t", by("url"), "3 [/y:1 {p1:String}:1 <nil>:1]")
	r.gives("t", by("pairs"), "3 [plan=PRO:1 seats=3:1 seats=MANY:1 <nil>:1]")
	const totals = `"measures":[{"op":"sum","field":"deep"},{"op":"sum","field":"ms"},{"op":"sum","field":"seats"}]`
	r.gives("t", totals, "3.5/2/3")
	r.exec(`ALTER TABLE t UPDATE props = '{"a.b":{"it''s":10}}' WHERE nanos = 0`)
	r.gives("t", totals, "13.5/2/3")
	r.postAs(r.project.Token("a.example"), "t", count).Want(http.StatusOK, `{"count":1}`)
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", `{"query":{"term":{"plan.keyword":"pro"}}}`).Want(http.StatusOK, `"browser":"Edge"`, `"value":1,`)

	r.exec("ALTER TABLE t DROP COLUMN props")
	r.post("t", by("browser")).Want(http.StatusUnprocessableEntity, "can no longer be worked out", "props")
	r.gives("t", by("plan"), "3 [pro:1 <nil>:2]")

	r.attachWith("failing", `"fields":[{"name":"n","expression":"toInt64(url)"}]`).Want(http.StatusCreated)
	for _, way := range []string{`"tier":"raw"`, `"tier":"auto"`} {
		r.post("failing", by("n"), way).Want(http.StatusUnprocessableEntity, "fails on some row")
	}
}

func TestAnExpressionMayReadOnlyItsRow(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, a String, projects String) ENGINE = MergeTree ORDER BY ts")
	for text, reason := range map[string]string{
		"file(a)": "file is not a function of one row", "ts < now()": "now is not", "dictGet('d', 'v', a)": "dictGet is not", "max(a)": "max is not",
		"arrayJoin([a])": "arrayJoin is not", "a = (SELECT 'x')": "only columns, values and functions", "a IN projects": "IN takes a list",
		"a FROM t": "one expression", "a, a": "one expression", "a SETTINGS final = 1": "one expression", "a FORMAT CSV": "one expression",
		"a UNION ALL SELECT a": "one expression", "(a AS b) = b": "alias", "a = {p1:String}": "only columns", "a +": "syntax error",
		"nope = 1": "nope is not a column", "a + 1": "Illegal types",
	} {
		quoted, _ := json.Marshal(text)
		r.attachWith("t", `"fields":[{"name":"f","expression":`+string(quoted)+`}]`).Want(http.StatusUnprocessableEntity, "fields[0]", reason)
		r.attachWith("t", `"where":`+string(quoted)).Want(http.StatusUnprocessableEntity, "where", reason)
	}
	r.attachWith("t", `"where":"a"`).Want(http.StatusUnprocessableEntity, "not true or false")
	for fields, reason := range map[string]string{
		`{"name":"f"}`: "exactly one of", `{"name":"ts","expression":"a"}`: "the time column's", `{"name":"f","expression":"(a, a)"}`: "no field can hold",
		`{"name":"f","expression":"a"},{"name":"f","expression":"a"}`: "another field",
	} {
		r.attachWith("t", `"fields":[`+fields+`]`).Want(http.StatusUnprocessableEntity, reason)
	}
}

func TestRowFilter(t *testing.T) {
	r := newRig(t, reader)
	r.exec(`CREATE TABLE t (ts DateTime, team UInt8, kind String, PROJECTION all_teams (SELECT toStartOfHour(ts), count() GROUP BY toStartOfHour(ts)),
			PROJECTION by_team (SELECT toStartOfHour(ts), team, count() GROUP BY toStartOfHour(ts), team)) ENGINE = MergeTree ORDER BY ts`+unmerged,
		"INSERT INTO t VALUES (START, 1, 'theirs'), (START, 2, 'ours'), (START + 86400, 2, 'ours')")
	r.attachWith("t", `"where":"team = 2 OR team > 200"`).Want(http.StatusCreated, `"rows":2,`, `"projections":["by_team"]`)
	r.gives("t", by("kind"), "2 [ours:2]")
	r.post("t", count, `"tier":"rollup"`).Want(http.StatusOK, `{"count":2}`)
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", "{}").Want(http.StatusOK, `"value":2,`)

	r.ask("t", count)
	r.exec("INSERT INTO t VALUES (START, 1, 'theirs')")
	r.askOf(source.Cache, "t", count)
	r.exec("OPTIMIZE TABLE t FINAL")
	r.askOf(source.Cache, "t", count)
	r.exec("ALTER TABLE t UPDATE team = 2 WHERE true")
	r.gives("t", by("kind"), "4 [ours:2 theirs:2]")

	r.exec("CREATE OR REPLACE TABLE t (ts DateTime, team UInt8, id UInt8, deleted UInt8) ENGINE = ReplacingMergeTree PARTITION BY deleted ORDER BY (team, ts, id)",
		"INSERT INTO t VALUES (START, 2, 1, 0), (START, 2, 2, 0), (START, 1, 3, 0)")
	r.attachWith("t", `"where":"team = 2 AND NOT deleted"`).Want(http.StatusCreated)
	r.gives("t", by("id"), "2 [1:1 2:1]")
	r.exec("INSERT INTO t VALUES (START, 2, 1, 1)")
	r.gives("t", by("id"), "1 [2:1]")

	r.exec("CREATE OR REPLACE TABLE t (ts DateTime) ENGINE = MergeTree ORDER BY ts")
	r.post("t", count).Want(http.StatusUnprocessableEntity, "row filter", "team is not a column")
}

func TestAliases(t *testing.T) {
	r := newRig(t, reader)
	names := r.database + ".names"
	r.exec("CREATE DICTIONARY names (id UInt64, name String) PRIMARY KEY id SOURCE(NULL()) LAYOUT(FLAT()) LIFETIME(0)",
		`CREATE TABLE t (ts DateTime, n UInt64, twice UInt64 ALIAS n * 2, more UInt64 ALIAS twice + 1, age Int64 ALIAS now() - ts, old Bool ALIAS age > 0,
			name String ALIAS dictGet('`+names+`', 'name', n)) ENGINE = MergeTree ORDER BY ts`)
	// With no row to look up, the grant is missed only by a scan.
	r.attach("t")
	r.exec("INSERT INTO t VALUES (START, 1), (START + 86400, 2)")
	grant := "GRANT dictGet ON " + names
	r.post("t", by("name")).Want(http.StatusUnprocessableEntity, grant)
	r.attach("t").Want(http.StatusCreated, `"unreadable":["column \"name\"`, grant)
	r.post("t", by("name")).Want(http.StatusUnprocessableEntity, grant)
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", "{}").Want(http.StatusOK, `"more":5`)

	r.gives("t", by("more"), "2 [3:1 5:1]")
	r.exec("ALTER TABLE t MODIFY COLUMN twice UInt64 ALIAS n * 20")
	r.gives("t", by("more"), "2 [21:1 41:1]")
	r.post("t", by("old"), `"tier":"precompute"`).Want(http.StatusConflict, string(source.ComputedOnRead))
}

func TestNestedArraysRunSideBySide(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, site String, meta Nested(key String, value String, n UInt64, price Decimal(9, 2))) ENGINE = MergeTree ORDER BY ts",
		`INSERT INTO t VALUES (START, 'a', ['plan', 'color'], ['pro', 'red'], [1, 10], [0.1, 1]), (START, 'a', ['color', 'plan'], ['pro', 'free'], [100, 1000], [2, 0.2]),
			(START + 86400, 'b', ['color', 'color'], ['red', 'red'], [10000, 100000], [3, 4]), (START + 86400, 'b', [], [], [], [])`)
	r.attach("t")
	test := func(array, op, value string) string {
		return `{"field":"meta.` + array + `","op":"` + op + `","values":["` + value + `"]}`
	}
	plan, pro := test("key", "is", "plan"), test("value", "is", "pro")
	const sum = `"measures":[{"op":"count"},{"op":"sum","field":"meta.n"}]`
	level := func(array string) string {
		return `{"field":"meta.` + array + `","order_by":[{"field":"key"}],` + sum + `}`
	}
	r.gives("t", `"filters":[`+plan+`],`+by("meta.value"), "2 [free:1 pro:1]")
	r.gives("t", `"filters":[`+plan+`],"measures":[{"op":"sum","field":"meta.price"}]`, "0.3")
	r.gives("t", `"filters":[`+plan+`,`+pro+`],`+sum, "1/1")
	r.gives("t", `"filters":[`+plan+`,`+test("value", "is_not", "pro")+`],`+sum, "1/1000")
	r.gives("t", `"filters":[`+test("key", "is_not", "plan")+`],`+sum, "2/110000")
	r.gives("t", `"filters":[`+plan+`,`+test("key", "is", "color")+`]`, "2")
	r.gives("t", `"filters":[{"any":[`+plan+`,{"field":"site","op":"is","values":["b"]}]},`+test("value", "is_not", "pro")+`],`+sum, "3/111000")
	r.gives("t", sum+`,"group_by":[`+level("key")+`,`+level("value")+`]`,
		"4/111111 [color:3/110110 [pro:1/100 red:2/110010] plan:2/1001 [free:1/1000 pro:1/1] <nil>:1/0 [<nil>:1/0]]")
	r.gives("t", `"group_by":[{"field":"meta.key","order_by":[{"field":"key"}],"measures":[{"op":"sum","field":"meta.n","filters":[`+pro+`]}]}]`, "4 [color:100 plan:1 <nil>:0]")
	r.gives("t", `"measures":[{"op":"count","filters":[`+plan+`,`+pro+`]}]`, "1")
	r.gives("t", `"filters":[`+pro+`],"group_by":[{"field":"meta.n","ranges":[{"to":50},{"from":50}]},{"field":"meta.key"}]`, "2 [..50:1 [plan:1] 50..:1 [color:1]]")
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", `{"query":{"term":{"meta.value":"free"}},"aggs":{"keys":{"terms":{"field":"meta.key"}}}}`).
		Want(http.StatusOK, `["pro","free"]`, `"buckets":[{"key":"plan","doc_count":1}]`)
}

func TestKeysThatAreDerivedFromTheTimePrune(t *testing.T) {
	r := newRig(t, reader)
	f := func(table, definition, stray string, mostRead uint64) {
		t.Helper()
		r.exec("CREATE TABLE "+table+" (ts DateTime64(9), site UInt8, id UInt32, "+definition+" SETTINGS index_granularity = 64",
			"INSERT INTO "+table+" (ts, site, id) SELECT START + number * 10, number % 2, number FROM numbers(50000)")
		r.attach(table)
		const edge = `"from":"DAY2T10:15:00Z","to":"DAY2T11:00:00Z","tier":"raw"`
		if got := r.ask(table, edge); got.outline() != "270" || got.Meta.RowsRead > mostRead {
			t.Errorf("%s gives %s from %d rows", table, got.outline(), got.Meta.RowsRead)
		}
		r.exec("INSERT INTO " + table + " (ts, k) SELECT toDateTime('DAY2 10:30:00'), " + stray)
		if got := r.ask(table, edge); got.outline() != "271" {
			t.Errorf("with a row that has a key of its own, %s gives %s", table, got.outline())
		}
		if got := r.ask(table, `"from":"DAY3T10:15:00Z","to":"DAY3T11:00:00Z","tier":"raw"`); got.outline() != "270" || got.Meta.RowsRead > mostRead {
			t.Errorf("on another day, %s gives %s from %d rows", table, got.outline(), got.Meta.RowsRead)
		}
	}
	f("logs", "k DateTime DEFAULT toDateTime(ts)) ENGINE = MergeTree PARTITION BY toDate(k) ORDER BY (site, k)", "START", 1000)
	f("days", "k Date DEFAULT ts) ENGINE = ReplacingMergeTree ORDER BY (site, k, id)", "toDate(START)", 10_000)
	f("numbered", "k UInt32 DEFAULT toYYYYMMDD(ts)) ENGINE = MergeTree ORDER BY (k, id)", "7", 10_000)
}
