// Package ingest is the one write path: it cuts request bodies into items,
// queues them by project, and commits what has queued up together.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/base/safely"
)

// ErrBusy means that nothing was queued, and that the same write may succeed later.
var ErrBusy = errors.New("over the limit write-queue: too many writes are waiting")

// ErrCutShort means that a commit began and failed, so that any part of it may be stored.
var ErrCutShort = errors.New("the write was cut short")

// ErrClosed is the ErrBusy of a writer that is shutting down.
var ErrClosed error = closedError{}

type closedError struct{}

func (closedError) Error() string { return "the server is shutting down" }
func (closedError) Unwrap() error { return ErrBusy }

// commitTimeout frees a lane from a database that has stopped answering.
const commitTimeout = 5 * time.Minute

// Batch is one caller's items on their way through a commit.
type Batch[T any] struct {
	Items []T
	// Receipt is filled in by the commit, and returned if the commit succeeds.
	Receipt Receipt
}

// Commit stores batches as if one after the other. It returns nil only once they
// are durable and visible, and returns at all only once its inserts have ended.
// Calls for one project never overlap.
type Commit[T any] func(ctx context.Context, projectID uint64, batches []*Batch[T]) error

// Writer is a group commit with one lane for each project.
//
// A write to an idle project starts at once. Writes that come during a commit
// wait, and the next commit takes them together, so batches grow with the load
// and no timer is involved, unless they are all unhurried. Two things always hold:
//
//  1. A project's commits and exclusive steps run one at a time, in the order
//     they were queued, and never beside those of another server. A commit can
//     therefore look for duplicates and then insert, sure that nothing lands in between.
//  2. Work that was queued is carried out, whether or not its caller still
//     waits. An insert that was cut short could leave any part of its rows, and
//     they are other callers' rows too.
//
// A lane and its goroutine exist only while the project has work.
type Writer[T any] struct {
	locker Locker
	kind   string
	commit Commit[T]
	limits Limits

	mutex   sync.Mutex
	lanes   map[uint64]*lane[T]
	paces   map[uint64]pace
	held    Load
	closed  bool
	running sync.WaitGroup
}

type lane[T any] struct {
	waiting []*job[T]
	// held counts the commit in progress as well as the jobs that wait.
	held Load
	// since is when the oldest of all those was queued.
	since time.Time
	// hurry is set while the lane lingers, and closed to end that.
	hurry chan struct{}
}

// job is either a batch or an exclusive step.
type job[T any] struct {
	batch  Batch[T]
	step   func(context.Context) error
	load   Load
	queued time.Time
	done   chan error
	// unhurried lets a batch linger.
	unhurried bool
}

// Locker keeps a lane from running in two processes at once. A clickhouse.DB is one.
type Locker interface {
	Locked(ctx context.Context, name string, work func(context.Context) error) error
}

// NewWriter makes a Writer that stores one kind of item through commit.
func NewWriter[T any](locker Locker, kind string, limits Limits, commit Commit[T]) *Writer[T] {
	return &Writer[T]{locker: locker, kind: kind, commit: commit, limits: limits, lanes: map[uint64]*lane[T]{}, paces: map[uint64]pace{}}
}

// Write queues items, which hold about bytes of memory and now belong to the
// Writer, and waits for their commit. After any error but ErrBusy, some or all
// of them may be stored.
func (w *Writer[T]) Write(ctx context.Context, projectID uint64, items []T, bytes int) (Receipt, error) {
	return w.write(ctx, projectID, items, bytes, false)
}

// WriteUnhurried is Write for a sender who does not wait for the answer. It may take two seconds longer.
func (w *Writer[T]) WriteUnhurried(ctx context.Context, projectID uint64, items []T, bytes int) (Receipt, error) {
	return w.write(ctx, projectID, items, bytes, true)
}

