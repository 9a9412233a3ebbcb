package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/griddlehq/griddle/internal/ops/traffic"
	"github.com/griddlehq/griddle/internal/store/event"
)

const (
	liveRate  = 1000
	liveBatch = 500
)

// whileLive runs work while liveRate events a second come in over HTTP. It fails if they fell behind.
func (b site) whileLive(ctx context.Context, work func() error) error {
	done, sending := make(chan struct{}), make(chan error, 1)
	go func() { sending <- b.sendLive(ctx, done) }()
	err := work()
	close(done)
	return errors.Join(err, <-sending)
}

func (b site) sendLive(ctx context.Context, done <-chan struct{}) error {
	started, sent := time.Now(), 0
	for batch := range batches(coming(liveRate*int(day.Seconds())), liveBatch) {
		due := started.Add(time.Duration(sent) * time.Second / liveRate)
		select {
		case <-done:
			if late := time.Since(due); late > time.Second+time.Since(started)/10 {
				return fmt.Errorf("the live events fell %v behind", late)
			}
			return nil
		case <-time.After(time.Until(due)):
		}
		if _, err := b.client.WriteEvents(ctx, b.owner.Name, ndjson(batch)); err != nil {
			return fmt.Errorf("send live events: %w", err)
		}
		sent += len(batch)
	}
	return nil
}

// coming is the first events of a day at liveRate that begins now, dated no later than they are taken.
func coming(events int) iter.Seq[event.Input] {
	return func(yield func(event.Input) bool) {
		left, latest := events, map[string]int64{}
		for in := range traffic.Generate(traffic.Options{Events: liveRate * int(day.Seconds()), Days: 1, Seed: freshSeed(), End: time.Now().Add(day)}) {
			// The plain SQL does not break ties, so no two events of a session get one millisecond.
			latest[in.SessionID] = max(min(in.Timestamp.UnixMilli(), time.Now().UnixMilli()), latest[in.SessionID]+1)
			in.Timestamp = time.UnixMilli(latest[in.SessionID])
			if left--; left < 0 || !yield(in) {
				return
			}
		}
	}
}

// measureBusyHour has no target. It shows what the current hour costs, which every tile scans, once liveRate has held for half of it.
func (b *scaleBench) measureBusyHour(ctx context.Context) error {
	const events = liveRate * 30 * 60
	if err := b.large.write(ctx, coming(events), loadBatch); err != nil {
		return err
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	busy, err := b.large.timeLive(ctx, lastDays(windowLengths[0], time.UTC))
	if err != nil {
		return err
	}
	return printTable([][]string{loadingHeader, busy.row(fmt.Sprintf("%d days, with %d events more in this hour", windowLengths[0], events))})
}
