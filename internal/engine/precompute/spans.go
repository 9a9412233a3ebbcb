package precompute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Span is a bucket that holds a source's rows in a form of the source's own, and serves
// any shape. It follows the same three rules as the others, but stays until it is retired.
type Span struct {
	calendar.Window
	ID, Fingerprint uint64
	// Rows is how many of the source's rows it depended on, and LastArrival is no earlier than any of them.
	Rows, LastArrival uint64
}

// Spans is the spans of one of a project's sources, as one state of that source uses them. It is safe for concurrent use.
type Spans struct {
	store *Store
	key   shapeKey
	// purges is the project's count from before any span was listed.
	purges uint64

	mutex sync.Mutex
	used  []uint64
}

// Spans opens those of the source with that name.
func (s *Store) Spans(project uint64, name string) *Spans {
	return &Spans{store: s, key: shapeKey{project, name}, purges: s.registry.purgesOf(project)}
}

// spansLock keeps another server's purge from taking a part of what a build is about to list.
func spansLock(project uint64) string { return fmt.Sprint("spans/", project) }

// List gives the spans in the order in which they were built. They may overlap, and need not be clean.
func (p *Spans) List(ctx context.Context) ([]Span, error) {
	listed, err := p.store.registry.list(ctx, p.key)
	spans := make([]Span, len(listed))
	for i, b := range listed {
		spans[i] = Span{b.Window, b.id, b.fingerprint, b.rows, b.lastArrival}
	}
	return spans, err
}

// Choose picks spans that do not overlap: those that cover the most time, then as few as can. They come in order.
func Choose(spans []Span) []Span {
	buckets := make([]bucket, len(spans))
	for i, span := range spans {
		buckets[i] = bucket{Window: span.Window, id: uint64(i)}
	}
	var chosen []Span
	for _, b := range choose(buckets, calendar.Always) {
		chosen = append(chosen, spans[b.id])
	}
	return chosen
}

// Use notes that a statement is going to read the spans.
func (p *Spans) Use(spans []Span) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.used = append(p.used, IDs(spans)...)
	slices.Sort(p.used)
	p.used = slices.Compact(p.used)
}

// IDs lists the spans' ids.
func IDs(spans []Span) []uint64 {
	ids := make([]uint64, len(spans))
	for i, span := range spans {
		ids[i] = span.ID
	}
	return ids
}

// Whole reports whether the statements that have ended found all the rows of the
// spans that were used, and all the unlisted rows that were written after those were listed.
func (p *Spans) Whole(ctx context.Context) (bool, error) {
	p.mutex.Lock()
	used := slices.Clone(p.used)
	p.mutex.Unlock()
	if len(used) > 0 && p.store.registry.purgesOf(p.key.project) != p.purges {
		return false, nil
	}
	return p.store.registry.stillLists(ctx, p.key, used)
}

// NewID gives an even id to write rows under, or under the next number. Unless a span is listed with it, they may go once UnlistedLifetime has passed.
func (p *Spans) NewID() uint64 { return newBucketID(p.store.now()) }

// UnlistedLifetime leaves the longest read enough of the grace to finish.
const UnlistedLifetime = grace - 2*maxStepTime

// Age is how long ago NewID gave an id.
func (p *Spans) Age(id uint64) time.Duration { return p.store.now().Sub(time.Unix(int64(id>>32), 0)) }

// CreateTable makes a table for the rows, unless it exists. Its name begins with RowTablePrefix.
func (p *Spans) CreateTable(ctx context.Context, table sqlast.Name, definition string) error {
	return p.store.createTable(ctx, table, definition)
}

// Insert writes rows within a build's limits. Only the function that Publish runs may call it.
func (p *Spans) Insert(ctx context.Context, tag string, insert sqlast.InsertInto) error {
	// An hour cannot be cut to fit, so it spills at the usual limit, and has as much again to merge.
	memory := p.store.options.BuildMemory
	return p.store.insert(ctx, tag, insert, clickhouse.Settings{
		"max_bytes_before_external_group_by": strconv.FormatUint(memory, 10), "max_memory_usage": strconv.FormatUint(2*memory, 10),
	})
}

var errPurging = errors.New("the project's buckets are being deleted")

// InsertUnlisted writes rows that no span is going to list. A read may be waiting, so it fails where it would wait for a purge.
func (p *Spans) InsertUnlisted(ctx context.Context, tag string, insert sqlast.InsertInto) error {
	fence := p.store.erasures.of(p.key.project)
	if !fence.writes.TryRLock() {
		return errPurging
	}
	defer fence.writes.RUnlock()
	if fence.erased.Load() {
		return errPurging
	}
	return p.store.insert(ctx, tag, insert, nil)
}

// DeleteUnlisted deletes such rows at once.
func (p *Spans) DeleteUnlisted(ctx context.Context, table sqlast.Name, id uint64) error {
	return p.store.deleteWhere(ctx, string(table), "bucket = {value:UInt64}", clickhouse.Uint(id))
}

// Publish runs build while no other build or purge of the project's spans does,
// and lists the spans that it gives in the place of those that they overlap.
func (p *Spans) Publish(ctx context.Context, build func(ctx context.Context, listed []Span) ([]Span, error)) error {
	s, fence := p.store, p.store.erasures.of(p.key.project)
	fence.spans.Lock()
	defer fence.spans.Unlock()
	return s.unlessErased(p.key.project, func() error {
		return s.db.Locked(ctx, spansLock(p.key.project), func(ctx context.Context) error {
			// Another server may have built what this one is about to.
			s.registry.lists.Invalidate(s.registry.listKey(p.key))
			listed, err := p.List(ctx)
			if err != nil {
				return err
			}
			built, err := build(ctx, listed)
			if err != nil {
				return err
			}
			facts := p.retirements(slices.DeleteFunc(listed, func(old Span) bool {
				return !slices.ContainsFunc(built, func(span Span) bool { return !span.Intersect(old.Window).Empty() })
			}))
			for _, span := range built {
				b := bucket{Window: span.Window, id: span.ID, fingerprint: span.Fingerprint, rows: span.Rows, lastArrival: span.LastArrival, asOf: s.now()}
				facts = append(facts, fact{shapeKey: p.key, bucket: b, used: calendar.Always.To, expires: calendar.Always.To})
			}
			return s.registry.write(ctx, facts)
		})
	})
}

// Retire takes spans off the list. Their rows go with a later sweep.
func (p *Spans) Retire(ctx context.Context, spans []Span) error {
	return p.store.unlessErased(p.key.project, func() error { return p.store.registry.write(ctx, p.retirements(spans)) })
}

func (p *Spans) retirements(spans []Span) (facts []fact) {
	for _, span := range spans {
		facts = append(facts, fact{shapeKey: p.key, bucket: bucket{id: span.ID}, retired: p.store.now()})
	}
	return facts
}
