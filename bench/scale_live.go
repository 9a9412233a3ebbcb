package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/traffic"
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
	coming := traffic.Generate(traffic.Options{Events: liveRate * int(day.Seconds()), Days: 1, Seed: freshSeed(), End: started.Add(day)})
	for batch := range batches(coming, liveBatch) {
		due := started.Add(time.Duration(sent) * time.Second / liveRate)
		select {
		case <-done:
			if late := time.Since(due); late > time.Second+time.Since(started)/10 {
				return fmt.Errorf("the live events fell %v behind", late)
			}
			return nil
		case <-time.After(time.Until(due)):
		}
		now := time.Now()
		for i := range batch {
			if batch[i].Timestamp.After(now) {
				batch[i].Timestamp = now
			}
		}
		if _, err := b.client.WriteEvents(ctx, b.owner.Name, ndjson(batch)); err != nil {
			return fmt.Errorf("send live events: %w", err)
		}
		sent += len(batch)
	}
	return nil
}
