package mvcc

import (
	"context"
	"maps"
	"sync"
	"time"
)

// readerPatience is how long after its start a read can hold a deletion up. Few take longer, and those start again.
const readerPatience = 10 * time.Second

// everyProject stands for a reader of them all, who is waited for however long it takes.
const everyProject = 0

// readers are those who hold a snapshot.
type readers struct {
	mutex   sync.Mutex
	present map[context.Context]uint64
}

func (r *readers) enter(projectID uint64) (leave func()) {
	reading, done := context.WithCancel(context.Background())
	if projectID != everyProject {
		done()
		reading, done = context.WithTimeout(context.Background(), readerPatience)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.present == nil {
		r.present = map[context.Context]uint64{}
	}
	r.present[reading] = projectID
	context.AfterFunc(reading, func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.present, reading)
	})
	return done
}

// await returns once those who entered before the call have left, or have had their time.
func (r *readers) await(ctx context.Context, projectID uint64) error {
	r.mutex.Lock()
	earlier := maps.Clone(r.present)
	r.mutex.Unlock()
	for reading, of := range earlier {
		if of == projectID || of == everyProject {
			select {
			case <-reading.Done():
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// KeepingRows runs work while no process begins to delete rows that were visible when it started. A backup needs that.
func (t *Tracker) KeepingRows(ctx context.Context, work func(context.Context) error) error {
	defer t.readers.enter(everyProject)()
	return t.db.Locked(ctx, t.deletionLock(), work)
}

func (t *Tracker) deletionLock() string { return "deletions/" + string(t.table.Name) }
