package metering_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/usage"
)

func TestAReadKeepsToItsState(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared database ", shared), func(t *testing.T) {
			s := newShop(t)
			s.db.shared = shared
			s.write(call("1", march(2, 0), 1), call("2", march(3, 0), 2), sample("1", "a", march(2, 0), 3))
			for metric, late := range map[string]usage.Record{"calls": call("3", march(2, 0), 10), "disk": sample("2", "b", march(1, 0), 10)} {
				request := fmt.Sprintf(`"metric":%q,`+inMarch, metric)
				before := s.meter()
				s.db.beforeRead.Store(new(func() error {
					_, err := s.app.Usage.Write(t.Context(), s.id, []usage.Record{late})
					return err
				}))
				answer := s.askOf(before, request)
				if answer.Total.String() != "3" || metric == "calls" && answer.Meta.Tier != source.Rollup {
					t.Errorf("%s: a write under the read gave %s on %s", metric, answer.Total, answer.Meta.Tier)
				}
				s.wantTotal("13", request)
				if again := s.askOf(before, request); again.Total.String() != "3" {
					t.Errorf("%s: the old state gave %s the second time", metric, again.Total)
				}
			}
		})
	}
}

func TestAShadowReadCatchesARollupThatCountsTooMuch(t *testing.T) {
	s := newShop(t)
	s.app.Ladder.VerifySample = 1
	s.write(call("1", march(2, 0), 1), call("2", march(3, 0), 2))
	const request = `"metric":"calls","cache":false,` + inMarch
	s.wantTotal("3", request)
	s.app.Ladder.Shadows.Drain(t.Context())

	// A row from the future that no commit announced is beyond the pin, which only a raw scan applies.
	s.must(s.db.Exec(t.Context(), clickhouse.Statement{SQL: "INSERT INTO usage SELECT * REPLACE (arrival * 2 AS arrival) FROM usage WHERE id = '2'"}))
	s.wantTotal("5", request)
	s.app.Ladder.Shadows.Drain(t.Context())

	s.must(s.app.Ladder.Requests.Flush(t.Context()))
	report, err := s.app.Ladder.Requests.Performance(t.Context(), s.id, time.Hour, 10)
	s.must(err)
	if want := (requestlog.ShadowCounts{Matched: 1, Differed: 1}); report.Shadow != want {
		t.Errorf("the shadow reads are %+v, want %+v", report.Shadow, want)
	}
}

func TestACutOffCountsTheCommitInFlight(t *testing.T) {
	s := newShop(t)
	s.write(call("1", march(2, 0), 1), call("2", march(3, 0), 2))
	inserted, resume := make(chan struct{}), make(chan struct{})
	s.db.afterInsert.Store(new(func() error {
		close(inserted)
		<-resume
		return nil
	}))
	go func() { _, _ = s.app.Usage.Write(t.Context(), s.id, []usage.Record{call("3", march(2, 0), 10)}) }()
	<-inserted

	// The row is in the table, but not yet acknowledged.
	during, now := s.meter(), time.Now()
	asOf := s.wantTotal("3", `"metric":"calls",`+inMarch).Meta.AsOf
	close(resume)
	before := func(cutoff time.Time) string {
		return fmt.Sprintf(`"metric":"calls","received_before":%q,`+inMarch, cutoff.Format(time.RFC3339Nano))
	}
	if got := s.askOf(during, before(now)).Total.String(); got != "13" {
		t.Errorf("a cut-off after the commit began gave %s", got)
	}
	s.restart()
	s.write(call("4", march(2, 0), 100))
	s.wantTotal("13", before(now))
	s.wantTotal("3", before(asOf))
}

func TestAResendAfterAFailedWriteCountsOnce(t *testing.T) {
	s := newShop(t)
	s.wantTotal("0", `"metric":"calls",`+inMarch)
	s.db.afterInsert.Store(new(func() error { return errors.New("the connection broke") }))
	if _, err := s.app.Usage.Write(t.Context(), s.id, []usage.Record{call("1", march(2, 0), 5)}); err == nil {
		t.Fatal("the write was acknowledged")
	}
	if receipt := s.write(call("1", march(2, 0), 5)); receipt.Duplicates != 1 {
		t.Errorf("got %+v", receipt)
	}
	s.wantTotal("5", `"metric":"calls",`+inMarch)
}

func TestConcurrentFirstWritesFixOneType(t *testing.T) {
	s := newShop(t)
	types, accepted := []usage.Type{usage.Event, usage.Gauge}, make(chan usage.Type)
	record := func(n int) usage.Record {
		return usage.Record{ID: fmt.Sprint(n), Tenant: fmt.Sprint(n), Metric: "m", Type: types[n%2], Time: march(1, 0)}
	}
	for n := range 8 {
		go func() {
			if receipt, _ := s.app.Usage.Write(t.Context(), s.id, []usage.Record{record(n)}); receipt.Accepted == 0 {
				accepted <- ""
			} else {
				accepted <- types[n%2]
			}
		}()
	}
	counts := map[usage.Type]int{}
	for range 8 {
		counts[<-accepted]++
	}
	if counts[""] != 4 || len(counts) != 2 {
		t.Fatalf("accepted by type: %v", counts)
	}
	s.restart()
	if receipt := s.write(record(8 + counts[usage.Event]/4)); len(receipt.Rejected) != 1 {
		t.Errorf("after a restart the other type gave %+v", receipt)
	}
}

