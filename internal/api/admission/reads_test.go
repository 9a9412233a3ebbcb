package admission

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func wantRefusal(t *testing.T, err error, status int, limit string) {
	t.Helper()
	if refusal, is := errors.AsType[*Refusal](err); !is || refusal.Status != status || refusal.Limit != limit {
		t.Errorf("got %v, want a %d for the limit %s", err, status, limit)
	}
}

// readers has a Control with one turn for each project. It needs a synctest bubble.
type readers struct {
	*Control
	t *testing.T
}

func newReaders(t *testing.T) readers {
	return readers{&Control{reads: newSlots(1), refused: func(string) {}}, t}
}

type read struct {
	done func()
	err  error
}

// start returns once the read has its turn, was refused or waits.
func (r readers) start(ctx context.Context, projectID uint64) <-chan read {
	outcome := make(chan read, 1)
	go func() {
		_, done, err := r.Read(ctx, projectID)
		outcome <- read{done, err}
	}()
	synctest.Wait()
	return outcome
}

func (r readers) want(running, waiting int) {
	r.t.Helper()
	synctest.Wait()
	if gotRunning, gotWaiting := r.Reads(); gotRunning != running || gotWaiting != waiting {
		r.t.Fatalf("%d reads run and %d wait, want %d and %d", gotRunning, gotWaiting, running, waiting)
	}
}

func TestABusyProjectLeavesOthersRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReaders(t)
		first, second := <-r.start(t.Context(), 1), r.start(t.Context(), 1)
		r.want(1, 1)
		for other := range uint64(busyProjects - 1) {
			r.start(t.Context(), 2+other)
		}
		r.want(busyProjects, 1)
		late := r.start(t.Context(), 99)
		r.want(busyProjects, 2)

		// The server's free turn goes to the read that was waiting for nothing else.
		first.done()
		(<-late).done()
		(<-second).done()
		r.want(busyProjects-1, 0)
	})
}

func TestAFullQueueRefusesAtOnceAndALongWaitInTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := newReaders(t), time.Now()
		running := <-r.start(t.Context(), 1)
		var last <-chan read
		for range waitingPerSlot {
			last = r.start(t.Context(), 1)
		}
		wantRefusal(t, (<-r.start(t.Context(), 1)).err, http.StatusServiceUnavailable, "project-queries")
		r.want(1, waitingPerSlot)

		wantRefusal(t, (<-last).err, http.StatusServiceUnavailable, "project-queries")
		if waited := time.Since(began); waited != maxWait {
			t.Errorf("it was refused after %v, want %v", waited, maxWait)
		}
		r.want(1, 0)
		if running.done(); len(r.reads.projects) > 0 {
			t.Errorf("an idle project keeps its queue: %v", r.reads.projects)
		}
	})
}

func TestAReadThatIsGivenUpIsNotARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReaders(t)
		r.refused = func(limit string) { t.Errorf("it was counted as over %s", limit) }
		r.start(t.Context(), 1)
		ctx, giveUp := context.WithCancel(t.Context())
		waiting := r.start(ctx, 1)
		giveUp()
		if err := (<-waiting).err; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want %v", err, context.Canceled)
		}
		r.want(1, 0)
	})
}

func TestTheStatementsOfAReadAreLimited(t *testing.T) {
	db := Limited{chtest.New(t)}
	limited, done, err := New(Limits{QueryTime: 90500 * time.Millisecond, QueryMemory: 1e9}, nil, nil, nil).Read(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	f := func(ctx context.Context, statement clickhouse.Statement, want string) {
		t.Helper()
		statement.SQL = `SELECT concatWithSeparator(' ', toString(getSetting('max_execution_time')), toString(getSetting('max_memory_usage')),
			toString(getSetting('max_bytes_before_external_sort')))`
		if got, err := clickhouse.Values[string](ctx, db, statement); err != nil || got[0] != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	f(t.Context(), clickhouse.Statement{}, "0 0 0")
	f(limited, clickhouse.Statement{}, "90.5 1000000000 500000000")
	f(limited, clickhouse.Statement{Stream: true}, "0 1000000000 500000000")
	f(limited, clickhouse.Statement{Settings: clickhouse.Settings{"max_execution_time": "700"}}, "700 1000000000 500000000")
}
