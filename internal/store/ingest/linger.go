package ingest

import (
	"slices"
	"time"
)

// A commit costs about the same for one item as for a thousand, so a trickle of writes costs
// far more than it need. Writes whose senders do not wait for the answer may linger, to share one.
const (
	// lingerPeriod is the time from one such commit to the next.
	lingerPeriod = 2 * time.Second
	// A project's writes begin to linger once this many have come, each within lingerPeriod of the last commit.
	writesBeforeLingering = 4
	// A write that lingered alone shows a sender who waits after all, or too little traffic. None lingers for this long then.
	afterLingeringAlone = 30 * time.Second
	// maxLingeringItems are enough for a commit.
	maxLingeringItems = 1000
)

// pace is what is known of a project's unhurried writes.
type pace struct {
	lastCommit, notBefore time.Time
	inARow                int
}

// delay is how long a commit that could begin now waits for more writes.
func (p *pace) delay(now time.Time) time.Duration {
	left := p.lastCommit.Add(lingerPeriod).Sub(now)
	if p.inARow++; left <= 0 {
		p.inARow = 0
	}
	if p.inARow < writesBeforeLingering || now.Before(p.notBefore) {
		return 0
	}
	return left
}

// began notes a commit of so many writes, which lingered or did not.
func (p *pace) began(now time.Time, writes int, lingered bool) {
	if p.lastCommit = now; lingered && writes == 1 {
		p.notBefore = now.Add(afterLingeringAlone)
	}
}

// isHurried reports whether the lane's next commit must begin at once.
func (w *Writer[T]) isHurried(queue *lane[T]) bool {
	return w.closed || queue.held.Items >= maxLingeringItems || slices.ContainsFunc(queue.waiting, func(work *job[T]) bool { return !work.unhurried })
}

// linger holds the lane's next commit back, until its time has come or something hurries it.
func (w *Writer[T]) linger(projectID uint64, queue *lane[T]) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.isHurried(queue) {
		return
	}
	p := w.paces[projectID]
	delay := p.delay(time.Now())
	if delay > 0 {
		queue.hurry = make(chan struct{})
		hurry := queue.hurry
		w.mutex.Unlock()
		select {
		case <-hurry:
		case <-time.After(delay):
		}
		w.mutex.Lock()
		queue.hurry = nil
	}
	p.began(time.Now(), len(queue.waiting), delay > 0)
	w.paces[projectID] = p
}

// wake ends the lane's lingering if something now hurries it.
func (w *Writer[T]) wake(queue *lane[T]) {
	if queue.hurry != nil && w.isHurried(queue) {
		close(queue.hurry)
		queue.hurry = nil
	}
}
