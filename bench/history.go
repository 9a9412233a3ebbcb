package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/traffic"
)

const (
	maxHistoryCost = 1.25
	// eventsPerDay fills nearly every hour, which is what a fingerprint's cost follows.
	eventsPerDay = 500
)

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history", Short: "A cache hit and a write on a ClickHouse server, with a month stored and with two years", Args: cobra.NoArgs}
	runs := cmd.Flags().Int("runs", 201, "how often to time each")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := testserver.Start(cmd.Context())
		if err != nil {
			return err
		}
		defer server.Close()
		return withHistory(cmd.Context(), server.DSN(), 30, func(month site) error {
			return withHistory(cmd.Context(), server.DSN(), 730, func(years site) error { return compareHistories(cmd.Context(), *runs, month, years) })
		})
	}
	return cmd
}

// withHistory runs a benchmark on a site that has a database to itself.
func withHistory(ctx context.Context, dsn string, days int, benchmark func(site) error) (err error) {
	name := fmt.Sprintf("days_%d", days)
	db, err := remote.Open(ctx, remote.Options{DSN: dsn, Database: name})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return serve(ctx, db, rigOptions{}, func(r *rig) error {
		events := traffic.Generate(traffic.Options{Events: eventsPerDay * days, Days: days, Seed: 1, End: time.Now()})
		filled, err := r.openSite(ctx, name, events, loadBatch)
		if err != nil {
			return err
		}
		return benchmark(filled)
	})
}

func compareHistories(ctx context.Context, runs int, month, years site) error {
	var sent int
	read := func(s site) (source.Tier, error) {
		var reply struct{ Meta ladder.Meta }
		err := s.post(ctx, s.owner, "/web/overview", fields{"range": "last_week", "precompute": false}, &reply)
		return reply.Meta.Tier, err
	}
	for _, s := range []site{month, years} {
		if _, err := read(s); err != nil {
			return err
		}
	}
	var goals targets
	report := [][]string{{"", "A MONTH, MS", "TWO YEARS, MS", "RATIO"}}
	for _, step := range []struct {
		name string
		run  func(site) error
	}{
		{"a cache hit", func(s site) error {
			tier, err := read(s)
			if err == nil && tier != source.Cache {
				return fmt.Errorf("%s served, not the cache", tier)
			}
			return err
		}},
		{"a write", func(s site) error {
			sent++
			return s.post(ctx, s.owner, "/events", fields{"id": fmt.Sprint(sent), "event": "$pageview", "distinct_id": fmt.Sprint(sent)}, new(struct{}))
		}},
	} {
		// The sites take turns, so that whatever else the machine does falls on both.
		var times [2]timing
		for range runs {
			for i, s := range []site{month, years} {
				once, err := timeRuns(1, func() error { return step.run(s) })
				if err != nil {
					return err
				}
				times[i] = append(times[i], once...)
			}
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		cost := ratio(times[1].median(), times[0].median())
		report = append(report, []string{step.name, millis(times[0].median()), millis(times[1].median()), fmt.Sprintf("%.2fx", cost)})
		goals.check(cost <= maxHistoryCost, "%s costs at most %.2fx with two years stored", step.name, maxHistoryCost)
	}
	return errors.Join(printTable(report), goals.err())
}
