package precompute_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/ladder/laddertest"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/app"
)

// sweepThrough retires what is due, and deletes it once the grace is over.
func sweepThrough(t *testing.T, r *laddertest.Rig) {
	t.Helper()
	r.Must(r.Ladder.Buckets.Sweep(t.Context()))
	r.Advance(time.Hour)
	r.Must(r.Ladder.Buckets.Sweep(t.Context()))
}

func TestBucketsExpireUnlessTheyAreRead(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm, source.Precompute)
	r.Advance(10 * 24 * time.Hour)
	r.Read("overview", uncached.With("to", r.Day(1)), source.Precompute)
	r.Restart()
	r.Advance(10 * 24 * time.Hour)
	sweepThrough(t, r)
	wantEqual(t, "rows of the one day that was read", r.Count(laddertest.BucketRows), 1)
	r.Read("overview", uncached.With("to", r.Day(1)), source.Precompute)

	r.Advance(15 * 24 * time.Hour)
	sweepThrough(t, r)
	wantEqual(t, "rows", r.Count(laddertest.BucketRows), 0)
	wantEqual(t, "listings", r.Count("buckets"), 0)
	r.Read("overview", uncached, source.NoJoin)
}

func TestBucketsThatWereBuiltAgainAreFreed(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm, source.Precompute)
	r.Write(r.Day(1).Add(15 * time.Hour))
	r.Read("overview", warm, source.Precompute)
	wantEqual(t, "rows", r.Count(laddertest.BucketRows), seededBuckets+2)
	sweepThrough(t, r)
	wantEqual(t, "rows after a sweep", r.Count(laddertest.BucketRows), seededBuckets)
	r.Read("overview", uncached, source.Precompute)
	wantEqual(t, "waiting jobs", r.Ladder.Queue.Len(), 0)
}

func TestASweepDoesNotBreakTheReadThatHoldsItsBuckets(t *testing.T) {
	r := laddertest.New(t)
	r.Read("overview", warm, source.Precompute)
	r.Spy.Once("web.overview/precompute", func(ctx context.Context, _ *clickhouse.Statement) error {
		r.Advance(15 * 24 * time.Hour)
		r.Must(r.Ladder.Buckets.Sweep(ctx))
		r.Advance(10 * time.Minute)
		return r.Ladder.Buckets.Sweep(ctx)
	})
	wantEqual(t, "views", r.Read("overview", uncached, source.Precompute).Views(), laddertest.Views)
	r.Read("overview", uncached, source.NoJoin)
}

func TestANewShapeDisplacesTheLeastRecentlyUsed(t *testing.T) {
	r := laddertest.New(t, func(config *app.Config) { config.Buckets.MaxShapes = 2 })
	r.Read("breakdown", warm.With("by", "page"), source.Precompute)
	r.Read("breakdown", warm.With("by", "host"), source.Precompute)
	r.Read("breakdown", uncached.With("by", "page"), source.Precompute)
	// A window without rows builds nothing, so it takes no place.
	r.Post("breakdown", warm.With("by", "city").With("range", "today")).Want(http.StatusOK)
	wantEqual(t, "retired buckets", r.Count("buckets WHERE retired_ms > 0"), 0)

	r.Read("breakdown", warm.With("by", "os"), source.Precompute)
	r.Read("breakdown", uncached.With("by", "page"), source.Precompute)
	r.Read("breakdown", uncached.With("by", "host"), source.NoJoin)
}

func TestDeletingAProjectErasesWhatWasDerivedFromIt(t *testing.T) {
	r := laddertest.New(t)
	kept := r.NewProject("kept")
	r.Seed(kept)
	kept.Call(http.MethodPost, "/web/overview", r.Windowed(warm)).Want(http.StatusOK)
	r.Spy.Once("/build", starve)
	r.Read("overview", warm, source.Precompute)
	r.Performance()
	r.Read("overview", uncached, source.Precompute)
	r.Read("breakdown", uncached.With("by", "page"), source.NoJoin)
	r.Read("breakdown", uncached.With("by", "host"), source.NoJoin)

	// The deletion arrives when a build is about to list its buckets.
	deleted := make(chan int)
	r.Spy.Once("precompute/count", func(context.Context, *clickhouse.Statement) error {
		go func() { deleted <- r.Project.Call(http.MethodDelete, "", nil).Status }()
		for r.Ladder.Queue.Len() > 0 {
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	r.Drain()
	wantEqual(t, "the deletion's status", <-deleted, http.StatusNoContent)
	r.Must(r.Close())

	for _, table := range []string{"buckets", "build_budgets", "requests", laddertest.BucketRows} {
		wantEqual(t, "rows in "+table, r.Count(fmt.Sprintf("%s WHERE project_id = %d", table, r.Project.ID)), 0)
	}
	wantEqual(t, "the other project's rows", r.Count(laddertest.BucketRows), seededBuckets)
	wantEqual(t, "the other project's log", r.Count("requests"), 2)
}
