package admission

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// busyProjects is how many projects it takes to fill the server, so that one alone leaves others room.
	busyProjects = 4
	// waitingPerSlot bounds a project's queue, and that of all projects together.
	waitingPerSlot = 25
	maxWait        = 30 * time.Second
)

// slots lets reads run in the order that they came, but for those whose project has its share running.
type slots struct {
	share int
	all   *semaphore.Weighted

	mutex    sync.Mutex
	projects map[uint64]*queue
	// present counts the reads that run or wait.
	present, running int
}

type queue struct {
	turns   *semaphore.Weighted
	present int
}

func newSlots(share int) *slots {
	return &slots{share: share, all: semaphore.NewWeighted(int64(share * busyProjects)), projects: map[uint64]*queue{}}
}

// Read waits for a project's turn to read. The statements that run under the
// context it gives are bounded in time and memory.
func (c *Control) Read(ctx context.Context, projectID uint64) (limited context.Context, done func(), err error) {
	s := c.reads
	own := s.join(projectID)
	if own == nil {
		return nil, nil, c.refuse(http.StatusServiceUnavailable, "project-queries", "%d run at once, and too many are waiting", s.share)
	}
	waiting, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if err = own.turns.Acquire(waiting, 1); err == nil {
		if err = s.all.Acquire(waiting, 1); err != nil {
			own.turns.Release(1)
		}
	}
	if err != nil {
		if s.leave(projectID, own); ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		return nil, nil, c.refuse(http.StatusServiceUnavailable, "project-queries", "%d run at once, and this one had no turn within %v", s.share, maxWait)
	}
	s.countRunning(1)
	return withLimits(ctx, c.Limits), func() {
		s.countRunning(-1)
		s.all.Release(1)
		own.turns.Release(1)
		s.leave(projectID, own)
	}, nil
}

// Reads counts those that have a turn, and those that wait for one.
func (c *Control) Reads() (running, waiting int) {
	c.reads.mutex.Lock()
	defer c.reads.mutex.Unlock()
	return c.reads.running, c.reads.present - c.reads.running
}

// join gives nil if there is no room to wait.
func (s *slots) join(projectID uint64) *queue {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	own, room := s.projects[projectID], s.share*(1+waitingPerSlot)
	if own == nil {
		own = &queue{turns: semaphore.NewWeighted(int64(s.share))}
	}
	if own.present >= room || s.present >= room*busyProjects {
		return nil
	}
	s.projects[projectID] = own
	own.present++
	s.present++
	return own
}

func (s *slots) leave(projectID uint64, own *queue) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.present--
	if own.present--; own.present == 0 {
		delete(s.projects, projectID)
	}
}

func (s *slots) countRunning(change int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running += change
}