func TestProjectionsServeReads(t *testing.T) {
	s := newShop(t)
	var records []usage.Record
	for n := range 40_000 {
		busy := call(fmt.Sprint(n), march(1, 0).Add(time.Duration(n)*5*time.Second), 1)
		busy.Dimensions = map[string]string{"sdk": fmt.Sprint(n % 3), "team": fmt.Sprint(n % 2)}
		records = append(records, busy, sample(fmt.Sprint(n), fmt.Sprint(n%2), march(-27, 0).Add(time.Duration(n)*2*time.Minute), int64(n)))
	}
	s.write(records...)
	table, _ := usage.FindTable(t.Context(), 0, usage.SourceName)
	_, err := s.app.Rollups.Add(t.Context(), table, "team", false)
	s.must(err)
	for ready := false; !ready; time.Sleep(10 * time.Millisecond) {
		listing, err := s.app.Rollups.List(t.Context(), table)
		s.must(err)
		status, _ := listing.Find("team")
		ready = status.Ready
	}
	for request, want := range map[string]string{
		`"metric":"calls",` + inMarch:                                            "40000",
		`"metric":"calls","group_by":["sdk"],"interval":"day",` + inMarch:        "40000",
		`"metric":"calls","group_by":["team"],"aggregate":"max",` + inMarch:      "1",
		`"metric":"calls","group_by":["tenant"],"aggregate":"min",` + inMarch:    "1",
		`"metric":"calls","tenant":"acme","aggregate":"count",` + inMarch:        "40000",
		`"metric":"disk","from":"2025-03-30","to":"2025-03-31"`:                  "79997",
		`"metric":"disk","from":"2025-06-01","to":"2025-07-01","interval":"day"`: "79997",
	} {
		if meta := s.wantTotal(want, request).Meta; meta.RowsRead > 10_000 {
			t.Errorf("%s read %d rows on %s", request, meta.RowsRead, meta.Tier)
		}
	}
}

func TestRetentionKeepsLiveSeries(t *testing.T) {
	s := newShop(t)
	end := sample("5", "closed", march(2, 0), 0)
	end.Ended = true
	s.write(call("1", march(9, 23), 1), call("2", march(10, 0), 2), end,
		sample("1", "live", march(-40, 0), 5), sample("2", "live", march(3, 0), 6), sample("3", "live", march(3, 0), 7),
		sample("4", "closed", march(-40, 0), 100), sample("6", "live", march(20, 0), 8))
	const kept = `"metric":"disk","aggregate":"integral","from":"2025-03-10","to":"2025-03-21"`
	want := fmt.Sprint((10*7 + 8) * 86400)

	s.must(s.app.Usage.Expire(t.Context(), march(40, 12)))
	s.wantTotal("3", `"metric":"calls",`+inMarch)
	s.wantTotal(want, kept)
	_, err := s.app.Projects.Configure(t.Context(), s.id, func(_ *string, settings *project.Settings) { settings.UsageRetentionDays = 30 })
	s.must(err)
	s.must(s.app.Usage.Expire(t.Context(), march(40, 12)))
	s.wantTotal("2", `"metric":"calls","max_staleness":600,`+inMarch)
	s.wantTotal(want, kept)
	metrics, err := s.meter().Source.Metrics(t.Context())
	if err != nil || len(metrics) != 2 || metrics[0].Records != 1 || metrics[1].Records != 3 {
		t.Errorf("left: %+v, %v", metrics, err)
	}
	s.write(sample("4", "closed", march(-40, 0), 100))
	s.wantTotal(want, kept)
}

func TestBucketsServeUsage(t *testing.T) {
	s := newShop(t)
	s.write(call("1", march(2, 0), 1), call("2", march(3, 0), 2), call("3", march(9, 5), 4))
	const request = `"metric":"calls","group_by":["region","plan"],"interval":"week","cache":false,` + inMarch
	want := func(total, steer string, tier source.Tier) {
		t.Helper()
		answer := s.wantTotal(total, request+steer)
		if raw := s.wantTotal(total, request+`,"tier":"raw"`); answer.Meta.Tier != tier || fmt.Sprint(answer.Data) != fmt.Sprint(raw.Data) {
			t.Errorf("%s gave %v, where %s should give %v", answer.Meta.Tier, answer.Data, tier, raw.Data)
		}
	}
	want("7", "", source.Raw)
	want("7", `,"warm":true`, source.Precompute)
	s.write(call("late", march(2, 1), 10))
	want("17", "", source.Precompute)
	_, err := s.app.Usage.Purge(t.Context(), s.id, "", "", calendar.Window{From: march(1, 0), To: march(3, 0)})
	s.must(err)
	want("6", `,"warm":true`, source.Precompute)
}
