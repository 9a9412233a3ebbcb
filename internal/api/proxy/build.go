package proxy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/rewrite"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach/parts"
)

const (
	// asksToBuild leaves out the statements that are never repeated.
	asksToBuild = 2
	// maxRowsOfStep bounds one statement of a build, unless a single hour has more.
	maxRowsOfStep = 16_000_000
	maxBuildTime  = time.Hour
	// These bound one bucket.
	maxBucketRows, maxBucketBytes = 500_000, 32 << 20
	// A bucket with more than one row for this many of the table's gains too little, unless it has under fewGroups.
	minFolding, fewGroups = 10, 10_000
)

// learnLater has the background find out what the request lacked.
func (p *Proxy) learnLater(asked *ask) {
	key := digest(p.logins.key(asked.caller), asked.sql)
	if asked.aggregate != nil {
		key = asked.shapeKey()
	}
	p.builds.Add(precompute.Job{Key: key, Run: func(ctx context.Context, yield precompute.Pause) error {
		ctx, cancel := context.WithTimeout(ctx, maxBuildTime)
		defer cancel()
		a := &ask{request: asked.request, statement: asked.statement}
		a.warm = false
		p.logFailure(ctx, "a build failed", a, p.learn(ctx, a, halfTheTime(yield)))
		return nil
	}})
}

// halfTheTime rests before each statement for as long as the last one took, which bounds the load on the server.
func halfTheTime(yield precompute.Pause) precompute.Pause {
	since := time.Now()
	return func(ctx context.Context) error {
		defer func() { since = time.Now() }()
		select {
		case <-time.After(time.Since(since)):
		case <-ctx.Done():
		}
		return yield(ctx)
	}
}

// learn asks the server all that recall needs, and builds the buckets that are missing.
func (p *Proxy) learn(ctx context.Context, a *ask, pause precompute.Pause) (err error) {
	if a.login, err = p.logins.connect(ctx, a.caller); err != nil {
		return err
	}
	if a.state, err = a.identify(ctx); err != nil {
		return err
	}
	ctx = a.as(ctx, "")
	var known bool
	if a.table, known = p.tables.GetIfPresent(a.tableKey()); !known || a.table.isOld() || a.warm && a.analyze() != nil {
		if a.table, err = p.readTable(ctx, a.tableKey()); err != nil {
			return err
		}
	}
	// The second try is for a table that has been altered since it was described.
	for try := 0; ; try++ {
		if err := a.analyze(); err != nil {
			return err
		}
		a.shape = p.shapes.add(a.shapeKey())
		if err = p.buildShape(ctx, a, pause); !errors.Is(err, parts.ErrRedefined) || try > 0 {
			break
		}
		if a.table, err = p.readTable(ctx, a.tableKey()); err != nil {
			return err
		}
	}
	switch reason := reasonOf(err); {
	case err == nil, ctx.Err() != nil, reason == reasonNotBuilt, reason == reasonDataChanged:
	case reason == reasonTooManyGroups:
		a.shape.decline(reason, droppedFor)
	case reason == rewrite.Reason(source.FewRows), reason == rewrite.Reason(source.NoWholeBucket):
		// Those are of this window alone.
		if a.shape.refusal() != nil {
			a.shape.decline(reason, 0)
		}
	default:
		a.shape.decline(reason, describedFor)
	}
	return err
}

// build makes the buckets of one window, from one state of the table.
type build struct {
	*ask
	pause  precompute.Pause
	before watched
	window calendar.Window
	layout rewrite.Layout
	pinned bool
}

func (p *Proxy) buildShape(ctx context.Context, a *ask, pause precompute.Pause) error {
	s, b := a.shape, &build{ask: a, pause: pause}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var wanted, isNew, isMeasured bool
	s.locked(func() {
		s.asks, s.pinned = s.asks+1, s.pinned || a.warm
		b.pinned, isNew, isMeasured = s.pinned, len(s.buckets) == 0, s.originalRows > 0
		wanted = a.warm && s.reason != reasonDiffered || s.asks >= asksToBuild && !time.Now().Before(s.retry)
	})
	if !wanted {
		return nil
	}
	f, err := a.follow(ctx)
	if err != nil {
		return err
	}
	if b.before, b.window, _, err = a.locate(ctx, f, "", false); err != nil {
		return err
	}
	if isNew && !b.pinned && b.before.Rows(b.window) < p.MinRows {
		return rewrite.Reason(source.FewRows)
	}
	if err := b.fill(ctx); err != nil {
		return err
	}
	s.locked(func() {
		// It may have been dropped meanwhile.
		if a.warm && s.reason != reasonDiffered || !time.Now().Before(s.retry) {
			s.reason, s.retry = "", time.Time{}
		}
	})
	if !isMeasured {
		return b.measureOriginal(ctx)
	}
	return nil
}