func (w *Writer[T]) write(ctx context.Context, projectID uint64, items []T, bytes int, unhurried bool) (Receipt, error) {
	if len(items) == 0 {
		return Receipt{}, nil
	}
	write := &job[T]{batch: Batch[T]{Items: items}, load: Load{Items: len(items), Bytes: bytes}, unhurried: unhurried}
	if err := w.await(ctx, projectID, write); err != nil {
		return Receipt{}, err
	}
	return write.batch.Receipt, nil
}

// Exclusive runs step after the project's earlier writes and before its later
// ones. A full queue does not refuse it.
func (w *Writer[T]) Exclusive(ctx context.Context, projectID uint64, step func(context.Context) error) error {
	return w.await(ctx, projectID, &job[T]{step: step})
}

// Close refuses new work and returns once all that was queued is done.
func (w *Writer[T]) Close() {
	w.mutex.Lock()
	w.closed = true
	for _, queue := range w.lanes {
		w.wake(queue)
	}
	w.mutex.Unlock()
	w.running.Wait()
}

func (w *Writer[T]) await(ctx context.Context, projectID uint64, work *job[T]) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	work.done, work.queued = make(chan error, 1), time.Now()
	if err := w.enqueue(projectID, work); err != nil {
		return err
	}
	select {
	case err := <-work.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Writer[T]) enqueue(projectID uint64, work *job[T]) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed {
		return ErrClosed
	}
	queue, active := w.lanes[projectID]
	if !active {
		queue = &lane[T]{since: work.queued}
	}
	if work.step == nil {
		if !w.limits.Project.admits(queue.held, work.load) {
			return fmt.Errorf("%w for this project", ErrBusy)
		}
		if !w.limits.Total.admits(w.held, work.load) {
			return ErrBusy
		}
	}
	queue.waiting = append(queue.waiting, work)
	queue.held = queue.held.plus(work.load)
	w.held = w.held.plus(work.load)
	w.wake(queue)
	if !active {
		w.lanes[projectID] = queue
		w.running.Go(func() { w.drain(projectID, queue) })
	}
	return nil
}

func (w *Writer[T]) drain(projectID uint64, queue *lane[T]) {
	for more := true; more; {
		w.linger(projectID, queue)
		group, load := w.take(queue)
		err := w.run(projectID, group)
		// Room is given back first, so that an answered caller can write again.
		more = w.release(projectID, queue, load)
		for _, work := range group {
			work.done <- err
		}
	}
}

// take removes the next step, or as many batches as one commit may hold.
func (w *Writer[T]) take(queue *lane[T]) (group []*job[T], load Load) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, work := range queue.waiting {
		if len(group) > 0 && (group[0].step != nil || work.step != nil || !w.limits.Commit.admits(load, work.load)) {
			break
		}
		group = append(group, work)
		load = load.plus(work.load)
	}
	clear(queue.waiting[:len(group)])
	queue.waiting = queue.waiting[len(group):]
	return group, load
}

func (w *Writer[T]) run(projectID uint64, group []*job[T]) error {
	if step := group[0].step; step != nil {
		return w.locked(context.Background(), projectID, step)
	}
	batches := make([]*Batch[T], len(group))
	for i, work := range group {
		batches[i] = &work.batch
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return w.locked(ctx, projectID, func(ctx context.Context) error {
		if err := w.commit(ctx, projectID, batches); err != nil {
			return fmt.Errorf("%w: %w", ErrCutShort, err)
		}
		return nil
	})
}

func (w *Writer[T]) locked(ctx context.Context, projectID uint64, work func(context.Context) error) error {
	return safely.Run(func() error { return w.locker.Locked(ctx, fmt.Sprint(w.kind, "/", projectID), work) })
}

// release gives back the room that load took, and reports whether the lane has
// more to do. If it has not, the lane is gone.
func (w *Writer[T]) release(projectID uint64, queue *lane[T], load Load) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	queue.held = queue.held.minus(load)
	w.held = w.held.minus(load)
	if len(queue.waiting) == 0 {
		delete(w.lanes, projectID)
		return false
	}
	queue.since = queue.waiting[0].queued
	return true
}
