package ladder_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/api/web"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
)

func wantSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheCacheServesUntilTheWindowsRowsChange(t *testing.T) {
	r := laddertest.New(t)
	wantSame(t, "the reason", r.Read("overview", nil, source.NoJoin).Reason(source.Cache), source.NotCached)
	wantSame(t, "statements of a hit", r.Read("overview", nil, source.Cache).Meta.Statements, 0)
	r.Write(r.Day(laddertest.Days + 2))
	r.Read("overview", nil, source.Cache)

	r.Write(r.Day(1).Add(15 * time.Hour))
	wantSame(t, "the reason", r.Read("overview", nil, source.NoJoin).Reason(source.Cache), source.DataChanged)
	wantSame(t, "views", r.Read("overview", nil, source.Cache).Views(), laddertest.Views+1)
}

func TestTheCacheTellsQuestionsApart(t *testing.T) {
	r := laddertest.New(t)
	byPage := laddertest.Query{"by": "page"}
	r.Read("breakdown", byPage, source.NoJoin)
	for field, value := range map[string]any{
		"by": "host", "limit": 1, "uniques": "sketch", "include_bots": true, "to": r.Day(2),
		"order_by": json.RawMessage(`[{"field":"value"}]`),
		"filters":  json.RawMessage(`[{"field":"page","op":"is","values":["/1"]}]`),
	} {
		r.Read("breakdown", byPage.With(field, value), source.NoJoin)
	}
	twin := r.NewProject("twin")
	r.Seed(twin)
	twin.Call(http.MethodPost, "/web/breakdown", r.Windowed(byPage)).Want(http.StatusOK, `"tier":"no_join"`, "not_cached")
	r.Project.Call(http.MethodPatch, "/settings", `{"path_rules":[{"pattern":"\\d","replacement":"n"}]}`).Want(http.StatusOK)
	r.Read("breakdown", byPage, source.NoJoin)
}

func TestMaxStalenessServesAnOldAnswerAndRevalidates(t *testing.T) {
	r := laddertest.New(t)
	first := r.Read("overview", laddertest.Query{"warm": true}, source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))

	stale := r.Read("overview", laddertest.Query{"max_staleness": 3600}, source.Cache)
	wantSame(t, "stale", stale.Meta.Stale, true)
	wantSame(t, "as_of", stale.Meta.AsOf, first.Meta.AsOf.Truncate(time.Millisecond))
	wantSame(t, "views", stale.Views(), laddertest.Views)
	r.Drain()
	wantSame(t, "the trigger", r.Performance().Builds[0].Trigger, "revalidate")

	fresh := r.Read("overview", laddertest.Query{"max_staleness": 1e-6}, source.Precompute)
	wantSame(t, "views past the limit", fresh.Views(), laddertest.Views+1)
}

type twinReply struct {
	web.Reply[web.Numbers]
	err error
}

// askTwin starts an overview, and returns once it has come to wait for its answer.
func askTwin(ctx context.Context, r *laddertest.Rig) <-chan twinReply {
	p, _ := r.Projects.ByID(r.Project.ID)
	visits, err := r.Visits.Open(ctx, p)
	r.Must(err)
	site, replied := web.Site{Ladder: r.Ladder, Source: visits, Project: p}, make(chan twinReply, 1)
	watched := watchedContext{ctx, make(chan struct{}, 1)}
	go func() {
		reply, err := site.Overview(watched, web.OverviewRequest{})
		replied <- twinReply{reply, err}
	}()
	<-watched.waiting
	return replied
}

// watchedContext tells when someone first waits on it.
type watchedContext struct {
	context.Context
	waiting chan struct{}
}

func (c watchedContext) Done() <-chan struct{} {
	select {
	case c.waiting <- struct{}{}:
	default:
	}
	return c.Context.Done()
}

func TestConcurrentTwinsRunOnce(t *testing.T) {
	r := laddertest.New(t)
	release := make(chan struct{})
	r.Spy.Before("/no_join", func(context.Context, *clickhouse.Statement) error {
		<-release
		return nil
	})
	twins := []<-chan twinReply{askTwin(t.Context(), r), askTwin(t.Context(), r), askTwin(t.Context(), r)}
	close(release)
	for i, tier := range []source.Tier{source.NoJoin, source.Cache, source.Cache} {
		reply := <-twins[i]
		r.Must(reply.err)
		wantSame(t, "the tier", reply.Meta.Tier, tier)
		wantSame(t, "views", reply.Data.Views, laddertest.Views)
	}
	wantSame(t, "scans", r.Spy.Ran("/no_join"), 1)
}

func TestATwinTakesOverFromALeaderThatHangsUp(t *testing.T) {
	r := laddertest.New(t)
	scanning := make(chan struct{})
	r.Spy.Once("/no_join", func(ctx context.Context, _ *clickhouse.Statement) error {
		close(scanning)
		<-ctx.Done()
		return ctx.Err()
	})
	ctx, hangUp := context.WithCancel(t.Context())
	leader := askTwin(ctx, r)
	<-scanning
	twin := askTwin(t.Context(), r)
	hangUp()

	wantSame(t, "the leader's error", (<-leader).err.Error(), context.Canceled.Error())
	reply := <-twin
	r.Must(reply.err)
	wantSame(t, "views", reply.Data.Views, laddertest.Views)
	wantSame(t, "failed reads in the log", r.Performance().Overall.Failed, 0)
}

func TestAPanicInAReadFailsThatRequestAlone(t *testing.T) {
	r := laddertest.New(t, laddertest.LogTo(io.Discard))
	r.Spy.Before("web.overview/no_join", func(context.Context, *clickhouse.Statement) error { panic("broken") })
	r.Post("overview", nil).Want(http.StatusInternalServerError)
	r.Post("overview", laddertest.Query{"cache": false}).Want(http.StatusInternalServerError)

	// This one comes from the batch's own goroutine, which is where a warm request builds.
	r.Spy.Before("/build", func(context.Context, *clickhouse.Statement) error { panic("broken") })
	batch := `[{"route":"/web/overview","query":{"warm":true}},{"route":"/web/breakdown","query":{"by":"page"}}]`
	r.Project.Call(http.MethodPost, "/batch", batch).Want(http.StatusOK, `"status":500`, `"value":"/1"`)

	r.Spy.Before("web.overview/no_join", nil)
	r.Read("overview", nil, source.NoJoin)
}

func TestTiersCanBeSwitchedOff(t *testing.T) {
	r := laddertest.New(t, func(config *app.Config) { config.DisabledTiers = []source.Tier{source.Cache} })
	optedOut := r.Read("overview", laddertest.Query{"precompute": false}, source.NoJoin)
	wantSame(t, "skipped", optedOut.Meta.Skipped[:2], []source.Declined{
		{Tier: source.Cache, Reason: source.Disabled}, {Tier: source.Precompute, Reason: source.OptedOut},
	})

	r.Project.Call(http.MethodPatch, "/settings", `{"disabled_tiers":["precompute","session_set","no_join"]}`).Want(http.StatusOK)
	answer := r.Read("overview", laddertest.Query{"warm": true}, source.FullJoin)
	for _, tier := range []source.Tier{source.Cache, source.Precompute, source.SessionSet, source.NoJoin} {
		wantSame(t, "the reason of "+string(tier), answer.Reason(tier), source.Disabled)
	}
	r.Post("overview", laddertest.Query{"tier": "no_join"}).Want(http.StatusConflict, "disabled")
	r.Must(r.Warmer.Tick(t.Context()))
	r.Drain()
	wantSame(t, "statements that build", r.Spy.Ran("/build"), 0)
}