func (b *build) fill(ctx context.Context) (err error) {
	if err := b.readLayout(ctx); err != nil {
		return err
	}
	if b.before, err = b.before.over(ctx, b.window, true); err != nil {
		return err
	}
	rows, slots := precompute.Rows(b.before.Rows), b.slots(b.before, b.window)
	clean, _ := b.shape.clean(b.before, b.window, slots)
	scans, merges := rows.Missing(slots, windowsOf(clean))
	var batches [][]precompute.Slot
	if len(clean) == 0 && len(scans) > 1 {
		// One slot shows, for little, whether the shape has too many groups.
		middle := len(scans) / 2
		batches = [][]precompute.Slot{{scans[middle]}}
		scans = slices.Delete(scans, middle, middle+1)
	}
	batches = append(batches, rows.Batches(scans, maxRowsOfStep)...)
	for _, batch := range batches {
		if err := b.write(ctx, batch, precompute.Scanned(batch), nil); err != nil {
			return err
		}
	}
	for _, slot := range merges {
		clean, _ = b.shape.clean(b.before, b.window, nil)
		if lackedScans, lackedMerges := rows.Missing(slot.Parts, windowsOf(clean)); len(lackedScans)+len(lackedMerges) > 0 {
			continue // A part was discarded, so the whole would be too.
		}
		inside := choose(clean, slot.Window)
		// Its parts serve where the whole is too large.
		if err := b.write(ctx, []precompute.Slot{slot}, rows.Gaps(slot.Window, windowsOf(inside)), inside); err != nil && !errors.Is(err, reasonTooManyGroups) {
			return err
		}
	}
	clean, _ = b.shape.clean(b.before, b.window, nil)
	if sizeOf(choose(clean, b.window)) > maxStatementBytes {
		return reasonTooManyGroups
	}
	return nil
}

// readLayout starts the shape afresh if its table has changed.
func (b *build) readLayout(ctx context.Context) (err error) {
	s, version := b.shape, b.before.table.version
	s.locked(func() {
		if s.version == version {
			b.layout = s.layout
		}
	})
	if b.layout != nil {
		return nil
	}
	if b.layout, err = b.describe(ctx, b.aggregate.LayoutQuery(), nil); err == nil {
		s.locked(func() {
			s.version, s.layout, s.forms = version, b.layout, map[string][]rewrite.Column{}
			s.removeBuckets(func(bucket) bool { return true })
		})
	}
	return err
}

// write makes the slots' buckets from scans of some windows and from other buckets, and keeps those whose rows have not changed meanwhile.
func (b *build) write(ctx context.Context, slots []precompute.Slot, scanned []calendar.Window, stored []bucket) error {
	if err := b.pause(ctx); err != nil {
		return err
	}
	step := rewrite.Build{Millis: b.before.millis(), Stored: len(stored) > 0, Zones: b.before.table.Time.Zones(), MaxRows: maxBucketRows, MaxBytes: maxBucketBytes}
	if len(scanned) > 0 {
		step.Where = b.before.where(scanned)
	}
	for _, slot := range slots {
		step.Starts, step.Ends = append(step.Starts, slot.From.Unix()), append(step.Ends, slot.To.Unix())
	}
	statement := b.bound("build", b.aggregate.Buckets(b.layout, step))
	statement.Settings = b.before.table.ShardSettings(false)
	if step.Stored {
		contents, err := b.shape.contents(stored)
		if err != nil {
			return err
		}
		statement.External = rewrite.External(contents)
	}
	groups, contents, bytes := make([]uint64, len(slots)), make([]string, len(slots)), 0
	_, err := asCaller{}.Query(ctx, statement, func(row clickhouse.Row) error {
		var position, count uint64
		var content string
		err := row.Scan(&position, &count, &content)
		if bytes += len(content); err != nil || bytes > maxStatementBytes {
			return cmp.Or[error](err, reasonTooManyGroups)
		}
		groups[position-1], contents[position-1] = count, content
		return nil
	})
	if err != nil {
		return err
	}
	after, err := b.since(ctx, b.before, b.window)
	for i := 0; i < len(slots) && err == nil; i++ {
		slot := slots[i]
		if groups[i] > 0 && contents[i] == "" || !b.pinned && groups[i] > max(fewGroups, b.before.Rows(slot.Window)/minFolding) {
			return reasonTooManyGroups
		}
		if fingerprint, _ := b.before.fingerprint(slot.Window); after.sameAs(b.before, slot.Window) {
			span := precompute.Span{Window: slot.Window, Fingerprint: fingerprint, Rows: groups[i]}
			err = b.shape.put(bucket{Span: span, expires: time.Now().Add(slot.Lifetime)}, contents[i])
		}
	}
	return err
}

// since gives the table as it is now, and fails if the caller's state is no longer what it was.
func (a *ask) since(ctx context.Context, before watched, window calendar.Window) (watched, error) {
	if now, err := a.identify(ctx); err != nil {
		return watched{}, err
	} else if now.identity != a.state.identity || now.unsafe {
		return watched{}, reasonNotBuilt
	}
	after, err := before.table.watch(ctx, a.aggregate, false)
	if err != nil {
		return watched{}, err
	}
	after.sum = before.sum
	return after.over(ctx, window, true)
}

// measureOriginal runs the statement once as it came, which is the yardstick of what the shape gains.
func (b *build) measureOriginal(ctx context.Context) error {
	if err := b.pause(ctx); err != nil {
		return err
	}
	started := time.Now()
	stats, err := asCaller{}.Query(ctx, b.bound("measure", "SELECT sum(ignore(*)) FROM ("+b.statement.Query()+")"), func(clickhouse.Row) error { return nil })
	if s := b.shape; err == nil {
		s.locked(func() {
			s.original, s.originalRows = cost{time.Since(started), stats.RowsRead}, b.before.Rows(b.window)
		})
	}
	// A statement that is too heavy for the server alone is the better off with its buckets.
	return ctx.Err()
}
