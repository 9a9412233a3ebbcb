package ingest

import "time"

// Backlog is the work that a Writer has taken and not yet answered.
type Backlog struct {
	Load
	// Lag is how long the oldest of it has waited.
	Lag time.Duration
}

// Backlog is that of all projects together.
func (w *Writer[T]) Backlog() Backlog {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	backlog := Backlog{Load: w.held}
	for _, queue := range w.lanes {
		backlog.Lag = max(backlog.Lag, time.Since(queue.since))
	}
	return backlog
}
