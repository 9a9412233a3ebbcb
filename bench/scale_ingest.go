package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/traffic"
)

const (
	ingestEvents  = 500_000
	ingestBatch   = 1000
	ingestSenders = 32

	minEngineShare = 0.5
	minFullShare   = 0.7
)

func (b *scaleBench) measureIngest(ctx context.Context) error {
	var bodies [][]byte
	for batch := range batches(traffic.Generate(traffic.Options{Events: ingestEvents, Days: 1, Seed: freshSeed()}), ingestBatch) {
		bodies = append(bodies, ndjson(batch))
	}
	var empty, engine float64
	err := b.beside(ctx, func(r *rig) error {
		owner, _, err := r.Projects.Create(ctx, "empty", "UTC")
		if err != nil {
			return err
		}
		if empty, err = (site{r, owner}).rateOverHTTP(ctx, bodies); err != nil {
			return err
		}
		engine, err = r.rateOfEngine(ctx)
		return err
	})
	if err != nil {
		return err
	}
	full, err := b.large.rateOverHTTP(ctx, bodies)
	if err != nil {
		return err
	}
	b.targets.check(empty/engine >= minEngineShare, "%d senders store %.0f events a second, %.2fx the engine's %.0f (target %.1fx)",
		ingestSenders, empty, empty/engine, engine, minEngineShare)
	b.targets.check(full/empty >= minFullShare, "in the large site they store %.0f, %.2fx of that (target %.1fx)", full, full/empty, minFullShare)
	return nil
}

func (b site) rateOverHTTP(ctx context.Context, bodies [][]byte) (float64, error) {
	if err := b.settle(ctx); err != nil {
		return 0, err
	}
	var senders errgroup.Group
	senders.SetLimit(ingestSenders)
	started := time.Now()
	for _, body := range bodies {
		senders.Go(func() error {
			receipt, err := b.client.WriteEvents(ctx, b.owner.Name, body)
			if err == nil && receipt.Accepted != ingestBatch {
				return fmt.Errorf("a batch got %+v", receipt)
			}
			return err
		})
	}
	err := senders.Wait()
	return ingestEvents / time.Since(started).Seconds(), err
}

// rateOfEngine reads the stored rows out as NDJSON, empties the table, and has the engine insert them all in one statement.
func (r *rig) rateOfEngine(ctx context.Context) (float64, error) {
	var insert strings.Builder
	insert.WriteString("INSERT INTO events FORMAT JSONEachRow\n")
	_, err := r.DB.Query(ctx, clickhouse.Statement{SQL: "SELECT formatRow('JSONEachRow', *) FROM events ORDER BY arrival", Tag: "bench"}, func(row clickhouse.Row) error {
		var line string
		err := row.Scan(&line)
		insert.WriteString(line)
		return err
	})
	if err != nil {
		return 0, err
	}
	if err := errors.Join(r.DB.Exec(ctx, clickhouse.Statement{SQL: "TRUNCATE TABLE events SYNC"}), r.settle(ctx)); err != nil {
		return 0, err
	}
	started := time.Now()
	if err := r.DB.Exec(ctx, clickhouse.Statement{SQL: insert.String(), Tag: "bench"}); err != nil {
		return 0, err
	}
	elapsed := time.Since(started)
	var stored uint64
	err = r.scan(ctx, "SELECT count() FROM events", nil, &stored)
	return float64(stored) / elapsed.Seconds(), err
}
