package attach_test

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/model/source"
)

func sortedKeys[V any](of map[string]V) []string { return slices.Sorted(maps.Keys(of)) }

// scanned is how many hours of an explained answer were read raw.
func (a answer) scanned() (hours float64) {
	for _, segment := range a.Meta.Segments {
		if segment.Tier != source.Precompute {
			hours += segment.To.Sub(segment.From).Hours()
		}
	}
	return hours
}

func TestOnlyWhatChangedIsDirty(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t ("+columns+") ENGINE = MergeTree ORDER BY ts"+unmerged, insert("t", 0, 6, 1), insert("t", 0, 6, 2))
	r.attach("t")
	r.ask("t", sums, `"warm":true`)
	r.askOf(source.Cache, "t", sums)

	scans := r.spy.Ran("attach/fingerprint")
	r.exec("OPTIMIZE TABLE t FINAL")
	if r.askOf(source.Cache, "t", sums); r.spy.Ran("attach/fingerprint") > scans {
		t.Error("a merge of known parts was scanned")
	}

	r.exec(insert("t", 8, 1, 3), "OPTIMIZE TABLE t FINAL", "ALTER TABLE t UPDATE note = 'unread' WHERE true")
	r.askOf(source.Cache, "t", sums)

	r.exec(insert("t", 3, 1, 4), "OPTIMIZE TABLE t FINAL")
	if got := r.askOf(source.Precompute, "t", sums, `"explain":true`); got.scanned() != 24 {
		t.Errorf("an insert into one day left %v hours to scan: %v", got.scanned(), got.Meta.Segments)
	}
}

func TestWhatAScanSawOfALaterStateIsNotKept(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t "+plain, insert("t", 0, 6, 1))
	r.attach("t")
	const question = `"measures":[{"op":"max","field":"id"},{"op":"count"}]`

	// A load is run again: the partition goes, the build scans, and the same rows come back.
	r.spy.Once("query/build", func(context.Context, *clickhouse.Statement) error {
		r.exec("ALTER TABLE t DROP PARTITION 0")
		r.spy.Once("attach/parts", func(context.Context, *clickhouse.Statement) error {
			r.exec(insert("t", 0, 3, 1))
			return nil
		})
		return nil
	})
	r.askOf(source.Precompute, "t", question, warm)

	// A row comes just before the scan, and goes before the parts are listed again.
	deleted := make(chan struct{})
	r.spy.Once("query/raw", func(context.Context, *clickhouse.Statement) error {
		r.exec("INSERT INTO t (ts, id) VALUES (START, 99)")
		r.spy.Once("attach/parts", func(context.Context, *clickhouse.Statement) error {
			defer close(deleted)
			r.exec("ALTER TABLE t DELETE WHERE id = 99")
			return nil
		})
		return nil
	})
	if got := r.ask("t", question, `"precompute":false`); !strings.Contains(string(got.Data), "99") {
		t.Fatalf("the scan missed the row: %s", got.Data)
	}
	<-deleted
	r.askOf(source.Raw, "t", question, `"precompute":false`)
}

func TestALargeTableIsFingerprintedInTheBackground(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts DateTime, n UInt8) ENGINE = MergeTree ORDER BY ts", "INSERT INTO t SELECT START + intDiv(number, 4), 1 FROM numbers(1100000)")
	r.attach("t")
	if got := r.askOf(source.Raw, "t", count); got.reason(source.Cache) != source.NotSurveyed || got.reason(source.Precompute) != source.NotSurveyed {
		t.Errorf("skipped %v", got.Meta.Skipped)
	}
	r.Ladder.Queue.Drain(t.Context())
	r.askOf(source.Precompute, "t", count)
}

func TestWhatCannotBeFollowedDeclinesByName(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t ("+columns+", twice UInt64 ALIAS n * 2 + (now() < ts)) ENGINE = MergeTree ORDER BY ts"+unmerged, insert("t", 0, 6, 1),
		"CREATE VIEW seen AS SELECT * FROM t",
		"CREATE TABLE summing ("+columns+") ENGINE = SummingMergeTree(n) ORDER BY (ts, id)", insert("summing", 0, 6, 1),
		"CREATE TABLE moving ("+columns+") ENGINE = ReplacingMergeTree ORDER BY id", insert("moving", 0, 6, 1),
		"CREATE TABLE patched "+plain, insert("patched", 0, 6, 1), "UPDATE patched SET n = 1 WHERE id = 1")
	f := func(table, field, written string, reason source.Reason) {
		t.Helper()
		question := `"measures":[{"op":"sum","field":"` + field + `"}]`
		r.attach(table)
		if got := r.askOf(source.Raw, table, question, warm); got.reason(source.Precompute) != reason {
			t.Errorf("%s skipped %v, want %s", table, got.Meta.Skipped, reason)
		}
		r.post(table, question, `"tier":"precompute"`).Want(http.StatusConflict, string(reason))

		const lenient = `"max_staleness":3600`
		before := r.askOf(source.Precompute, table, question, `"warm":true`, lenient)
		r.exec(insert(written, 1, 1, 2))
		if got := r.ask(table, question, lenient); got.Meta.Tier != source.Cache || !got.Meta.Stale || !got.Meta.AsOf.Equal(before.Meta.AsOf) {
			t.Errorf("%s with max_staleness: %+v", table, got.Meta)
		}
		for _, staleness := range []string{`"max_staleness":0`, `"max_staleness":0.000001`} {
			if got := r.askOf(source.Raw, table, question, staleness); string(got.Data) == string(before.Data) {
				t.Errorf("%s with %s lacks the insert", table, staleness)
			}
		}
	}
	f("seen", "n", "t", source.OpaqueEngine)
	f("summing", "n", "summing", source.OpaqueEngine)
	f("t", "twice", "t", source.ComputedOnRead)
	f("moving", "n", "moving", source.VersionsMove)
	f("patched", "n", "patched", source.HiddenPatches)
}

