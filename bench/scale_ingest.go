package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/ops/traffic"
)

const (
	ingestEvents  = 500_000
	ingestBatch   = 1000
	ingestSenders = 32

	minEngineShare = 0.5
	minFullShare   = 0.7
)

func (b *scaleBench) measureIngest(ctx context.Context) error {
	var empties, engines, fulls []float64
	for range b.runs {
		var bodies [][]byte
		for batch := range batches(traffic.Generate(traffic.Options{Events: ingestEvents, Days: 1, Seed: freshSeed()}), ingestBatch) {
			bodies = append(bodies, ndjson(batch))
		}
		empty, engine, err := b.ratesWhenEmpty(ctx, bodies)
		if err != nil {
			return err
		}
		full, err := b.large.rateOverHTTP(ctx, bodies)
		if err != nil {
			return err
		}
		empties, engines, fulls = append(empties, empty), append(engines, engine), append(fulls, full)
	}
	median := func(rates []float64) float64 { return slices.Sorted(slices.Values(rates))[len(rates)/2] }
	empty, engine, full := median(empties), median(engines), median(fulls)
	b.targets.check(empty/engine >= minEngineShare, "%d senders store %.0f events a second, %.2fx the engine's %.0f (target %.1fx)",
		ingestSenders, empty, empty/engine, engine, minEngineShare)
	b.targets.check(full/empty >= minFullShare, "in the large site they store %.0f, %.2fx of that (target %.1fx)", full, full/empty, minFullShare)
	return nil
}

func (r *rig) ratesWhenEmpty(ctx context.Context, bodies [][]byte) (overHTTP, engine float64, err error) {
	err = r.beside(ctx, func(r *rig) error {
		owner, _, err := r.Projects.Create(ctx, "empty", "UTC")
		if err != nil {
			return err
		}
		if overHTTP, err = (site{r, owner}).rateOverHTTP(ctx, bodies); err != nil {
			return err
		}
		engine, err = r.rateOfEngine(ctx)
		return err
	})
	return overHTTP, engine, err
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

// rateOfEngine writes the stored rows out as NDJSON, empties the table, and has the engine insert the file.
// It parses a file on all cores, and is then four times as fast as with the rows in the statement.
func (r *rig) rateOfEngine(ctx context.Context) (float64, error) {
	file, err := os.CreateTemp("", "griddle-bench-*.ndjson")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = r.DB.Query(ctx, clickhouse.Statement{SQL: "SELECT formatRow('JSONEachRow', *) FROM events ORDER BY arrival", Tag: "bench"}, func(row clickhouse.Row) error {
		var line string
		if err := row.Scan(&line); err != nil {
			return err
		}
		_, err := file.WriteString(line)
		return err
	})
	// Unsynced, the file's own writing would go on during the insert.
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, err
	}
	if err := errors.Join(r.DB.Exec(ctx, clickhouse.Statement{SQL: "TRUNCATE TABLE events SYNC"}), r.settle(ctx)); err != nil {
		return 0, err
	}
	started := time.Now()
	insert := "INSERT INTO events FROM INFILE " + sqlast.Identity(sqlast.Text(file.Name())) + " FORMAT JSONEachRow"
	if err := r.DB.Exec(ctx, clickhouse.Statement{SQL: insert, Tag: "bench"}); err != nil {
		return 0, err
	}
	elapsed := time.Since(started)
	var stored uint64
	err = r.scan(ctx, "SELECT count() FROM events", nil, &stored)
	return float64(stored) / elapsed.Seconds(), err
}
