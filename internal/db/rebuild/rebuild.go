// Package rebuild changes what ClickHouse cannot alter in place: a table's
// partition key, sort key and engine. Writers and readers carry on meanwhile.
//
// The obvious way, to copy "rows newer than the start", needs a column that says
// when a row was written, and loses or doubles rows at its edge. This one goes by
// the block number that the engine gives each insert as it commits:
//
//  1. The source is told to keep each row's block number through merges. If its
//     merges fold rows together, no number could tell them apart, so they pause.
//  2. Blocks up to the present one are copied a partition at a time, and those
//     that came meanwhile in further rounds. The copy is verified.
//  3. The tables are exchanged. Inserts that had begun end in the old table, and
//     a last round copies them.
//
// Three rules make it safe to kill at any point:
//
//   - A batch is written to a staging table, then entered in the journal, then
//     moved. One that was not entered is thrown away; a move cannot be repeated,
//     as it takes its rows with it.
//   - Whether the exchange happened is read from the table's UUID, never recorded.
//   - The working tables carry their owner's number in their names. To take over
//     is to rename them, after which no statement of the former owner can run.
//
// A replicated table is rebuilt in the same way on one of its replicas. replicas.go says what differs.
package rebuild

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Request says what a table is to become. A part that is empty stays as it is.
type Request struct {
	Table       string `json:"table" minLength:"1"`
	PartitionBy string `json:"partition_by,omitempty" doc:"tuple() for no partitions."`
	OrderBy     string `json:"order_by,omitempty"`
	Engine      string `json:"engine,omitempty"`
	// AllowRegroup accepts that the new table merges other rows than the old one.
	AllowRegroup bool `json:"allow_regroup,omitempty"`
	// WritersStopped promises that nothing writes from the verification on.
	WritersStopped bool `json:"writers_stopped,omitempty"`
}

func (r Request) change() [3]string { return [3]string{r.PartitionBy, r.OrderBy, r.Engine} }

// asksFor reports whether r names the same change as earlier, or none.
func (r Request) asksFor(earlier Request) bool {
	return r.change() == [3]string{} || r.change() == earlier.change()
}

// Phase is how far a rebuild has come.
type Phase string

// The phases, in order.
const (
	Preparing Phase = "preparing"
	Copying   Phase = "copying"
	Verifying Phase = "verifying"
	// Finishing follows the exchange.
	Finishing Phase = "finishing"
	Done      Phase = "done"
)

// Status is a rebuild's progress.
type Status struct {
	Request Request `json:"request"`
	Phase   Phase   `json:"phase"`
	// Rows have been copied, of the TotalRows that there were at the start.
	Rows      uint64 `json:"rows"`
	TotalRows uint64 `json:"total_rows"`
	// LateRows, a part of Rows, were copied after the exchange.
	LateRows uint64 `json:"late_rows"`
	// Restarts counts the times that the table was changed under the copy.
	Restarts int    `json:"restarts"`
	OldTable string `json:"old_table,omitempty"`
	// Warnings are what happened at the exchange that may have left rows inexact.
	Warnings []string `json:"warnings,omitempty"`
	// Failure is why a rebuild in the background stopped.
	Failure string `json:"failure,omitempty"`
}

var (
	// ErrNotFound is wrapped when there is no such table, or no rebuild of it.
	ErrNotFound = errors.New("not found")
	// ErrBusy means that another rebuild has the table.
	ErrBusy = errors.New("another rebuild of this table is running")
	// errNoChange means that the table is already as asked.
	errNoChange error = &Refusal{"the table already has that partition key, sort key and engine"}
)

// Refusal says why a request cannot be carried out exactly.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, arguments ...any) error {
	return &Refusal{fmt.Sprintf(format, arguments...)}
}

// Rebuilder rebuilds the tables of one database.
type Rebuilder struct {
	DB clickhouse.DB
	// Replicas are all the other servers that have the table, if it is replicated.
	Replicas []clickhouse.DB
	// Force accepts a partition key under which an insert could touch too many partitions.
	Force bool
	// Gate, if all the table's writers pass through one, holds them for the exchange.
	Gate *Gate
	// Restricted lets keys use only date, integer and hash functions. It is for requests from a
	// caller who could not run SQL on the database.
	Restricted bool
	// Progress is told of each step. It may be nil.
	Progress func(Status)
	// Lease is how long another rebuild may hang before this one takes over; 10 s by default.
	Lease time.Duration
}