func TestABusyTableIsScannedAsItIsListed(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t "+plain, insert("t", 0, 6, 1))
	r.attach("t")
	r.askOf(source.Precompute, "t", sums, warm)
	if prefetches := r.spy.Ran("attach/prefetch"); prefetches != 0 {
		t.Errorf("a table at rest had %d prefetches", prefetches)
	}
	r.exec(insert("t", 5, 1, 2))
	r.askOf(source.Precompute, "t", sums, `"cache":false`)

	scans := r.spy.Ran("attach/fingerprint")
	r.exec(insert("t", 1, 1, 3))
	r.askOf(source.Precompute, "t", sums, warm)
	if more := r.spy.Ran("attach/fingerprint") - scans; more != 0 {
		t.Errorf("the second insert took %d scans of its own", more)
	}
}

func TestReplacedRowsStayReplaced(t *testing.T) {
	r := newRig(t, reader)
	r.exec(`CREATE TABLE t (ts DateTime, id UInt8, state String, version UInt8, gone UInt8, INDEX by_state state TYPE set(0) GRANULARITY 1)
		ENGINE = ReplacingMergeTree(version, gone) PARTITION BY (toDate(ts), state) ORDER BY id`,
		"INSERT INTO t VALUES (START, 1, 'open', 1, 0), (START, 2, 'open', 1, 0), (START, 3, 'open', 1, 0), (START, 4, 'open', 1, 0)",
		"INSERT INTO t VALUES (START, 1, 'paid', 2, 0), (START + 8 * 86400, 2, 'open', 2, 0), (START, 3, 'open', 2, 1)")
	r.attach("t")
	r.post("t", `"filters":[{"field":"state","op":"is","values":["open"]}],"group_by":[{"field":"id"}]`).
		Want(http.StatusOK, `{"measures":{"count":1},"groups":[{"key":4,`)
}

func TestSumsStayInTheirPartitions(t *testing.T) {
	r := newRig(t, reader)
	r.exec("CREATE TABLE t (ts Date, page String, n UInt64) ENGINE = SummingMergeTree PARTITION BY ts ORDER BY page",
		"INSERT INTO t VALUES ('DAY0', 'a', 1), ('DAY1', 'a', 10)", "INSERT INTO t VALUES ('DAY1', 'a', 100)")
	r.attach("t")
	r.post("t", `"from":"DAY1","to":"DAY2","measures":[{"op":"count"},{"op":"sum","field":"n"}]`).Want(http.StatusOK, `{"count":1,"sum_n":110}`)
}

func TestEdgesPrune(t *testing.T) {
	r := newRig(t, reader)
	f := func(table, timeType, engine string) {
		t.Helper()
		r.exec("CREATE TABLE "+table+" (ts "+timeType+", site UInt8, id UInt32) ENGINE = "+engine+" SETTINGS index_granularity = 64",
			"INSERT INTO "+table+" SELECT START + number * 10, number % 2, number FROM numbers(50000)")
		r.attach(table)
		got := r.ask(table, `"from":"DAY2T10:15:00Z","to":"DAY2T11:00:00Z","tier":"raw","measures":[{"op":"count"},{"op":"min","field":"id"}]`)
		if want := `{"measures":{"count":270,"min_id":20970}}`; string(got.Data) != want || got.Meta.RowsRead > 2000 {
			t.Errorf("%s gives %s from %d rows, want %s from a few", table, got.Data, got.Meta.RowsRead, want)
		}
	}
	f("by_hour", "DateTime64(3)", "MergeTree ORDER BY (site, toStartOfHour(ts), id)")
	f("by_local_hour", "DateTime64(9, 'Asia/Kathmandu')", "MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY (toStartOfHour(ts), id)")
	f("by_interval", "DateTime64(6, 'America/Lima')", "MergeTree ORDER BY (toStartOfInterval(ts, INTERVAL 10 MINUTE), id)")
	f("by_seconds", "DateTime", "MergeTree ORDER BY (intDiv(toUInt32(ts), 600), id)")
	f("by_whole_hour", "DateTime('Asia/Kathmandu')", "MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (site, toDate(ts), toStartOfHour(ts), id)")
	f("by_day_and_hour", "DateTime", "MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY (site, toStartOfHour(ts), id)")
	f("versioned", "DateTime64(3)", "ReplacingMergeTree ORDER BY (toStartOfHour(ts), id)")
}

