package precompute_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
)

var (
	uncached = laddertest.Query{"cache": false}
	warm     = uncached.With("warm", true)
)

// seededBuckets is one for each day, and one for all of them.
const seededBuckets = laddertest.Days + 1

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestAMissIsBuiltInTheBackgroundAndNeverByTheRead(t *testing.T) {
	r := laddertest.New(t)
	for range 2 {
		wantEqual(t, "the reason", r.Read("overview", uncached, source.NoJoin).Reason(source.Precompute), source.NotBuilt)
	}
	r.Post("overview", laddertest.Query{"tier": "precompute"}).Want(http.StatusConflict, "not_built")
	wantEqual(t, "statements that build", r.Spy.Ran("/build")+r.Spy.Ran("precompute/create")+r.Spy.Ran("precompute/record"), 0)
	wantEqual(t, "waiting jobs", r.Ladder.Queue.Len(), 1)

	r.Drain()
	wantEqual(t, "views", r.Read("overview", uncached, source.Precompute).Views(), laddertest.Views)
	wantEqual(t, "waiting jobs", r.Ladder.Queue.Len(), 0)
	build := r.Performance().Builds[0]
	wantEqual(t, "the trigger", build.Trigger, "miss")
	wantEqual(t, "buckets", build.Buckets, seededBuckets)

	r.Restart()
	r.Read("overview", uncached, source.Precompute)
}

func TestARunningServerBuildsAMissByItself(t *testing.T) {
	r := laddertest.New(t, func(config *app.Config) { config.Manual, config.Buckets.Now = false, nil })
	for r.Post("overview", laddertest.Query{"tier": "precompute"}).Status == http.StatusConflict {
		time.Sleep(50 * time.Millisecond)
	}
	r.Read("overview", uncached, source.Precompute)
}

func TestALateEventDirtiesOnlyItsDay(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm, source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))

	answer := r.Read("overview", uncached.With("explain", true), source.Precompute)
	wantEqual(t, "views", answer.Views(), laddertest.Views+1)
	wantEqual(t, "segments", len(answer.Meta.Segments), laddertest.Days)
	for day, segment := range answer.Meta.Segments {
		wantEqual(t, "whether a bucket serves "+segment.String(), segment.Tier == source.Precompute, day != 1)
	}

	r.Drain()
	build := r.Performance().Builds[0]
	wantEqual(t, "buckets built again", build.Buckets, 2)
	wantEqual(t, "rows scanned again", build.Rows, laddertest.ViewsPerDay+1)
	wantEqual(t, "segments", len(r.Read("overview", uncached.With("explain", true), source.Precompute).Meta.Segments), 1)
}

func TestMaxStalenessServesADirtyBucketUntilItIsBuiltAgain(t *testing.T) {
	r := laddertest.New(t)
	lax := uncached.With("max_staleness", 3600)
	clean := r.Read("overview", warm, source.Precompute)
	written := time.Now()
	r.Write(r.Day(1).Add(15 * time.Hour))

	stale := r.Read("overview", lax, source.Precompute)
	if !stale.Meta.Stale || stale.Views() != laddertest.Views || stale.Meta.AsOf.Before(clean.Meta.AsOf) || stale.Meta.AsOf.After(written) {
		t.Errorf("got %s as of %v, stale %v; the write came at %v", stale.Data, stale.Meta.AsOf, stale.Meta.Stale, written)
	}
	r.Drain()
	wantEqual(t, "the trigger", r.Performance().Builds[0].Trigger, "revalidate")
	wantEqual(t, "stale after revalidation", r.Read("overview", lax, source.Precompute).Meta.Stale, false)

	r.Write(r.Day(2).Add(15 * time.Hour))
	r.Advance(3 * time.Hour)
	wantEqual(t, "stale past the limit", r.Read("overview", lax, source.Precompute).Meta.Stale, false)
}

func TestABuildTakesNoStaleInput(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm.With("to", r.Day(2)), source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))
	answer := r.Read("overview", warm.With("max_staleness", 3600), source.Precompute)
	wantEqual(t, "views", answer.Views(), laddertest.Views+1)
}

func TestStalenessNeverCrossesAnEpoch(t *testing.T) {
	r := laddertest.New(t)
	lax := laddertest.Query{"max_staleness": 3600}
	r.Read("overview", lax.With("warm", true), source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))
	_, err := r.Projects.RaiseEpoch(t.Context(), r.Project.ID)
	r.Must(err)
	answer := r.Read("overview", lax, source.NoJoin)
	wantEqual(t, "the cache's reason", answer.Reason(source.Cache), source.NotCached)
	wantEqual(t, "views", answer.Views(), laddertest.Views+1)
}