// Run starts a rebuild or resumes it, and returns when it is done. After an
// error, the same request carries on from where this one stopped.
func (r Rebuilder) Run(ctx context.Context, request Request) (Status, error) {
	r, err := r.withReplicasInOrder(ctx, request.Table)
	if err != nil {
		return Status{}, err
	}
	earlier, err := r.Status(ctx, request.Table)
	switch {
	case errors.Is(err, ErrNotFound):
		var p *Plan
		if p, err = r.plan(ctx, request); err == nil && p.tooWide != "" && !r.Force {
			err = refuse("%s; %s", p.tooWide, tooWideAdvice)
		}
	case err == nil:
		err = earlier.admits(request)
	}
	if err != nil || earlier.Phase == Done {
		return earlier, err
	}
	return r.owning(ctx, request, func(j *job) error {
		if err := j.state.admits(request); err != nil {
			return err
		}
		j.state.Request.WritersStopped = j.state.Request.WritersStopped || request.WritersStopped
		return j.run(ctx)
	})
}

// admits refuses a request for something else than the rebuild that s describes.
func (s Status) admits(request Request) error {
	switch {
	case request.asksFor(s.Request):
		return nil
	case s.Phase == Done:
		return refuse("%s is still kept from an earlier rebuild; drop it first", s.OldTable)
	}
	return refuse("a rebuild of %s to other keys is unfinished; resume it or cancel it first", request.Table)
}

// Status reads the journal of a rebuild that is unfinished, or whose old table is kept.
func (r Rebuilder) Status(ctx context.Context, table string) (Status, error) {
	r, err := r.withReplicasInOrder(ctx, table)
	if err != nil {
		return Status{}, err
	}
	s := session{r.DB}
	found, err := s.workTables(ctx, table)
	if err != nil {
		return Status{}, err
	}
	if log, exists := found.latest(logRole); exists {
		if last, err := s.lastEntry(ctx, log.name()); err != nil || last.seq > 0 {
			return last.state.Status, err
		}
	}
	return Status{}, fmt.Errorf("a rebuild of %s was %w", table, ErrNotFound)
}

// Cancel undoes a rebuild that has not yet exchanged the tables.
func (r Rebuilder) Cancel(ctx context.Context, table string) error {
	return r.owningEarlier(ctx, table, func(j *job) error {
		if exchanged, err := j.exchanged(ctx); err != nil {
			return err
		} else if exchanged {
			return refuse("the tables are already exchanged; let the rebuild finish, then drop the old table")
		}
		return j.discard(ctx)
	})
}

// DropOld drops the table that a finished rebuild kept.
func (r Rebuilder) DropOld(ctx context.Context, table string) error {
	return r.owningEarlier(ctx, table, func(j *job) error {
		if j.state.Phase != Done {
			return refuse("the rebuild of %s is unfinished; resume it or cancel it", table)
		}
		if uuid, err := j.uuid(ctx, oldName(table)); err != nil {
			return err
		} else if uuid == "" {
			return j.dropWorkTables(ctx)
		}
		parts, err := j.syncedParts(ctx, oldName(table))
		if err != nil {
			return err
		}
		if parts.pass(j.state.watermark) {
			return refuse("rows were written to %s after the rebuild ended, and are not in %s; see to them, then drop it by hand", oldName(table), table)
		}
		if err := j.dropEverywhere(ctx, oldName(table)); err != nil {
			return err
		}
		return j.dropWorkTables(ctx)
	})
}

func (r Rebuilder) owningEarlier(ctx context.Context, table string, work func(*job) error) error {
	r, err := r.withReplicasInOrder(ctx, table)
	if err != nil {
		return err
	}
	earlier, err := r.Status(ctx, table)
	if err == nil {
		_, err = r.owning(ctx, earlier.Request, work)
	}
	return err
}

// Migrate brings a table to the shape asked for and leaves no copy behind. It is
// safe to repeat. It first clears away any other rebuild of the table.
func (r Rebuilder) Migrate(ctx context.Context, request Request) error {
	r.Force = true // Griddle lifts the limit for its own inserts.
	earlier, err := r.Status(ctx, request.Table)
	if err == nil && !request.asksFor(earlier.Request) {
		if err = r.Cancel(ctx, request.Table); errors.As(err, new(*Refusal)) {
			err = r.Migrate(ctx, earlier.Request)
		}
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	status, err := r.Run(ctx, request)
	switch {
	case errors.Is(err, errNoChange):
		return nil
	case err != nil:
		return err
	case len(status.Warnings) > 0:
		return fmt.Errorf("%s; the rows as they were are in %s", status.Warnings[0], status.OldTable)
	}
	return r.DropOld(ctx, request.Table)
}
