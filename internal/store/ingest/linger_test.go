package ingest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// lingering is a Writer whose commits take no time, and the number of writes in each.
func lingering() (*Writer[int], *[]int) {
	var commits []int
	return NewWriter(alone{}, "numbers", DefaultLimits(), func(_ context.Context, _ uint64, batches []*Batch[int]) error {
		commits = append(commits, len(batches))
		return nil
	}), &commits
}

// trickle sends three unhurried writes a second, and gives the longest that one took.
func trickle(t *testing.T, w *Writer[int], writes int) (wait func() time.Duration) {
	var senders sync.WaitGroup
	took := make([]time.Duration, writes)
	for i := range writes {
		senders.Go(func() {
			started := time.Now()
			if _, err := w.WriteUnhurried(t.Context(), 1, []int{i}, 1); err != nil {
				t.Error(err)
			}
			took[i] = time.Since(started)
		})
		time.Sleep(330 * time.Millisecond)
	}
	return func() time.Duration {
		senders.Wait()
		return slices.Max(took)
	}
}

func TestATrickleOfUnhurriedWritesSharesCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, commits := lingering()
		longest := trickle(t, w, 22)()
		if want := []int{1, 1, 1, 1, 6, 6, 6}; !slices.Equal(*commits, want) || longest > lingerPeriod {
			t.Errorf("the commits took %v writes, want %v, and one waited %v", *commits, want, longest)
		}
	})
}

func TestAnythingElseEndsTheLingering(t *testing.T) {
	for name, hurry := range map[string]func(*testing.T, *Writer[int]){
		"a write": func(t *testing.T, w *Writer[int]) { _, _ = w.Write(t.Context(), 1, []int{0}, 1) },
		"many items": func(t *testing.T, w *Writer[int]) {
			_, _ = w.WriteUnhurried(t.Context(), 1, make([]int, maxLingeringItems), 1)
		},
		"a step":  func(t *testing.T, w *Writer[int]) { _ = w.Exclusive(t.Context(), 1, context.Context.Err) },
		"closing": func(_ *testing.T, w *Writer[int]) { w.Close() },
	} {
		synctest.Test(t, func(t *testing.T) {
			w, commits := lingering()
			wait := trickle(t, w, 6)
			started := time.Now()
			hurry(t, w)
			if wait(); time.Since(started) > 0 || len(*commits) != 5 {
				t.Errorf("%s waited %v, and the commits took %v writes", name, time.Since(started), *commits)
			}
		})
	}
}

func TestASenderWhoWaitsIsSeldomHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, _ := lingering()
		started := time.Now()
		for i := range 100 {
			if _, err := w.WriteUnhurried(t.Context(), 1, []int{i}, 1); err != nil {
				t.Fatal(err)
			}
		}
		if time.Since(started) != lingerPeriod {
			t.Errorf("the writes took %v", time.Since(started))
		}
	})
}
