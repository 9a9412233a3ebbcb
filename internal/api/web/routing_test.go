package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/api/web"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/traffic"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
	"github.com/griddlehq/griddle/internal/store/event"
)

func TestRoutingByRowsRead(t *testing.T) {
	t.Parallel()
	server := apptest.New(t)
	p := server.NewProject("site")
	p.Call(http.MethodPatch, "/settings", `{"disabled_tiers":["compact"]}`).Want(http.StatusOK)
	const total = 150_000
	events := slices.Collect(traffic.Generate(traffic.Options{Events: total, Days: 20, Seed: 1, End: firstDay.Add(20 * day)}))
	if _, err := server.Events.Write(t.Context(), p.ID, events); err != nil {
		t.Fatal(err)
	}
	whole := object{"from": "2026-03-27", "to": "2026-04-16", "uniques": "sketch", "cache": false}
	f := func(tile string, request object, tier source.Tier, least, most uint64) {
		t.Helper()
		got, meta := ask(p, tile, with(whole, request))
		if meta.Tier != tier || meta.RowsRead < least || meta.RowsRead > most {
			t.Errorf("%s %v: %s read %d rows; want %s to read %d to %d", tile, request, meta.Tier, meta.RowsRead, tier, least, most)
		}
		want, _ := ask(p, tile, with(with(whole, request), object{"tier": "full_join", "warm": false, "precompute": false}))
		if diff := cmp.Diff(want, got, nearly); diff != "" {
			t.Errorf("%s %v (-full_join +%s):\n%s", tile, request, meta.Tier, diff)
		}
	}
	const granule = 8192
	cold := func(request object) object { return with(request, object{"precompute": false}) }
	filter := func(field, op, value string) object {
		return cold(object{"filters": []object{{"field": field, "op": op, "values": []string{value}}}})
	}

	// One scan for each grain, and one more for a join.
	f("breakdown", cold(object{"by": "country"}), source.NoJoin, total, total)
	f("breakdown", cold(object{"by": "entry_page"}), source.NoJoin, total, total)
	f("overview", cold(nil), source.NoJoin, 2*total, 2*total)
	f("breakdown", object{"by": "country", "tier": "full_join"}, source.FullJoin, total+1, 2*total)
	// The sort key prunes.
	f("breakdown", cold(object{"by": "country", "from": "2026-04-05T10:15:00Z", "to": "2026-04-05T11:00:00Z"}), source.NoJoin, 1, 2*granule)

	// The probe tells few sessions from many.
	f("overview", filter("country", "is", "NZ"), source.SessionSet, total, 4*total)
	f("overview", filter("country", "is_not", "NZ"), source.NoJoin, total, 3*total)
	f("overview", filter("utm_source", "is_not", "rare"), source.FullJoin, total, 4*total)

	// Buckets alone, then with two live edges.
	f("overview", object{"warm": true}, source.Precompute, 1, 128)
	f("overview", object{"from": "2026-03-28T23:30:00Z", "to": "2026-04-10T00:30:00Z"}, source.Precompute, 128, total)
	f("timeseries", object{"warm": true, "interval": "day", "timezone": "Asia/Kolkata", "to": "2026-04-15"}, source.Precompute, 1, 128)
	// Thousands of pages: the sketches of the leaders alone are merged.
	for _, limit := range []int{1, 10, 200} {
		f("breakdown", object{"warm": true, "by": "page", "limit": limit}, source.Precompute, 1000, total/3)
	}
	f("vitals", object{"warm": true}, source.Precompute, 100, total/3)

	// A late event costs a scan of its own day, and the other days stay stored.
	store(p, view(5*day+12*time.Hour, "late", "/"))
	f("overview", nil, source.Precompute, total/40, total/2)

	ask(p, "overview", with(whole, object{"cache": true}))
	f("overview", object{"cache": true}, source.Cache, 0, 0)
}

func viewsBy(visitors int, page string, repeats int, after func(visitor int) time.Duration) (events []event.Input) {
	for n := range visitors * repeats {
		in, err := event.Decode(fmt.Sprintf(`{"event":"$pageview","distinct_id":"%s-%d","session_id":"%[1]s-%[2]d","timestamp":%q,"properties":{"$pathname":%[1]q}}`,
			page, n%visitors, firstDay.Add(after(n)).Format(time.RFC3339Nano)))
		if err != nil {
			panic(err)
		}
		events = append(events, in)
	}
	return events
}

