package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/traffic"
	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	liveRate = 1000
	// liveBatchPeriod is the time between two batches of live events.
	liveBatchPeriod = 500 * time.Millisecond
	busyFor         = 30 * time.Minute
	maxBusySlowdown = 1.5
	// smallMerge is the bytes of a few minutes of events at that rate, whose merges never end while they come.
	smallMerge = 20 << 20
	// rampUp is how long sessions have to be starting before their events come at the full rate.
	rampUp = 10 * time.Minute
)

// liveEvents come at liveRate from an instant on, in the order of their times, so that many sessions are under way at once.
func liveEvents(from time.Time) iter.Seq[event.Input] {
	return func(yield func(event.Input) bool) {
		bySecond, second := map[int64][]event.Input{}, from.Unix()
		var session, renamed string
		var shift time.Duration
		start := from.Add(-rampUp)
		for in := range traffic.Generate(traffic.Options{Events: liveRate * int(day.Seconds()), Days: 1, Seed: freshSeed()}) {
			if start = start.Add(time.Second / liveRate); in.SessionID != session {
				session, renamed, shift = in.SessionID, event.UUIDv7(start.UnixMilli(), rand.Uint64), start.Sub(in.Timestamp).Truncate(time.Millisecond)
			}
			if in.SessionID, in.Timestamp = renamed, in.Timestamp.Add(shift); in.Timestamp.Unix() >= second {
				bySecond[in.Timestamp.Unix()] = append(bySecond[in.Timestamp.Unix()], in)
			}
			for ; second < start.Unix()-1; second++ {
				slices.SortStableFunc(bySecond[second], func(a, b event.Input) int { return a.Timestamp.Compare(b.Timestamp) })
				for _, due := range bySecond[second] {
					if !yield(due) {
						return
					}
				}
				delete(bySecond, second)
			}
		}
	}
}

// whileLive runs work while liveRate events a second come in over HTTP, once those of the time before have been stored. It fails if they fell behind.
func (b site) whileLive(ctx context.Context, before time.Duration, work func() error) error {
	caughtUp, done, sending := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		sending <- b.sendLive(ctx, time.Now().Add(-before), sync.OnceFunc(func() { close(caughtUp) }), done)
	}()
	select {
	case err := <-sending:
		return err
	case <-caughtUp:
	}
	err := work()
	close(done)
	return errors.Join(err, <-sending)
}

func (b site) sendLive(ctx context.Context, from time.Time, caughtUp func(), done <-chan struct{}) error {
	var batch []event.Input
	due := time.Now()
	for in := range liveEvents(from) {
		if isLive := in.Timestamp.After(due); isLive || len(batch) == loadBatch/2 {
			wait := time.Duration(0)
			if isLive {
				wait = time.Until(due)
			}
			select {
			case <-done:
				if late := time.Since(in.Timestamp); late > 5*time.Second {
					return fmt.Errorf("the live events fell %v behind", late)
				}
				return nil
			case <-time.After(wait):
			}
			if _, err := b.client.WriteEvents(ctx, b.owner.Name, ndjson(batch)); err != nil {
				return fmt.Errorf("send live events: %w", err)
			}
			if batch, due = nil, due.Add(liveBatchPeriod); !isLive || time.Now().After(due) {
				due = time.Now()
			} else {
				caughtUp()
			}
		}
		batch = append(batch, in)
	}
	return nil
}

// timeViewing loads the warm dashboard once a second, so that new events lie before each load, and compact rows are rebuilt among them.
func (b site) timeViewing(ctx context.Context, s scenario) (l loading, err error) {
	var times timing
	for range 2*quickRuns - 1 {
		next := time.After(time.Second)
		if l, err = b.timeDashboard(ctx, 1, s, nil); err != nil {
			return l, err
		}
		times = append(times, l.timing...)
		<-next
	}
	l.timing = slices.Sorted(slices.Values(times))
	return l, nil
}

// measureBusyHour times the warm dashboard and a first click on a quiet site, and again once liveRate has held for half an hour.
func (b *scaleBench) measureBusyHour(ctx context.Context) error {
	s := lastDays(windowLengths[0], time.UTC)
	var warm [2]loading
	var click [2]time.Duration
	measure := func(i int) (err error) {
		// A server that had been running would have done this, and the large merges, as the events came.
		if err := errors.Join(b.large.compact(ctx), b.large.warm(ctx, s), b.settleAbove(ctx, smallMerge)); err != nil {
			return err
		}
		if warm[i], err = b.large.timeViewing(ctx, s); err == nil {
			click[i], _, err = b.large.timeClicks(ctx, time.UTC, nil)
		}
		return err
	}
	if err := measure(0); err != nil {
		return err
	}
	if err := b.large.whileLive(ctx, busyFor, func() error { return measure(1) }); err != nil {
		return err
	}
	b.targets.check(ratio(warm[1].median(), warm[0].median()) <= maxBusySlowdown, "the warm dashboard takes %.2fx as long (target %.1fx)",
		ratio(warm[1].median(), warm[0].median()), maxBusySlowdown)
	b.targets.check(ratio(click[1], click[0]) <= maxBusySlowdown, "a first click takes %s ms, %.2fx the quiet %s (target %.1fx)",
		millis(click[1]), ratio(click[1], click[0]), millis(click[0]), maxBusySlowdown)
	if err := printTable([][]string{loadingHeader, warm[0].row("warm and quiet"), warm[1].row("warm and busy")}); err != nil {
		return err
	}
	return b.large.checkToday(ctx)
}

// checkToday holds the compact rows, which by now are patched, against a scan.
func (b site) checkToday(ctx context.Context) error {
	for _, filters := range append(clicks, nil) {
		s := lastDays(1, time.UTC)
		s.filters = filters
		patched, err := b.timeDashboard(ctx, 1, s, fields{"tier": source.Compact})
		if err != nil {
			return err
		}
		scanned, err := b.timeDashboard(ctx, 1, s, fields{"tier": source.FullJoin})
		if err == nil {
			err = patched.mustEqual(scanned)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
