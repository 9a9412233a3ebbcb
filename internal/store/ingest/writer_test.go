package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// rig is a Writer whose commits take a second of the test's own clock. A test
// also fails if it leaves a goroutine behind, and none closes its Writer for that.
type rig struct {
	*Writer[string]
	log []string
}

var errCommit = errors.New("the commit failed")

func newRig(limits Limits) *rig {
	r := &rig{}
	r.Writer = NewWriter(alone{}, "words", limits, func(ctx context.Context, projectID uint64, batches []*Batch[string]) error {
		time.Sleep(time.Second)
		var all []string
		for _, batch := range batches {
			batch.Receipt.Accepted = len(batch.Items)
			all = append(all, strings.Join(batch.Items, ""))
		}
		if projectID == 1 {
			r.log = append(r.log, strings.Join(all, "+"))
		}
		if slices.Contains(all, "!") {
			return errCommit
		}
		return ctx.Err()
	})
	return r
}

// start queues a write of one item a letter, of 10 bytes each.
func (r *rig) start(ctx context.Context, projectID uint64, letters string) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		receipt, err := r.Write(ctx, projectID, strings.Split(letters, ""), 10*len(letters))
		if err == nil && receipt.Accepted != len(letters) {
			err = fmt.Errorf("the receipt of %s is %+v", letters, receipt)
		}
		outcome <- err
	}()
	synctest.Wait()
	return outcome
}

func expect(t *testing.T, want error, outcomes ...<-chan error) {
	t.Helper()
	for i, outcome := range outcomes {
		if err := <-outcome; !errors.Is(err, want) {
			t.Errorf("write %d: got %v, want %v", i, err, want)
		}
	}
}

func (r *rig) expectLog(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.log, want) {
		t.Errorf("got the commits %q, want %q", r.log, want)
	}
}

func TestWritesThatWaitShareACommitAndNoneWaitsForATimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := DefaultLimits()
		limits.Commit.Items = 3
		r, ctx, began := newRig(limits), t.Context(), time.Now()
		expect(t, nil, r.start(ctx, 1, "a"), r.start(ctx, 1, "bc"), r.start(ctx, 1, "d"), r.start(ctx, 1, "efgh"), r.start(ctx, 2, "x"))
		r.expectLog(t, "a", "bc+d", "efgh")
		if took := time.Since(began); took != 3*time.Second {
			t.Errorf("three commits in a row took %v", took)
		}
	})
}

func TestAFullQueueIsBusyUntilItDrains(t *testing.T) {
	for _, room := range []Load{{Items: 3, Bytes: 1000}, {Items: 1000, Bytes: 30}} {
		synctest.Test(t, func(t *testing.T) {
			r, ctx := newRig(Limits{Commit: room, Project: room, Total: room.plus(room)}), t.Context()
			first, second := r.start(ctx, 1, "ab"), r.start(ctx, 1, "c")
			expect(t, ErrBusy, r.start(ctx, 1, "d"))
			neighbour := r.start(ctx, 2, "xyz")
			expect(t, ErrBusy, r.start(ctx, 3, "q"))
			expect(t, nil, first, second, neighbour)
			expect(t, nil, r.start(ctx, 1, "oversized"))
			r.expectLog(t, "ab", "c", "oversized")
		})
	}
}

func TestACallerThatHangsUpAbortsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(DefaultLimits())
		ctx, hangUp := context.WithCancel(t.Context())
		running, waiting, other := r.start(ctx, 1, "a"), r.start(ctx, 1, "b"), r.start(t.Context(), 1, "c")
		hangUp()
		expect(t, context.Canceled, running, waiting, r.start(ctx, 1, "d"))
		expect(t, nil, other)
		r.expectLog(t, "a", "b+c")
	})
}

func TestAFailedCommitFailsItsOwnWritesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ctx := newRig(DefaultLimits()), t.Context()
		before := r.start(ctx, 1, "a")
		expect(t, errCommit, r.start(ctx, 1, "b"), r.start(ctx, 1, "!"))
		expect(t, nil, before, r.start(ctx, 1, "c"))
	})
}

func TestAnExclusiveStepKeepsItsPlaceAndCloseDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ctx, step := newRig(DefaultLimits()), t.Context(), make(chan error, 1)
		first, second := r.start(ctx, 1, "a"), r.start(ctx, 1, "b")
		go func() {
			step <- r.Exclusive(ctx, 1, func(context.Context) error {
				r.log = append(r.log, "step")
				return nil
			})
		}()
		synctest.Wait()
		third := r.start(ctx, 1, "c")
		r.Close()
		r.expectLog(t, "a", "b", "step", "c")
		expect(t, nil, first, second, step, third)
		expect(t, ErrBusy, r.start(ctx, 1, "d"))
	})
}

// alone is the Locker of a process that shares nothing.
type alone struct{}

func (alone) Locked(ctx context.Context, _ string, work func(context.Context) error) error {
	return work(ctx)
}

func TestAPanicFailsOnlyItsCommit(t *testing.T) {
	w := NewWriter(alone{}, "words", DefaultLimits(), func(_ context.Context, _ uint64, batches []*Batch[[]int]) error {
		batches[0].Receipt.Accepted = batches[0].Items[0][0]
		return nil
	})
	defer w.Close()
	if _, err := w.Write(t.Context(), 1, [][]int{nil}, 1); err == nil {
		t.Error("a commit that panicked was acknowledged")
	}
	if receipt, err := w.Write(t.Context(), 1, [][]int{{7}}, 1); err != nil || receipt.Accepted != 7 {
		t.Errorf("the next commit gave %+v, %v", receipt, err)
	}
}
