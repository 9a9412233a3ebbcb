package precompute

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

// timeline is a running queue on synctest's clock, and when each step of its jobs began.
type timeline struct {
	*Queue
	start time.Time
	steps []string
}

func onTimeline(t *testing.T, script func(*timeline), want ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		line := &timeline{Queue: NewQueue(slog.New(slog.DiscardHandler), time.Now), start: time.Now()}
		go line.Run(t.Context())
		script(line)
		time.Sleep(time.Hour)
		synctest.Wait()
		if !slices.Equal(line.steps, want) {
			t.Errorf("got  %q\nwant %q", line.steps, want)
		}
	})
}

// job takes a second for each of its steps, and repeats none. It ends with last's error.
func (l *timeline) job(key string, steps int, budget time.Duration, last ...func() error) Job {
	return Job{Key: key, Budget: budget, Run: func(ctx context.Context, pause Pause) error {
		for ; steps > 0; steps-- {
			if err := pause(ctx); err != nil {
				return err
			}
			l.steps = append(l.steps, key+" "+time.Since(l.start).String())
			time.Sleep(time.Second)
		}
		for _, end := range last {
			return end()
		}
		return nil
	}}
}

func TestTwinsRunOnceAndARepeatRests(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.Add(l.job("a", 1, 0))
		l.Add(l.job("a", 1, 0))
		time.Sleep(time.Second)
		l.Add(l.job("a", 1, 0))
		l.Add(l.job("b", 1, 0))
	}, "a 500ms", "b 1.5s", "a 6.5s")
}

func TestAJobThatFailsOrPanicsRestsLonger(t *testing.T) {
	for _, end := range []func() error{func() error { return errors.New("broken") }, func() error { panic("broken") }} {
		onTimeline(t, func(l *timeline) {
			l.Add(l.job("a", 1, 0, end))
			time.Sleep(2 * time.Second)
			l.Add(l.job("a", 1, 0))
		}, "a 500ms", "a 1m1.5s")
	}
}

func TestAMissWaitsForOneStepOfScheduledWork(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.Add(l.job("first", 3, time.Minute))
		l.Add(l.job("second", 1, time.Minute))
		time.Sleep(700 * time.Millisecond)
		l.Add(l.job("miss", 1, 0))
	}, "first 500ms", "miss 1.5s", "first 2.5s", "first 3.5s", "second 4.5s")
}

func TestAScheduledJobStopsAtItsBudgetWithoutPayingForMisses(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		l.Add(l.job("long", 100, 2*time.Second))
		l.Add(l.job("next", 1, time.Minute))
		time.Sleep(700 * time.Millisecond)
		l.Add(l.job("miss", 2, 0))
	}, "long 500ms", "miss 1.5s", "miss 2.5s", "long 3.5s", "next 4.5s")
}

func TestJobsYieldToReadsButNotForEver(t *testing.T) {
	onTimeline(t, func(l *timeline) {
		done := l.Reading()
		l.Add(l.job("a", 2, 0))
		time.Sleep(995 * time.Millisecond)
		done()
		time.Sleep(500 * time.Millisecond)
		l.Reading()
	}, "a 1s", "a 4s")
}

func TestTheQueueIsBoundedForEachKindOfJob(t *testing.T) {
	q := NewQueue(slog.New(slog.DiscardHandler), time.Now)
	for project, budget := range []time.Duration{time.Minute, 0} {
		for i := range maxQueuedJobs + 1 {
			if taken := q.Add(Job{Project: uint64(project), Key: strconv.Itoa(i), Budget: budget}); taken != (i < maxQueuedJobs) {
				t.Fatalf("job %d with a budget of %v: taken is %v", i, budget, taken)
			}
		}
	}
	if q.Drop(0); q.Len() != maxQueuedJobs {
		t.Errorf("%d jobs are left of the other project, want %d", q.Len(), maxQueuedJobs)
	}
}
