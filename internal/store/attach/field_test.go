package attach_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/model/source"
)

func TestFields(t *testing.T) {
	r := newRig(t, reader)
	r.exec(`CREATE TABLE t (ts Nullable(DateTime64(6, 'Asia/Tokyo')), low LowCardinality(Nullable(String)), e Enum8('z, (' = 1, 'a' = 2), fixed FixedString(4),
			money Decimal(18, 2), f Float32, big UInt64, huge Int128, ok Bool, u UUID, ip4 IPv4, ip6 IPv6, day Date32, at DateTime('America/Lima'),
			tags Array(LowCardinality(String)), gaps Array(Nullable(UInt64)), m Map(LowCardinality(String), String), counts Map(UInt8, Nullable(UInt16)),
			j JSON(user.age UInt8), nest Nested(k String), `+"`odd name.\\\\`"+` SimpleAggregateFunction(max, Int8))
		ENGINE = MergeTree ORDER BY ()`,
		`INSERT INTO t VALUES
			(START + 5, 'x', 1, 'ab', 0.1, 1.5, 18446744073709551615, -170141183460469231731687303715884105728, true, '00000000-0000-0000-0000-000000000001', '10.0.0.1', '::1',
				'1960-01-02', 86400, ['a', 'b', 'a'], [18446744073709551615, NULL], {'k': '12', 'e': ''}, {1: 5}, '{"user":{"age":30},"ms":2.5,"os":"mac"}', ['n'], -1),
			(START + 86405, NULL, 2, 'ab', 0.2, nan, 7, 0, false, '00000000-0000-0000-0000-000000000001', '10.0.0.1', '::1',
				'1960-01-02', 86400, [], [2], {}, {1: NULL}, '{"ms":4}', [], -1),
			(NULL, 'timeless', 1, 'ab', 9, 9, 9, 0, true, '00000000-0000-0000-0000-000000000001', '10.0.0.1', '::1', '1960-01-02', 0, [], [], {}, {}, '{}', [], 0)`)
	r.attach("t").Want(http.StatusCreated, `{"name":"j.ms","type":"float"}`, `{"name":"j.user.age","type":"integer"}`)

	// keys asks for each field's groups, through buckets that hold them all.
	keys := func(want map[string]string) {
		t.Helper()
		for _, field := range sortedKeys(want) {
			name, _ := json.Marshal(field)
			question := `"group_by":[{"field":` + string(name) + `,"order_by":[{"field":"key"}]}]`
			got := r.ask("t", question, `"precompute":false`)
			if strings.Contains("big gaps low tags", field) {
				got = r.askOf(source.Precompute, "t", question, warm)
			}
			var data struct {
				Groups []struct{ Key json.RawMessage }
			}
			_ = json.Unmarshal(got.Data, &data)
			var listed []string
			for _, group := range data.Groups {
				listed = append(listed, string(group.Key))
			}
			if strings.Join(listed, " ") != want[field] {
				t.Errorf("%s has %s, want %s", field, listed, want[field])
			}
		}
	}
	keys(map[string]string{
		"low": `"x" null`, "e": `"a" "z, ("`, "fixed": `"ab"`, "money": `0.1 0.2`, "f": `1.5 null`, "big": `7 18446744073709551615`,
		"huge": `"-170141183460469231731687303715884105728" "0"`, "ok": `false true`, "u": `"00000000-0000-0000-0000-000000000001"`,
		"ip4": `"10.0.0.1"`, "ip6": `"::1"`, "day": `"1960-01-02T00:00:00Z"`, "at": `"1970-01-02T00:00:00Z"`,
		"tags": `"a" "b" null`, "gaps": `2 18446744073709551615`, "m.k": `"12" null`, "m.e": `"" null`, "m.k:number": `12 null`, "counts.1": `5 null`,
		"j.user.age": `0 30`, "j.ms": `2.5 4`, "j.ms:text": `"2.5" "4"`, "j.os": `"mac" null`, "j.unseen": `null`, "nest.k": `"n" null`, `odd name.\`: `-1`,
	})

	f := func(question, want string) {
		t.Helper()
		if got := r.askOf(source.Precompute, "t", question, warm); string(got.Data) != `{"measures":`+want+`}` {
			t.Errorf("%s gives %s, want %s", question, got.Data, want)
		}
	}
	f(`"measures":[{"op":"sum","field":"money"},{"op":"max","field":"big"},{"op":"sum","field":"f"},{"op":"sum","field":"j.ms"},{"op":"distinct","field":"big"},{"op":"max","field":"gaps"}]`,
		`{"distinct_big":2,"max_big":18446744073709551615,"max_gaps":18446744073709551615,"sum_f":1.5,"sum_j.ms":6.5,"sum_money":0.3}`)
	f(`"measures":[{"op":"count","name":"is","filters":[{"field":"big","op":"is","values":[18446744073709551615]}]},
		{"op":"count","name":"in","filters":[{"field":"big","op":"is","values":["18446744073709551615",7,-1]}]},
		{"op":"count","name":"neg","filters":[{"field":"big","op":"is","values":[-1]}]},
		{"op":"count","name":"over","filters":[{"field":"big","op":"gt","values":[18446744073709551614]}]}]`, `{"in":2,"is":1,"neg":0,"over":1}`)
	r.post("t", `"measures":[{"op":"sum","field":"big"}]`).Want(http.StatusUnprocessableEntity, "does not fit")
	r.post("t", `"range":"all"`).Want(http.StatusOK, `{"count":2}`)
}

func TestNumbersKeepTheirDigitsOnEveryTier(t *testing.T) {
	r := newRig(t, reader)
	r.exec(`CREATE TABLE t (ts DateTime, fine Decimal(38, 18), cents Nullable(Decimal(9, 2)), id Decimal(20, 0), zero Float64,
			PROJECTION p (SELECT toStartOfHour(ts), fine, id, zero, count(), sum(fine), sum(cents) GROUP BY toStartOfHour(ts), fine, id, zero))
		ENGINE = MergeTree ORDER BY ts`,
		`INSERT INTO t VALUES (START, '186667.2', 0.1, '12345678901234567890', -0.0), (START + 86400, '1.1', 0.2, '12345678901234567891', 0),
			(START + 86400, '0.3', NULL, '12345678901234567891', 0)`)
	r.attach("t")
	f := func(question string, want ...string) {
		t.Helper()
		for _, way := range []string{`"tier":"raw"`, `"tier":"rollup"`, `"tier":"precompute","warm":true`} {
			r.post("t", question, way).Want(http.StatusOK, want...)
		}
	}
	f(`"measures":[{"op":"sum","field":"fine"},{"op":"sum","field":"cents"}],"group_by":[{"field":"fine","limit":1}]`,
		`{"measures":{"sum_cents":0.3,"sum_fine":186668.6},"groups":[{"key":186667.2,`,
		`"total":{"sum_cents":0.3,"sum_fine":186668.6},"others":{"sum_cents":0.2,"sum_fine":1.4}`)
	f(`"filters":[{"field":"fine","op":"is","values":[186667.2,1.1]}],"group_by":[{"field":"zero"},{"field":"id"}]`,
		`{"key":0,"measures":{"count":2},"groups":[{"key":"12345678901234567890","measures":{"count":1}},{"key":"12345678901234567891",`)
	r.post("t", `"measures":[{"op":"mean","field":"id"}]`).Want(http.StatusOK, `{"mean_id":1234567890123456`)
}

func TestTimeColumns(t *testing.T) {
	r := newRig(t, reader)
	r.project.Call(http.MethodPatch, "/settings", `{"timezone":"America/Lima"}`).Want(http.StatusOK)
	f := func(table, timeType, values, window, want string) {
		t.Helper()
		r.exec("CREATE TABLE "+table+" (ts "+timeType+") ENGINE = MergeTree PARTITION BY toYYYYMM(ts) ORDER BY toDate(ts)", "INSERT INTO "+table+" VALUES "+values)
		r.attach(table)
		r.post(table, window, `"measures":[{"op":"count"},{"op":"min","field":"ts"}]`).Want(http.StatusOK, `{"measures":`+want+`}`)
	}
	const days = `('2026-02-28'), ('2026-03-01'), ('2026-03-02'), ('2026-03-03')`
	f("dates", "Date", days, `"from":"2026-03-01","to":"2026-03-03"`, `{"count":2,"min_ts":"2026-03-01T00:00:00-05:00"}`)
	f("cut_dates", "Date32", days, `"from":"2026-03-01T05:00:01Z","to":"2026-03-03T05:00:01Z"`, `{"count":2,"min_ts":"2026-03-02T00:00:00-05:00"}`)
	f("seconds", "DateTime('Pacific/Auckland')", `(0), (1772323200), (1772323201), (1772323202)`,
		`"from":"2026-03-01T00:00:00.001Z","to":"2026-03-01T00:00:01.001Z"`, `{"count":1,"min_ts":"2026-02-28T19:00:01-05:00"}`)
	f("every_second", "DateTime", `(86400), (4294967295)`, `"from":"1950-01-01","to":"2200-01-01"`, `{"count":2,"min_ts":"1970-01-01T19:00:00-05:00"}`)
	f("nanos", "DateTime64(9, 'UTC')", `('1960-01-01 00:00:00'), ('2026-02-28 23:59:59.999999999'), ('2026-03-01 00:00:00')`,
		`"from":"1950-01-01","to":"2026-03-01T00:00:00Z"`, `{"count":2,"min_ts":"1959-12-31T19:00:00-05:00"}`)
	r.post("nanos", `"from":"2026-01-01","to":"2290-01-01"`).Want(http.StatusOK, `{"count":2}`)
}

func TestAColumnMayHaveTheNameOfADocumentField(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, _id String, _index String) ENGINE = MergeTree ORDER BY ts", "INSERT INTO t VALUES (START, 'a', 'x'), (START + 1, 'a', 'y')")
	r.attach("t")
	r.post("t", `"measures":[{"name":"ids","op":"distinct","field":"_id"},{"name":"indexes","op":"distinct","field":"_index"}]`).Want(http.StatusOK, `{"ids":1,"indexes":2}`)
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", "{}").Want(http.StatusOK, `"_id":"a"`, `"_index":"t"`, `"value":2,`)
	const indexes = `{"sort":["_doc"],"aggs":{"indexes":{"terms":{"field":"_index"}}}}`
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/t/_search", indexes).Want(http.StatusOK, `{"key":"x","doc_count":1}`)

	r.exec("CREATE TABLE u (ts DateTime, _id UInt8, _index UInt8, _doc Int64) ENGINE = MergeTree ORDER BY ts", "INSERT INTO u VALUES (START, 1, 2, 3)")
	r.attach("u")
	r.Call(r.project.Keys.Secret, http.MethodPost, "/es/u/_search", indexes).Want(http.StatusOK, `"_id":1,"_index":2`, `"sort":[3]`, `{"key":"u","doc_count":1}`)
}

func TestTenants(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, customer UInt64) ENGINE = MergeTree ORDER BY ts",
		"INSERT INTO t VALUES (START, 7), (START, 7), (START, 18446744073709551615), (START, 0)")
	r.attach("t")
	r.postAs(r.project.Token("7"), "t", count).Want(http.StatusForbidden)
	r.tryAttach(map[string]string{"table": r.database + ".t", "name": "t", "time": "ts", "tenant": "customer"}).Want(http.StatusCreated)
	r.ask("t", count, `"warm":true`)
	for tenant, want := range map[string]string{"7": "2", "18446744073709551615": "1", "-1": "0", "acme": "0"} {
		r.postAs(r.project.Token(tenant), "t", count).Want(http.StatusOK, `{"count":`+want+`}`)
	}
	r.exec("INSERT INTO t VALUES ('2001-02-03 12:00:00', 8)")
	r.postAs(r.project.Token("8"), "t", count, `"range":"all"`).Want(http.StatusOK, `{"count":1}`, `"from":"2001-02-03T`)
	r.postAs(r.project.Token("7"), "t", count, `"range":"all"`).Want(http.StatusOK, `{"count":2}`, r.expand(`"from":"DAY0T`), `"rows_read":0`)
	r.Call(r.project.Token("7"), http.MethodPost, "/es/t/_search", "{}").Want(http.StatusForbidden)
}

func TestProblemsAreNamed(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, a String, b UInt8, c UInt8, d UInt8, state AggregateFunction(uniq, UInt8), tags Array(String), _slot UInt8, _part String) ENGINE = MergeTree ORDER BY ()",
		"CREATE DATABASE IF NOT EXISTS vault",
		"CREATE OR REPLACE TABLE vault.closed (ts DateTime) ENGINE = MergeTree ORDER BY ts",
		"CREATE OR REPLACE TABLE vault.partly (ts DateTime, a String, salary UInt32) ENGINE = MergeTree ORDER BY ts",
		"CREATE VIEW through AS SELECT * FROM vault.closed",
		"CREATE DATABASE IF NOT EXISTS "+r.own+"_local", "CREATE OR REPLACE TABLE "+r.own+"_local.events (ts DateTime) ENGINE = MergeTree ORDER BY ts",
		"CREATE VIEW local_rows AS SELECT * FROM "+r.own+"_local.events",
		"CREATE VIEW keys AS SELECT now() AS ts, document FROM "+r.own+".projects")
	refused := func(table, timeColumn, tenant string, fragments ...string) {
		t.Helper()
		r.tryAttach(map[string]string{"table": table, "time": timeColumn, "tenant": tenant}).Want(http.StatusUnprocessableEntity, fragments...)
	}
	table := r.database + ".t"
	refused("t", "ts", "", "DB.TABLE")
	refused(r.database+".nope", "ts", "", r.database+".nope does not exist")
	refused("shop_nope.t", "ts", "", "nor does the database shop_nope")
	refused("vault.closed", "ts", "", "GRANT SELECT ON vault.closed")
	refused(r.database+".through", "ts", "", "lacks a grant", "vault.closed")
	refused(table, "when", "", `no time column \"when\"`)
	refused(table, "a", "", `time column \"a\"`, "is a String")
	refused(table, "state", "", "unsupported type AggregateFunction(uniq, UInt8)")
	refused(table, "ts", "tags", `tenant column \"tags\"`, "Array(String)")
	refused("vault.partly", "ts", "salary", `no tenant column \"salary\" that Griddle's ClickHouse user may read`)
	refused(r.own+".events", "timestamp", "", "Griddle's own database")
	refused(r.own+"_local.events", "ts", "", "Griddle's own database")
	refused(r.database+".local_rows", "ts", "", "Griddle's own database")
	refused(r.database+".keys", "ts", "", "Griddle's own database")
	r.tryAttach(map[string]string{"table": table, "time": "ts", "name": "events"}).Want(http.StatusUnprocessableEntity, "already has a source named events")
	r.project.Call(http.MethodPost, "/attached", map[string]string{"table": table, "time": "ts"}).Want(http.StatusForbidden)

	r.tryAttach(map[string]string{"table": "vault.partly", "time": "ts"}).Want(http.StatusCreated)
	r.post("vault.partly", `"group_by":[{"field":"a"}]`).Want(http.StatusOK)
	r.attach("t").Want(http.StatusCreated, `"unsupported":[{"name":"state"`, `"declines":"opaque_engine"`)
	by := func(field string, status int, fragments ...string) {
		t.Helper()
		r.post("t", `"group_by":[{"field":"`+field+`"}]`).Want(status, fragments...)
	}
	by("state", http.StatusUnprocessableEntity, "unsupported type AggregateFunction")
	by("_slot", http.StatusUnprocessableEntity, "a name that Griddle's own statements use")
	r.exec("ALTER TABLE t DROP COLUMN b, DROP COLUMN _part, MODIFY COLUMN c String, MODIFY COLUMN d Nullable(UInt32), ADD COLUMN added String")
	by("b", http.StatusUnprocessableEntity, `column \"b\" (UInt8)`, "dropped or renamed")
	by("c", http.StatusUnprocessableEntity, `column \"c\"`, "from UInt8 to String")
	by("d", http.StatusOK)
	by("added", http.StatusOK)
	r.attach("t")
	by("c", http.StatusOK)
	r.exec("ALTER TABLE t RENAME COLUMN ts TO at")
	by("a", http.StatusUnprocessableEntity, `time column \"ts\"`, "dropped or renamed")
	r.exec("DROP TABLE t")
	by("a", http.StatusUnprocessableEntity, table+" does not exist")

	path := r.project.Path + "/attached"
	r.Call(r.AdminKey, http.MethodGet, path, nil).Want(http.StatusOK, `"failure":"table `+table, `"name":"vault.partly"`)
	r.Call(r.AdminKey, http.MethodDelete, path+"/t", nil).Want(http.StatusNoContent)
	r.Call(r.AdminKey, http.MethodDelete, path+"/t", nil).Want(http.StatusNotFound)
	by("a", http.StatusUnprocessableEntity, "is not a source")
	r.Call(r.NewProject("other").Keys.Secret, http.MethodPost, "/v1/projects/other/query", `{"source":"vault.partly"}`).Want(http.StatusUnprocessableEntity, "is not a source")
}