// sameOnEveryTier writes events and returns the breakdown by page that precompute and full_join agree on.
func sameOnEveryTier(t *testing.T, events []event.Input, limit int) (rows []web.Row, statements int) {
	t.Helper()
	server := apptest.New(t)
	p := server.NewProject("site")
	if _, err := server.Events.Write(t.Context(), p.ID, events); err != nil {
		t.Fatal(err)
	}
	request := with(firstWeek, object{"by": "page", "limit": limit, "uniques": "sketch"})
	want, _ := ask(p, "breakdown", with(request, object{"tier": "full_join"}))
	got, meta := ask(p, "breakdown", with(request, object{"tier": "precompute", "warm": true}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-full_join +precompute):\n%s", diff)
	}
	return asJSON[[]web.Row](got["data"]), meta.Statements
}

// A sketch changes form at 512 values, sooner or later by the order that they come in.
func TestSketchesAgreeWhereTheyChangeForm(t *testing.T) {
	t.Parallel()
	var events []event.Input
	for _, visitors := range []int{16, 17, 511, 512, 513} {
		for variant := range 6 {
			page := fmt.Sprintf("/%d/%d", visitors, variant)
			// Each visitor comes on one day alone, but the first ones come twice.
			spread := func(n int) time.Duration { return time.Duration(n%visitors%3) * day }
			events = append(events, viewsBy(visitors, page, 2, spread)[:visitors+visitors/8]...)
			events = append(events, viewsBy(visitors, page+"/again", 2, func(n int) time.Duration { return time.Duration(n/visitors) * day })...)
		}
	}
	rows, _ := sameOnEveryTier(t, events, 100)
	for _, row := range rows {
		if row.Visitors > row.Views {
			t.Errorf("%s has %d visitors and %d views", row.Value, row.Visitors, row.Views)
		}
	}
}

func TestCandidatesWidenPastPagesThatOneVisitorReloads(t *testing.T) {
	t.Parallel()
	noon := func(int) time.Duration { return 12 * time.Hour }
	// The leaders, their sketches, and then more of them or, past the list of leaders, all.
	for reloaded, wantStatements := range map[int]int{1: 2, 10: 3, 60: 3} {
		events := slices.Concat(viewsBy(5, "/first", 1, noon), viewsBy(4, "/second", 1, noon))
		for n := range reloaded {
			events = append(events, viewsBy(1, fmt.Sprint("/reloaded/", n), 20, noon)...)
		}
		for n := range 8100 {
			events = append(events, viewsBy(1, fmt.Sprint("/tail/", n), 1, noon)...)
		}
		rows, statements := sameOnEveryTier(t, events, 2)
		if rows[0].Value != "/first" || rows[1].Value != "/second" || statements != wantStatements {
			t.Errorf("behind %d reloaded pages, %d statements found %+v", reloaded, statements, rows)
		}
	}
}

func TestABatchSeesOneStateWhileEventsArrive(t *testing.T) {
	t.Parallel()
	p := apptest.New(t).NewProject("site")
	var writer sync.WaitGroup
	stop := make(chan struct{})
	writer.Go(func() {
		for n := 0; n < 2000; n++ {
			select {
			case <-stop:
				return
			default:
				// Each write spans two partitions, which the engine commits one by one.
				store(p, view(time.Hour, fmt.Sprint("v", n), "/"), view(6*day, fmt.Sprint("v", n), "/"))
			}
		}
	})
	defer writer.Wait()
	defer close(stop)

	var batch []object
	for _, tier := range []string{"no_join", "full_join", "auto", "no_join", "full_join", "auto"} {
		batch = append(batch, object{"route": "/web/overview", "query": with(firstWeek, object{"tier": tier})})
	}
	for range 8 {
		var replies []web.Reply[web.Numbers]
		p.Call(http.MethodPost, "/batch", batch).Decode(&replies)
		for _, reply := range replies {
			if reply.Meta.Tier == "" || reply.Data.Views != 2*reply.Data.Visitors || !cmp.Equal(reply.Data, replies[0].Data) {
				t.Fatalf("one batch holds %v and %v", asJSON[object](replies[0]), asJSON[object](reply))
			}
		}
	}
}
