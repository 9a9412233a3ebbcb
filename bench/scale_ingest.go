package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// rateOfEngine writes the stored rows out as NDJSON, empties the table, and has the engine insert the whole file at once.
func (r *rig) rateOfEngine(ctx context.Context) (rate float64, err error) {
	path, err := filepath.Abs(filepath.Join(r.data, "rows.ndjson"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(path)) }()
	exec := func(sql string) error {
		return r.DB.Exec(ctx, clickhouse.Statement{SQL: sql, Params: clickhouse.Params{"path": clickhouse.String(path)}, Tag: "bench"})
	}
	for _, sql := range []string{"INSERT INTO FUNCTION file({path:String}, JSONEachRow) SELECT * FROM events ORDER BY arrival", "TRUNCATE TABLE events SYNC"} {
		if err := exec(sql); err != nil {
			return 0, err
		}
	}
	if err := r.settle(ctx); err != nil {
		return 0, err
	}
	started := time.Now()
	err = exec("INSERT INTO events SELECT * FROM file({path:String}, JSONEachRow)")
	return ingestEvents / time.Since(started).Seconds(), err
}
