package attach_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/testenv"
)

var full = flag.Bool("full", false, "make every change to every kind of table")

const (
	columns  = `ts DateTime, id UInt32, kind LowCardinality(String), n UInt64, note Nullable(String)`
	patching = `enable_block_number_column = 1, enable_block_offset_column = 1, lightweight_mutation_projection_mode = 'rebuild',
		deduplicate_merge_projection_mode = 'rebuild'`
	// A partition holds three days, and only a test merges it.
	byThreeDays = ` PARTITION BY intDiv(toUInt32(ts) - toUInt32(START), 259200) `
	unmerged    = ` SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, ` + patching

	plain     = `(` + columns + `, PROJECTION hourly (SELECT toStartOfHour(ts), kind, count(), sum(n) GROUP BY toStartOfHour(ts), kind)) ENGINE = MergeTree` + byThreeDays + `ORDER BY (kind, toStartOfHour(ts))` + unmerged
	replacing = `(` + columns + `) ENGINE = ReplacingMergeTree` + byThreeDays + `ORDER BY (toDate(ts), id)` + unmerged

	sums = `"measures":[{"op":"count"},{"op":"sum","field":"n"}],"group_by":[{"field":"kind","limit":2},{"interval":"day"}]`
	// Its window and its days both cut through hours.
	sketches = `"from":"DAY0T03:10:00Z","to":"DAY5T20:45:00Z","timezone":"Asia/Kolkata","filters":[{"field":"kind","op":"is_not","values":["a"]}],
		"measures":[{"op":"distinct","field":"id"},{"op":"percentile","field":"n","percentile":90},{"op":"count","field":"note"}],"group_by":[{"interval":"day"}]`
)

// insert adds rows to some days. The same salt gives the same rows, and any salt the same times and ids.
func insert(table string, firstDay, days, salt int) string {
	return fmt.Sprintf(`INSERT INTO %s (ts, id, kind, n, note) SELECT START + %d * 86400 + number * 4320, number %% 7,
		['a', 'b', 'c'][1 + cityHash64(number, %[3]d) %% 3], cityHash64(%[3]d, number) %% 1000, if(number %% 3 = 0, NULL, 'x') FROM numbers(%d)`,
		table, firstDay, salt, days*20)
}

// changes are the things that can be done to a table behind Griddle's back.
func (r *rig) changes(random *rand.Rand) map[string]func() {
	day, salt := func() int { return random.IntN(6) }, func() int { return random.IntN(1_000_000) }
	partition := func() string { return fmt.Sprint(" PARTITION ", random.IntN(2)) }
	aDay := func() string {
		return fmt.Sprintf(" WHERE toDate(ts) = 'DAY%d' AND id %% 2 = %d", day(), random.IntN(2))
	}
	stage := func() { r.exec("TRUNCATE staged", insert("staged", 0, 6, salt())) }
	newestPart := func() string {
		return r.value("SELECT argMax(name, max_block_number) FROM system.parts WHERE database = currentDatabase() AND table = 't' AND active AND name NOT LIKE 'patch%'")
	}
	return map[string]func(){
		"insert":             func() { r.exec(insert("t", 5, 1, salt())) },
		"backfill":           func() { r.exec(insert("t", 0, 4, salt())) },
		"insert, then merge": func() { r.exec(insert("t", day(), 1, salt()), "OPTIMIZE TABLE t FINAL") },
		"delete":             func() { r.exec("ALTER TABLE t DELETE" + aDay()) },
		"lightweight delete": func() { r.exec("DELETE FROM t" + aDay()) },
		"update":             func() { r.exec("ALTER TABLE t UPDATE n = n + 1" + aDay()) },
		"lightweight update": func() { r.exec("UPDATE t SET n = n + 7" + aDay()) },
		"patch, then merge":  func() { r.exec("UPDATE t SET n = n + 3 WHERE id = 1", "OPTIMIZE TABLE t FINAL") },
		"drop partition":     func() { r.exec("ALTER TABLE t DROP"+partition(), insert("t", 2, 2, salt())) },
		"truncate and load":  func() { r.exec("TRUNCATE t", insert("t", 0, 6, salt())) },
		"replace partition":  func() { stage(); r.exec("ALTER TABLE t REPLACE" + partition() + " FROM staged") },
		"attach partition":   func() { stage(); r.exec("ALTER TABLE t ATTACH" + partition() + " FROM staged") },
		"exchange":           func() { stage(); r.exec("EXCHANGE TABLES t AND staged") },
		"expire": func() {
			r.exec(fmt.Sprintf("ALTER TABLE t MODIFY TTL ts + INTERVAL 1 SECOND DELETE WHERE n %% 5 = %d", random.IntN(5)), "ALTER TABLE t REMOVE TTL")
		},
		// The rest leave as many rows in every hour as there were, and no mutation.
		"swap a part inside a merge": func() {
			at := day()
			r.exec(insert("t", at, 1, salt()))
			middle := newestPart()
			r.exec(insert("t", at, 1, salt()))
			r.ask("t", sums, warm)
			r.exec("ALTER TABLE t DROP PART '"+middle+"'", insert("t", at, 1, salt()), "OPTIMIZE TABLE t FINAL")
		},
		"deduplicate behind an insert": func() {
			at, twice := day(), salt()
			r.exec(insert("t", at, 1, twice), insert("t", at, 1, twice))
			r.ask("t", sums, warm)
			r.exec(insert("t", at, 1, salt()), "OPTIMIZE TABLE t FINAL DEDUPLICATE")
		},
	}
}

