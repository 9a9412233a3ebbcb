package precompute

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/griddlehq/griddle/internal/base/safely"
)

// Trigger is why a build was asked for.
type Trigger string

// The triggers.
const (
	TriggerMiss       Trigger = "miss"
	TriggerRevalidate Trigger = "revalidate"
	TriggerDashboard  Trigger = "dashboard"
	TriggerDemand     Trigger = "demand"
	TriggerRequest    Trigger = "request"
	TriggerRoutine    Trigger = "routine"
	TriggerViewed     Trigger = "viewed"
)

const (
	// maxQueuedJobs holds for scheduled jobs and the others apart, so neither crowds the other out.
	maxQueuedJobs = 1000
	// debounce lets a dashboard's other tiles, and a user's next click, go first.
	debounce = 500 * time.Millisecond
	// rest is the least time between two runs of one job. Without it, a bucket
	// that live traffic keeps dirtying would be built without end.
	rest             = 5 * time.Second
	restAfterFailure = time.Minute
	// maxYield is how long a step waits for a moment without reads. Reads that
	// never let up are the ones that most need buckets.
	maxYield = 2 * time.Second
)

// ErrInterrupted is what Pause gives a job that must stop for now.
var ErrInterrupted = errors.New("the job was interrupted")

// Pause is called by a job before each of its statements. The job must return its error.
type Pause func(context.Context) error

// Job is work for the background.
type Job struct {
	Project uint64
	// Key tells a job from the project's others that would not do the same.
	Key string
	// Budget makes the job a scheduled one, which nobody is waiting for. It stops
	// once it has run that long. It also stops for any job that is not scheduled,
	// and is run again afterwards, so it must skip the work that it has done.
	Budget time.Duration
	// RestFactor has the job rest for that many times its last run, between the usual rest and that after a failure.
	RestFactor int
	Run        func(context.Context, Pause) error
}

func (j Job) scheduled() bool { return j.Budget > 0 }

type jobID struct {
	project uint64
	key     string
}

func (j Job) id() jobID { return jobID{j.Project, j.Key} }

// Queue runs jobs one at a time, in the gaps between reads. It is bounded, and
// drops a job that is already waiting.
type Queue struct {
	logger *slog.Logger
	now    func() time.Time
	reads  atomic.Int64
	added  chan struct{}

	mutex   sync.Mutex
	waiting []queued
	resting map[jobID]time.Time // until when
}

type queued struct {
	Job
	due time.Time
}

// NewQueue makes a queue that does nothing until it is Run or drained.
func NewQueue(logger *slog.Logger, now func() time.Time) *Queue {
	return &Queue{logger: logger, now: now, added: make(chan struct{}, 1), resting: map[jobID]time.Time{}}
}

// Add reports whether the job, or its twin, is now waiting.
func (q *Queue) Add(job Job) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	alike := 0
	for _, other := range q.waiting {
		if other.id() == job.id() {
			return true
		}
		if other.scheduled() == job.scheduled() {
			alike++
		}
	}
	if alike >= maxQueuedJobs {
		return false
	}
	q.waiting = append(q.waiting, queued{job, q.now().Add(debounce)})
	select {
	case q.added <- struct{}{}:
	default:
	}
	return true
}

// Len is how many jobs are waiting.
func (q *Queue) Len() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return len(q.waiting)
}

// Drop forgets a project's waiting jobs.
func (q *Queue) Drop(project uint64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(job queued) bool { return job.Project == project })
}

// Run works until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	for ctx.Err() == nil {
		job, wait := q.take(q.now())
		if wait <= 0 {
			q.run(ctx, job)
			continue
		}
		select {
		case <-ctx.Done():
		case <-q.added:
		case <-time.After(wait):
		}
	}
}

// Drain runs jobs, due or not, until none is left. It is for a queue that is not Run.
func (q *Queue) Drain(ctx context.Context) {
	for ctx.Err() == nil {
		job, wait := q.take(q.now().Add(restAfterFailure))
		if wait > 0 {
			return
		}
		q.run(ctx, job)
	}
}

func (q *Queue) run(ctx context.Context, job Job) {
	started, gaveWay := q.now(), false
	pause := func(ctx context.Context) error {
		if err := q.Yield(ctx); err != nil || !job.scheduled() {
			return err
		}
		if gaveWay = q.urgentIsDue(); gaveWay || q.now().Sub(started) >= job.Budget {
			return ErrInterrupted
		}
		return nil
	}
	err := safely.Run(func() error { return job.Run(ctx, pause) })

	q.mutex.Lock()
	defer q.mutex.Unlock()
	now := q.now()
	switch left := job.Budget - now.Sub(started); {
	case err == nil || ctx.Err() != nil:
		q.resting[job.id()] = now.Add(min(max(rest, time.Duration(job.RestFactor)*now.Sub(started)), restAfterFailure))
	case !errors.Is(err, ErrInterrupted):
		q.logger.Warn("a background job failed", "project", job.Project, "job", job.Key, "error", err)
		q.resting[job.id()] = now.Add(restAfterFailure)
	case gaveWay && left > 0:
		job.Budget = left
		q.waiting = slices.Insert(q.waiting, 0, queued{job, now})
	default:
		q.logger.Info("a scheduled job used up its time, and goes on in its next round", "project", job.Project, "job", job.Key)
	}
}

// take removes the first job that is due, a scheduled one only if no other is.
// With none due, it says how long to wait.
func (q *Queue) take(now time.Time) (Job, time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for id, until := range q.resting {
		if !until.After(now) {
			delete(q.resting, id)
		}
	}
	shortest := time.Hour
	for _, scheduled := range []bool{false, true} {
		for i, job := range q.waiting {
			wait := q.dueAt(job).Sub(now)
			if wait <= 0 && job.scheduled() == scheduled {
				q.waiting = slices.Delete(q.waiting, i, i+1)
				return job.Job, 0
			}
			shortest = min(shortest, wait)
		}
	}
	return Job{}, shortest
}

func (q *Queue) dueAt(job queued) time.Time { return later(job.due, q.resting[job.id()]) }

func (q *Queue) urgentIsDue() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	now := q.now()
	return slices.ContainsFunc(q.waiting, func(job queued) bool { return !job.scheduled() && !q.dueAt(job).After(now) })
}

// Reading tells the queue that a user's read is running until done is called.
func (q *Queue) Reading() (done func()) {
	q.reads.Add(1)
	return func() { q.reads.Add(-1) }
}

// Yield waits until no read is running.
func (q *Queue) Yield(ctx context.Context) error {
	const poll = 10 * time.Millisecond
	for waited := time.Duration(0); q.reads.Load() > 0 && waited < maxYield && ctx.Err() == nil; waited += poll {
		time.Sleep(poll)
	}
	return ctx.Err()
}
