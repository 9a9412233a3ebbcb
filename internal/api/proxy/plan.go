package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/base/safely"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/rewrite"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/parts"
)

const (
	hourSeconds = 3600
	// maxHistory is how far back buckets go. Earlier rows are scanned.
	maxHistory = 5 * 366 * 24 * time.Hour
	// maxStatementBytes bounds the buckets that travel with one statement.
	maxStatementBytes = 64 << 20
	// maxLoadedBytes bounds those of all statements at once. Each is copied twice on its way.
	maxLoadedBytes = 2 * maxStatementBytes
	// A day with more rows is kept as hours too, so that a sliding window or a late row costs a scan of one.
	maxRowsOfDay = 2_000_000
)

// plan is a rewritten statement, and what it stands on.
type plan struct {
	// query lacks the output format.
	query    string
	external *clickhouse.External
	// release gives back the memory that external was allowed.
	release func()
	// edges picks the rows that the buckets leave, of which gaps are those in the window.
	edges  string
	gaps   []calendar.Window
	layout rewrite.Layout
	table  watched
	// window is the whole hours of the range. It has rows, of which the buckets stand for storedRows.
	window           calendar.Window
	rows, storedRows uint64
	unbuilt          bool
}

// plan finds the clean buckets of a shape that has some.
func (p *Proxy) plan(ctx context.Context, a *ask) (*plan, error) {
	f := a.followed()
	if f == nil {
		a.wantsLearning = true
		return nil, reasonNotBuilt
	}
	w, window, reach, err := a.locate(ctx, f, a.session, true)
	if err == nil {
		w, err = w.over(a.as(ctx, ""), window, false)
	}
	if err != nil {
		a.wantsLearning = !errors.Is(err, reasonSession)
		return nil, p.forgetIfRedefined(a, err)
	}
	slots := a.slots(w, window)
	clean, layout := a.shape.clean(w, window, slots)
	chosen := choose(clean, window)
	made := &plan{layout: layout, table: w, window: window, rows: w.Rows(window), unbuilt: slices.ContainsFunc(slots, func(slot precompute.Slot) bool {
		return !slices.ContainsFunc(clean, func(b bucket) bool { return b.Equal(slot.Window) })
	})}
	a.wantsLearning = a.wantsLearning || made.unbuilt
	switch {
	case len(slots) == 0:
		return nil, rewrite.Reason(source.NoWholeBucket)
	case len(chosen) == 0:
		return nil, reasonNotBuilt
	}
	covered := calendar.Coalesce(windowsOf(chosen))
	for _, each := range covered {
		made.storedRows += w.Rows(each)
	}
	// Outside the buckets, the range's own conditions say which rows count.
	made.gaps, made.edges = window.Without(covered), w.where(reach.Without(covered))
	if a.aggregate.ReadsClock() {
		// The range has moved on since it was located, and may have left the first bucket.
		first, last := fmt.Sprint(covered[0].From.Unix()), fmt.Sprint(covered[len(covered)-1].To.Unix())
		made.edges += " AND NOT throwIf(NOT (" + a.aggregate.HoldsThroughout(first, last, f.Time.Zones()) + "), 'the range has moved')"
	}
	result, err := a.resultColumns(a.as(ctx, ""), made)
	if err != nil {
		return nil, err
	}
	if a.upstream.Native {
		// A connection keeps the roles and the profile that it began with, so the caller's may not have those of the proxy's.
		made.edges += fmt.Sprintf(" AND NOT throwIf(%s != %d, 'the connection has another state')", stateHash, a.state.hash)
	}
	made.query = a.aggregate.Rewritten(layout, result, made.edges)
	return made, p.load(made, a.shape, chosen)
}

// load reads the plan's buckets into memory, if there is room.
func (p *Proxy) load(made *plan, s *shape, chosen []bucket) error {
	size := sizeOf(chosen)
	if size > maxStatementBytes {
		return reasonTooManyGroups
	} else if !p.memory.TryAcquire(size) {
		return reasonBusy
	}
	made.release = sync.OnceFunc(func() { p.memory.Release(size) })
	contents, err := s.contents(chosen)
	if made.external = rewrite.External(contents); err != nil {
		made.release()
	}
	return err
}

// forgetIfRedefined has a table described again if a failure may come of its definition.
func (p *Proxy) forgetIfRedefined(a *ask, err error) error {
	if !errors.Is(err, parts.ErrRedefined) {
		return err
	}
	p.tables.Set(a.tableKey(), &table{types: a.table.types, followed: a.table.followed})
	if errors.As(err, new(*clickhouse.Error)) {
		return err
	}
	return reasonDataChanged
}

// locate lists the table's parts, and meanwhile asks which whole hours the range holds, and whether the caller's state is as it was.
// reach holds all of the range. A sort key such as toStartOfHour(time) may not prune by the range's own conditions, and does by that.
func (a *ask) locate(ctx context.Context, f *followed, session string, awaited bool) (w watched, window, reach calendar.Window, err error) {
	now := time.Now()
	candidates := calendar.Window{From: now.Add(-maxHistory), To: now}
	f.mutex.Lock()
	if !f.extent.Empty() {
		// A day's bucket begins before its first row.
		candidates = candidates.Intersect(calendar.Window{From: f.extent.From.Add(-48 * time.Hour), To: now})
	}
	f.mutex.Unlock()

	var group errgroup.Group
	group.Go(func() error {
		return safely.Run(func() (err error) {
			w, err = f.watch(a.as(ctx, ""), a.aggregate, awaited)
			return err
		})
	})
	candidates, reach = candidates.WholeHours(), calendar.Always
	window, err = a.hoursInRange(ctx, candidates, f.Time.Zones(), session)
	if listErr := group.Wait(); err == nil {
		err = listErr
	}
	if a.aggregate.IsFixed() && len(f.Time.Zones()) == 1 && f.Time.HasHours() {
		// The range then ends within the nearest hour that was tried and failed.
		if window.From.After(candidates.From) {
			reach.From = window.From.Add(-time.Hour)
		}
		if window.To.Before(candidates.To) {
			reach.To = window.To.Add(time.Hour)
		}
	}
	return w, window, reach, err
}

