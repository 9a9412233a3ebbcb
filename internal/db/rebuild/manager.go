package rebuild

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Use is what Griddle's code assumes of one of its tables.
type Use struct {
	// Fixed, unless empty, is why the table cannot be rebuilt.
	Fixed string
	// PartitionsOn, unless empty, are the only columns that a partition key may name.
	PartitionsOn []string
	// TagPrefix picks the table's reads from the request log. All of them filter on FiltersOn.
	TagPrefix string
	FiltersOn []string
}

// Manager rebuilds Griddle's own tables in the background, while it serves.
type Manager struct {
	rebuilder Rebuilder
	useOf     func(table string) Use
	log       *slog.Logger

	// mutex is held for each request, so that a table has one job at a time.
	mutex sync.Mutex
	jobs  map[string]*background
}

type background struct {
	stop    context.CancelFunc
	ended   chan struct{}
	request Request
	// err is set before ended is closed.
	err error
}

func (b *background) running() bool {
	select {
	case <-b.ended:
		return false
	default:
		return true
	}
}

// NewManager needs every writer of the database to use the gate.
func NewManager(gate *Gate, useOf func(table string) Use, log *slog.Logger) *Manager {
	return &Manager{rebuilder: Rebuilder{DB: gate.DB, Gate: gate, Restricted: true}, useOf: useOf, log: log, jobs: map[string]*background{}}
}

// Plan is Rebuilder.Plan, and also refuses what would change Griddle's answers.
func (m *Manager) Plan(ctx context.Context, request Request) (*Plan, error) {
	use := m.useOf(request.Table)
	switch {
	case use.Fixed != "":
		return nil, refuse("%s cannot be rebuilt: %s", request.Table, use.Fixed)
	case request.AllowRegroup:
		return nil, refuse("Griddle's answers depend on which rows its tables merge, so they cannot be regrouped")
	}
	p, err := m.rebuilder.Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	t := p.target
	switch {
	case len(use.PartitionsOn) > 0 && !subset(t.columnsIn(t.partitionBy), use.PartitionsOn):
		return nil, refuse("%s can be partitioned only by %s, so that an insert appears all at once", t.name, strings.Join(use.PartitionsOn, " and "))
	case t.engine.family() != plain && !t.determines(sqlparse.KeyTerms(t.orderBy), sqlparse.KeyTerms(t.partitionBy)):
		return nil, refuse("all versions of a row of %s must fall in one partition, so partition it by columns of %s", t.name, t.orderBy)
	case p.Log == "" && use.TagPrefix != "":
		err = p.readRequestLog(ctx, session{m.rebuilder.DB}, use)
	}
	return p, err
}

// Start begins a rebuild or resumes it, and returns at once. It does nothing if that rebuild is running.
func (m *Manager) Start(ctx context.Context, request Request) (Status, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if b := m.jobs[request.Table]; b != nil && !b.running() {
		delete(m.jobs, request.Table)
	}
	status, err := m.status(ctx, request.Table)
	if errors.Is(err, ErrNotFound) {
		_, err = m.Plan(ctx, request)
		status = Status{Request: request, Phase: Preparing}
	} else if err == nil {
		err = status.admits(request)
	}
	if err != nil {
		return Status{}, err
	}
	if status.Phase != Done && m.jobs[request.Table] == nil {
		m.launch(status.Request)
	}
	return status, nil
}

func (m *Manager) launch(request Request) *background {
	ctx, stop := context.WithCancel(context.Background())
	b := &background{stop: stop, ended: make(chan struct{}), request: request}
	m.jobs[request.Table] = b
	go func() {
		defer close(b.ended)
		defer stop()
		var status Status
		b.err = safely.Run(func() (err error) {
			status, err = m.rebuilder.Run(ctx, request)
			return err
		})
		switch {
		case b.err == nil:
			m.log.Info("rebuilt a table", "table", request.Table, "rows", status.Rows, "warnings", status.Warnings)
		case ctx.Err() == nil && !errors.Is(b.err, ErrBusy):
			// A copy that nobody tends would keep rows that are erased later.
			m.log.Error("a rebuild failed", "table", request.Table, "error", b.err, "discard_error", m.rebuilder.Cancel(ctx, request.Table))
		}
	}()
	return b
}

// Status is that of a rebuild that runs, has failed, or has kept its old table.
func (m *Manager) Status(ctx context.Context, table string) (Status, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.status(ctx, table)
}

func (m *Manager) status(ctx context.Context, table string) (Status, error) {
	b := m.jobs[table]
	running := b != nil && b.running()
	status, err := m.rebuilder.Status(ctx, table)
	if b == nil || !running && (b.err == nil || errors.Is(b.err, ErrBusy)) {
		return status, err
	}
	// A job's journal may be about to be made, being renamed, or discarded.
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrBusy) {
		status, err = Status{Request: b.request, Phase: Preparing}, nil
	}
	if !running {
		status.Failure = b.err.Error()
	}
	return status, err
}

// Cancel stops a rebuild and undoes it. One that has exchanged the tables goes on.
func (m *Manager) Cancel(ctx context.Context, table string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	b := m.jobs[table]
	if b != nil {
		b.stop()
		<-b.ended
		delete(m.jobs, table)
	}
	err := m.rebuilder.Cancel(context.WithoutCancel(ctx), table)
	switch {
	case b != nil && b.err != nil && errors.Is(err, ErrNotFound):
		return nil
	case b != nil && errors.As(err, new(*Refusal)):
		m.launch(b.request)
	}
	return err
}

// DropOld drops the table that a finished rebuild kept.
func (m *Manager) DropOld(ctx context.Context, table string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if b := m.jobs[table]; b != nil {
		if status, err := m.status(ctx, table); err != nil {
			return err
		} else if status.Phase != Done {
			return refuse("the rebuild of %s is unfinished", table)
		}
		<-b.ended
	}
	// An erasure may be at work on the old table.
	return within(ctx, m.rebuilder.Gate.locksOf(table).changes, allShares, func() error { return m.rebuilder.DropOld(ctx, table) })
}

// Resume takes up the rebuilds that the last process left unfinished. It comes before any write.
func (m *Manager) Resume(ctx context.Context) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := session{m.rebuilder.DB}
	found, err := s.allWorkTables(ctx)
	if err != nil {
		return err
	}
	for _, log := range slices.DeleteFunc(slices.Clone(found), func(w workTable) bool { return w.role != logRole }) {
		last, err := s.lastEntry(ctx, log.name())
		if err != nil && !errors.Is(err, ErrBusy) {
			return err
		}
		if last.seq == 0 || last.state.Phase == Done || m.jobs[log.of] != nil {
			continue
		}
		uuid, err := s.uuid(ctx, log.of)
		if err != nil {
			return err
		}
		// Past the exchange little is left, and erasures need the old table under its own name.
		if b := m.launch(last.state.Request); last.state.Phase != Preparing && uuid != last.state.Source {
			<-b.ended
		}
	}
	return nil
}

// Close stops the rebuilds, which the next start resumes.
func (m *Manager) Close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, b := range m.jobs {
		b.stop()
		<-b.ended
	}
}
