package clickhouse

import (
	"context"
	"sync"
)

// InFlight counts a driver's running statements, so that its Close can cancel them and wait.
type InFlight struct {
	// Closing ends when Close is called.
	Closing context.Context
	cancel  context.CancelFunc
	mutex   sync.Mutex // Orders running.Add before Close's Wait.
	running sync.WaitGroup
}

// NewInFlight has nothing running.
func NewInFlight() *InFlight {
	closing, cancel := context.WithCancel(context.Background())
	return &InFlight{Closing: closing, cancel: cancel}
}

// Begin counts a statement until End, unless it fails.
func (f *InFlight) Begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.Closing.Err() != nil {
		return ErrClosed
	}
	f.running.Add(1)
	return nil
}

// End follows each Begin that succeeded.
func (f *InFlight) End() { f.running.Done() }

// Close refuses new statements and waits for the others. It reports whether it was the first call.
func (f *InFlight) Close() (first bool) {
	f.mutex.Lock()
	first = f.Closing.Err() == nil
	f.cancel()
	f.mutex.Unlock()
	f.running.Wait()
	return first
}