func TestRacingBuildersCountOnce(t *testing.T) {
	r := laddertest.New(t)
	// The second builder runs from start to end inside the first one's first statement.
	r.Spy.Once("/build", func(context.Context, *clickhouse.Statement) error {
		r.Read("overview", warm, source.Precompute)
		return nil
	})
	r.Read("overview", warm, source.Precompute)
	if got := r.Count("(SELECT DISTINCT bucket FROM buckets)"); got <= seededBuckets {
		t.Fatalf("%d buckets are listed, so nothing was built twice", got)
	}
	threeDays := r.Read("overview", uncached.With("from", r.Day(1)), source.Precompute)
	wantEqual(t, "views", threeDays.Views(), 3*laddertest.ViewsPerDay)

	var builders sync.WaitGroup
	byPage := warm.With("by", "page")
	for range 3 {
		builders.Go(func() { r.Post("breakdown", byPage) })
	}
	builders.Wait()
	r.Read("breakdown", byPage.With("warm", false), source.Precompute)
}

func TestAWriteDuringABuildIsNotPublishedAsClean(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", uncached, source.NoJoin)
	r.Spy.Once("/build", func(context.Context, *clickhouse.Statement) error {
		r.Write(r.Day(2).Add(15 * time.Hour))
		return nil
	})
	r.Drain()
	build := r.Performance().Builds[0]
	wantEqual(t, "published", build.Buckets, laddertest.Days-1)
	wantEqual(t, "discarded", build.Discarded, 1)
	wantEqual(t, "views", r.Read("overview", uncached, source.Precompute).Views(), laddertest.Views+1)
}

func TestABuildThatDiesBeforeListingLeavesNothingToRead(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", uncached, source.NoJoin)
	r.Spy.Once("precompute/record", func(context.Context, *clickhouse.Statement) error { return errors.New("killed") })
	r.Drain()
	orphans := r.Count(laddertest.BucketRows)
	wantEqual(t, "rows written", orphans, laddertest.Days)
	wantEqual(t, "the outcome", r.Performance().Builds[0].Outcome, requestlog.Failed)

	r.Restart()
	r.Read("overview", uncached, source.NoJoin)
	r.Drain()
	r.Must(r.Ladder.Buckets.Sweep(t.Context()))
	wantEqual(t, "rows while the build could still be running", r.Count(laddertest.BucketRows), orphans+seededBuckets)
	r.Advance(time.Hour)
	r.Must(r.Ladder.Buckets.Sweep(t.Context()))
	wantEqual(t, "rows afterwards", r.Count(laddertest.BucketRows), seededBuckets)
	r.Read("overview", uncached, source.Precompute)
}

// starve has the engine itself refuse a build statement for want of memory.
func starve(_ context.Context, statement *clickhouse.Statement) error {
	statement.Settings = maps.Clone(statement.Settings)
	statement.Settings["max_memory_usage"], statement.Settings["max_untracked_memory"] = "1", "0"
	return nil
}

func TestABuildThatRunsOutOfMemoryIsCutSmallerForTwoWeeks(t *testing.T) {
	r := laddertest.New(t)
	statementsFor := func(by string) int {
		t.Helper()
		before := r.Spy.Ran("/build")
		r.Read("breakdown", warm.With("by", by), source.Precompute)
		return r.Spy.Ran("/build") - before
	}
	r.Spy.Once("/build", starve)
	wantEqual(t, "statements: one that fails, two halves and a merge", statementsFor("page"), 4)

	r.Restart()
	r.Advance(13 * 24 * time.Hour)
	wantEqual(t, "statements after 13 days", statementsFor("host"), 3)
	r.Advance(2 * 24 * time.Hour)
	wantEqual(t, "statements after 15 days", statementsFor("os"), 2)
}

func TestABuildGivesUpWhenAnHourIsTooMuch(t *testing.T) {
	r := laddertest.New(t)
	r.Spy.Before("/build", starve)
	r.Post("overview", warm).Want(http.StatusInsufficientStorage)
	wantEqual(t, "the outcome", r.Performance().Builds[0].Outcome, requestlog.OutOfMemory)
	r.Read("overview", uncached, source.NoJoin)

	r.Spy.Before("/build", nil)
	r.Read("overview", warm.With("to", r.Day(1)), source.Precompute)
}

func TestABuildThatPausedDoesNotMergeBucketsThatWereDeletedMeanwhile(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm.With("to", r.Day(2)), source.Precompute)
	// While the other two days are scanned, the first two expire and lose their rows.
	r.Spy.Once("/build", func(context.Context, *clickhouse.Statement) error {
		r.Advance(15 * 24 * time.Hour)
		sweepThrough(t, r)
		return nil
	})
	wantEqual(t, "views", r.Read("overview", warm, source.Precompute).Views(), laddertest.Views)
}

func TestAPanicFailsOneBuild(t *testing.T) {
	var log strings.Builder
	r := laddertest.New(t, laddertest.LogTo(&log))
	r.Read("overview", uncached, source.NoJoin)
	r.Read("timeseries", uncached.With("interval", "day"), source.NoJoin)
	r.Spy.Once("/build", func(context.Context, *clickhouse.Statement) error { panic("broken") })
	r.Drain()
	r.Read("timeseries", uncached.With("interval", "day"), source.Precompute)
	if !strings.Contains(log.String(), "panic: broken") {
		t.Errorf("the log has no panic: %s", &log)
	}
	r.Project.Call(http.MethodDelete, "", nil).Want(http.StatusNoContent)
}