func TestEveryTierEqualsRawAfterEachChange(t *testing.T) {
	t.Parallel()
	// Without -full, a table that has a sample gets only those changes and a few others.
	f := func(name, user, definition, final string, seed uint64, sample []string, wanted ...source.Tier) {
		t.Run(name, func(t *testing.T) {
			r, random := newRig(t, user), rand.New(rand.NewPCG(seed, 6))
			r.exec("CREATE TABLE t "+definition, "CREATE TABLE staged "+definition, insert("t", 0, 6, 1))
			r.attach("t")
			changes, served := r.changes(random), map[source.Tier]int{}
			order := sortedKeys(changes)
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			if sample != nil && !*full {
				sample = append(sample, order[:2]...)
				order = slices.DeleteFunc(order, func(change string) bool { return !slices.Contains(sample, change) })
			}

			for step, change := range order {
				question := []string{sums, sums, sketches}[random.IntN(3)]
				if strings.Contains(change, "a part") || strings.Contains(change, "deduplicate") {
					question = sums
				}
				// Buckets and the cache are full when the change comes.
				r.ask("t", question, `"warm":true`)
				served[r.ask("t", question).Meta.Tier]++
				changes[change]()

				raw := r.ask("t", question, `"tier":"raw"`)
				for _, tier := range []string{"auto", "precompute", "rollup"} {
					reply := r.post("t", question, `"tier":"`+tier+`"`)
					if reply.Status == http.StatusConflict && tier != "auto" {
						continue
					}
					var got answer
					if reply.Decode(&got); string(got.Data) != string(raw.Data) || got.Meta.Stale {
						t.Fatalf("seed %d, after %q: %s gives\n%s\nbut raw gives\n%s", seed, order[:step+1], got.Meta.Tier, got.Data, raw.Data)
					}
					served[got.Meta.Tier]++
				}
				if question == sums {
					var data struct{ Measures json.RawMessage }
					want := r.value(`SELECT concat('{"count":', count(), ',"sum_n":', sum(n), '}') FROM t` + final + ` SETTINGS optimize_use_projections = 0`)
					if _ = json.Unmarshal(raw.Data, &data); string(data.Measures) != want {
						t.Fatalf("seed %d, after %q: raw gives %s, and plain SQL %s", seed, order[:step+1], data.Measures, want)
					}
				}
				if strings.Contains(change, "patch") || change == "lightweight update" {
					// Or a user who cannot see patches would be left with raw alone.
					r.exec("TRUNCATE staged", "INSERT INTO staged SELECT * FROM t"+final, "EXCHANGE TABLES t AND staged")
				}
			}
			for _, tier := range wanted {
				if served[tier] < 3 {
					t.Errorf("%s served only %d answers: %v", tier, served[tier], served)
				}
			}
		})
	}
	var every []string
	if !testenv.Long() {
		every = []string{"backfill", "swap a part inside a merge", "deduplicate behind an insert"}
	}
	f("with SELECT alone", reader, plain, "", 1, every, source.Cache, source.Precompute, source.Rollup)
	f("with system.parts", watcher, plain, "", 2, []string{"update", "lightweight update"}, source.Cache, source.Precompute, source.Rollup)
	f("replacing", reader, replacing, " FINAL", 3, []string{"backfill", "insert, then merge"}, source.Cache)
}
