package precompute

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Trigger is why a build was asked for.
type Trigger string

// The triggers.
const (
	TriggerMiss       Trigger = "miss"
	TriggerRevalidate Trigger = "revalidate"
	TriggerRequest    Trigger = "request"
)

const (
	maxQueuedJobs = 1000
	// debounce lets a dashboard's other tiles, and a user's next click, go first.
	debounce = 500 * time.Millisecond
	// rest is the least time between two runs of one job. Without it, a bucket
	// that live traffic keeps dirtying would be built without end.
	rest = 5 * time.Second
	// maxYield is how long a step waits for a moment without reads. Reads that
	// never let up are the ones that most need buckets.
	maxYield = 2 * time.Second
)

// Job is work for the background.
type Job struct {
	// Key tells a job from those that would do the same.
	Key string
	Run func(context.Context) error
}

// Queue runs jobs one at a time, in the gaps between reads. It is bounded, and
// drops a job that is already waiting.
type Queue struct {
	logger *slog.Logger
	reads  atomic.Int64
	added  chan struct{}

	mutex    sync.Mutex
	waiting  []queued
	finished map[string]time.Time // by key, for the jobs that are still resting
}

type queued struct {
	Job
	due time.Time
}

// NewQueue makes a queue that does nothing until it is Run.
func NewQueue(logger *slog.Logger) *Queue {
	return &Queue{logger: logger, added: make(chan struct{}, 1), finished: map[string]time.Time{}}
}

// Add reports whether the job was taken.
func (q *Queue) Add(job Job) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.waiting) == maxQueuedJobs || slices.ContainsFunc(q.waiting, func(other queued) bool { return other.Key == job.Key }) {
		return false
	}
	q.waiting = append(q.waiting, queued{job, time.Now().Add(debounce)})
	select {
	case q.added <- struct{}{}:
	default:
	}
	return true
}

// Run works until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	for ctx.Err() == nil {
		job, wait := q.next(time.Now())
		if wait > 0 {
			select {
			case <-ctx.Done():
			case <-q.added:
			case <-time.After(wait):
			}
			continue
		}
		if err := job.Run(ctx); err != nil && ctx.Err() == nil {
			q.logger.Warn("a background build failed", "job", job.Key, "error", err)
		}
		q.mutex.Lock()
		q.finished[job.Key] = time.Now()
		q.mutex.Unlock()
	}
}

// next takes the first job that is due, or else says how long to wait for one.
func (q *Queue) next(now time.Time) (Job, time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for key, at := range q.finished {
		if now.Sub(at) >= rest {
			delete(q.finished, key)
		}
	}
	shortest := time.Hour
	for i, job := range q.waiting {
		wait := later(job.due, q.finished[job.Key].Add(rest)).Sub(now)
		if wait <= 0 {
			q.waiting = slices.Delete(q.waiting, i, i+1)
			return job.Job, 0
		}
		shortest = min(shortest, wait)
	}
	return Job{}, shortest
}

// Reading tells the queue that a user's read is running until done is called.
func (q *Queue) Reading() (done func()) {
	q.reads.Add(1)
	return func() { q.reads.Add(-1) }
}

// Yield waits until no read is running. A job calls it before each statement.
func (q *Queue) Yield(ctx context.Context) error {
	const poll = 10 * time.Millisecond
	for waited := time.Duration(0); q.reads.Load() > 0 && waited < maxYield && ctx.Err() == nil; waited += poll {
		time.Sleep(poll)
	}
	return ctx.Err()
}