func TestProjections(t *testing.T) {
	r := newRig(t, owner)
	r.exec(`CREATE TABLE t (ts DateTime64(3), kind Enum8('b' = 1, 'a' = 2), site String, n UInt64, price Decimal(9, 2), ms Nullable(Float32),
			PROJECTION theirs (SELECT toStartOfHour(ts) AS hour, kind, site, count(*) AS hits, sum(n), max(n), sum(price), sum(ms), count(ms), min(ms) GROUP BY hour, kind, site))
		ENGINE = MergeTree ORDER BY ts SETTINGS index_granularity = 256`,
		"INSERT INTO t SELECT START + number * 5, 1 + number % 2, 's', number, number / 100, nullIf(number % 5, 0) FROM numbers(100000)")
	r.attach("t").Want(http.StatusCreated, `"projections":["theirs"]`)
	const cheapest, edged = `"precompute":false,"cache":false`, `"from":"DAY0T00:15:00Z","to":"DAY5T10:15:00Z",`
	f := func(question string) {
		t.Helper()
		if got := r.askOf(source.Rollup, "t", edged+question, cheapest); got.Meta.RowsRead > 12_000 {
			t.Errorf("%s read %d of 100,000 rows", question, got.Meta.RowsRead)
		}
	}
	f(`"measures":[{"op":"sum","field":"n"},{"op":"max","field":"n"},{"op":"sum","field":"price"},{"op":"mean","field":"ms"},{"op":"min","field":"ms"}]`)
	f(`"timezone":"Asia/Kolkata","filters":[{"field":"site","op":"is","values":["s"]}],"group_by":[{"interval":"day"},{"field":"kind"}]`)
	f(`"measures":[{"op":"count","filters":[{"field":"kind","op":"is","values":["a"]}]},{"op":"max","field":"n","filters":[{"field":"site","op":"is","values":["none"]}]}]`)

	declines := func(question string, reason source.Reason) {
		t.Helper()
		r.post("t", question, `"tier":"rollup"`).Want(http.StatusConflict, string(reason))
	}
	declines(`"group_by":[{"field":"n"}]`, source.FieldNotCovered)
	declines(`"filters":[{"field":"n","op":"gt","values":[1]}]`, source.FilterNotCovered)
	declines(`"measures":[{"op":"min","field":"n"}]`, source.MeasureNotHeld)
	r.exec("INSERT INTO t (ts, n, ms) VALUES (START, 9223372036854775808, nan), (START, 9223372036854775808, 1)")
	declines(`"measures":[{"op":"mean","field":"n"}]`, source.MeasureNotHeld)
	declines(`"measures":[{"op":"sum","field":"ms"}]`, source.MeasureNotHeld)
}

func TestRollupAddAltersOnlyWithApply(t *testing.T) {
	t.Parallel()
	f := func(user string, status int, applied string) {
		t.Run(user, func(t *testing.T) {
			r := newRig(t, user)
			r.exec("CREATE TABLE t (ts DateTime('Asia/Kolkata'), kind String, n UInt32) ENGINE = MergeTree ORDER BY ts",
				"INSERT INTO t SELECT START + number * 20, toString(number % 2), number FROM numbers(20000)")
			r.attach("t")
			request := map[string]any{"project": r.project.Name, "source": "t", "field": "kind"}
			r.Call(r.AdminKey, http.MethodPost, "/v1/rollups", request).Want(http.StatusAccepted, "ADD PROJECTION IF NOT EXISTS griddle_rollup_kind", "MATERIALIZE")
			r.post("t", sums, `"tier":"rollup"`).Want(http.StatusConflict, string(source.NoRollup))

			request["apply"] = true
			if r.Call(r.AdminKey, http.MethodPost, "/v1/rollups", request).Want(status, applied); user == owner {
				// It ends after the mutation before it.
				r.exec("ALTER TABLE t DELETE WHERE kind = 'none'")
				if got := r.askOf(source.Rollup, "t", sums); got.Meta.RowsRead > 1000 {
					t.Errorf("read %d rows", got.Meta.RowsRead)
				}
			}
		})
	}
	f(owner, http.StatusAccepted, `"applied":true`)
	f(reader, http.StatusUnprocessableEntity, "GRANT ALTER ADD PROJECTION")
}