func (a *ask) hoursInRange(ctx context.Context, candidates calendar.Window, zones []string, session string) (calendar.Window, error) {
	const hour = "_proxy_hour"
	hasTemporary := "toUInt8(0)"
	if session != "" {
		// One could hide the table.
		hasTemporary = "assumeNotNull((SELECT count() > 0 FROM system.tables WHERE database = ''))"
	}
	statement := a.bound("range", fmt.Sprintf("SELECT %s, %s, min(%s), max(%[3]s), count() FROM (SELECT toInt64(%d + %d * number) AS %[3]s FROM numbers(%[6]d)) WHERE %s",
		stateColumns, hasTemporary, hour, candidates.From.Unix(), hourSeconds, max(candidates.Millis(), 0)/calendar.Hour.Millis,
		a.aggregate.HoldsThroughout(hour, fmt.Sprint(hour, " + ", hourSeconds), zones)))
	var temporary uint8
	var first, last int64
	var hours uint64
	found, err := readState(a.as(ctx, session), statement, &temporary, &first, &last, &hours)
	switch {
	case err != nil:
		return calendar.Window{}, err
	case session != "" && (temporary != 0 || found.identity != a.state.identity):
		return calendar.Window{}, reasonSession
	case found.identity != a.state.identity:
		a.login.states.Invalidate(stateKey(a.caller))
		return calendar.Window{}, reasonNotBuilt
	case hours == 0 || last-first != int64(hours-1)*hourSeconds:
		return calendar.Window{}, rewrite.Reason(source.NoWholeBucket)
	}
	return calendar.Window{From: time.Unix(first, 0), To: time.Unix(last+hourSeconds, 0)}, nil
}

// slots are the buckets that the window should have.
func (a *ask) slots(w watched, window calendar.Window) []precompute.Slot {
	slots := precompute.Rows(w.Rows).Layout(window, w.Extent(), a.state.zone, time.Now(), maxRowsOfDay)
	if len(slots) > 1 && a.aggregate.HasLargeStates() && !a.aggregate.GroupsByTime() {
		// Each further bucket is one more state of every group to send and to merge.
		return []precompute.Slot{precompute.Merged(slots)}
	}
	return slots
}

// clean lists the buckets in a window that still match the table, and renews those that fill a slot.
func (s *shape) clean(w watched, window calendar.Window, slots []precompute.Slot) (clean []bucket, layout rewrite.Layout) {
	lifetimes, now := precompute.Lifetimes(slots), time.Now()
	s.locked(func() {
		if layout = s.layout; s.version != w.table.version {
			return
		}
		for i, b := range s.buckets {
			if !window.Contains(b.Window) {
				continue
			}
			if fingerprint, known := w.fingerprint(b.Window); known && fingerprint == b.Fingerprint {
				if lifetime, fills := lifetimes(b.Window); fills {
					s.buckets[i].expires = now.Add(lifetime)
				}
				clean = append(clean, b)
			}
		}
	})
	return clean, layout
}

// choose picks those in a window that cover the most of it.
func choose(buckets []bucket, window calendar.Window) (chosen []bucket) {
	var spans []precompute.Span
	for i, b := range buckets {
		if window.Contains(b.Window) {
			spans = append(spans, precompute.Span{Window: b.Window, ID: uint64(i)})
		}
	}
	for _, span := range precompute.Choose(spans) {
		chosen = append(chosen, buckets[span.ID])
	}
	return chosen
}

func windowsOf(buckets []bucket) []calendar.Window {
	windows := make([]calendar.Window, len(buckets))
	for i, b := range buckets {
		windows[i] = b.Window
	}
	return windows
}

// resultColumns has the server describe the original statement and the rewritten one, once for each form, and declines unless they agree.
func (a *ask) resultColumns(ctx context.Context, made *plan) (result []rewrite.Column, err error) {
	form, known := a.aggregate.Form(), false
	if a.shape.locked(func() { result, known = a.shape.forms[form] }); !known {
		if result, err = a.describe(ctx, a.statement.Query(), nil); err != nil {
			return nil, err
		}
		rewritten, err := a.describe(ctx, a.aggregate.Rewritten(made.layout, result, made.edges), rewrite.External(nil))
		if err != nil && !errors.As(err, new(*clickhouse.Error)) || clickhouse.Outage(err) != "" {
			return nil, err
		}
		if err != nil || !slices.Equal(result, rewritten) {
			result = nil
		}
		a.shape.locked(func() {
			if len(a.shape.forms) >= maxForms {
				clear(a.shape.forms)
			}
			a.shape.forms[form] = result
		})
	}
	if result == nil {
		a.wantsLearning = false
		return nil, reasonColumnsDiffer
	}
	return result, nil
}
