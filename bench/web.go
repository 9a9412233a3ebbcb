package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/ops/traffic"
)

const (
	minWebSpeedup = 10
	maxWebMemory  = 2 << 30
)

var scanningTiers = []source.Tier{source.SessionSet, source.NoJoin, source.FullJoin}

func newWebCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "web", Short: "Time a web dashboard on each tier and as plain SQL", Args: cobra.NoArgs}
	options, bench := addRigFlags(cmd), &webBench{traffic: traffic.Options{Seed: 1}}
	cmd.Flags().IntVar(&bench.traffic.Events, "events", 20_000_000, "how many events to load")
	cmd.Flags().IntVar(&bench.traffic.Days, "days", 90, "over how many days")
	cmd.Flags().IntVar(&bench.windowDays, "window", 30, "how many days, up to the last event, the dashboard covers")
	cmd.Flags().BoolVar(&bench.dashboardOnly, "dashboard-only", false, "leave out the tiles that have no baseline")
	cmd.Flags().BoolVar(&bench.tuningOnly, "tuning-only", false, "measure nothing but filters on a property, before and after doctor --apply")
	cmd.Flags().BoolVar(&bench.sdkProperties, "sdk-properties", false, "load the events with all the properties that posthog-js sends")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withRig(cmd.Context(), *options, func(r *rig) error {
			bench.rig = r
			return bench.run(cmd.Context())
		})
	}
	return cmd
}

type webBench struct {
	site
	traffic       traffic.Options
	windowDays    int
	dashboardOnly bool
	tuningOnly    bool
	sdkProperties bool

	targets targets
}

func (b *webBench) run(ctx context.Context) (err error) {
	generated, batchSize := traffic.Generate(b.traffic), loadBatch
	if b.sdkProperties {
		// The writer bounds the bytes that wait.
		batchSize /= 5
		if generated, err = asSentBySDK(generated); err != nil {
			return err
		}
	}
	if b.site, err = b.openSite(ctx, "web", generated, batchSize); err != nil || b.loadOnly {
		return err
	}
	events, last, err := b.extent(ctx)
	if err != nil {
		return err
	}
	end := last.Add(time.Millisecond)
	window := calendar.Window{From: end.AddDate(0, 0, -b.windowDays), To: end}
	say("%d events; the window is %s; medians of %d runs, in ms", events, window, b.runs)

	if b.tuningOnly {
		return errors.Join(b.measureTuning(ctx, scenario{window: window}), b.targets.err())
	}

	// Precompute goes first, so that its memory is measured before any full scan has run.
	debug.FreeOSMemory()
	if err := resetPeakMemory(); err != nil {
		return err
	}
	tables := []*tileTable{{scenario: scenario{window: window}}, {scenario: scenario{window: window, filters: oneCountry}}}
	if err := b.timePrecompute(ctx, tables, dashboard); err != nil {
		return err
	}
	for _, table := range tables {
		if err := b.timeBatch(ctx, table); err != nil {
			return err
		}
	}
	if err := b.reportSizes(ctx, events); err != nil {
		return err
	}
	if !b.dashboardOnly {
		if err := b.timePrecompute(ctx, tables[:1], otherTiles); err != nil {
			return err
		}
	}
	peak, err := peakMemory()
	if err != nil {
		return err
	}

	for _, table := range tables {
		if err := b.timeScans(ctx, table); err != nil {
			return err
		}
		if err := b.timePlainAtOnce(ctx, table, b.runs); err != nil {
			return err
		}
		if err := table.print(); err != nil {
			return err
		}
	}
	say("")
	for _, table := range tables {
		plain := table.total(plainSQL)
		speedup := ratio(min(plain, table.atOnce[plainSQL]), table.atOnce[source.Precompute])
		b.targets.check(speedup >= minWebSpeedup, "%s: the dashboard loads %.1fx faster from buckets than as plain SQL (target %dx); tile by tile, %.1fx",
			table.title(), speedup, minWebSpeedup, ratio(plain, table.total(source.Precompute)))
	}
	b.targets.check(peak < maxWebMemory, "peak memory while building and reading buckets: %d MiB (target under %d)", peak>>20, maxWebMemory>>20)
	say("Every tier's answers equal full_join's, and so do the plain SQL's.")
	if b.dashboardOnly {
		return b.targets.err()
	}
	return errors.Join(b.measureTuning(ctx, scenario{window: window}), b.targets.err())
}

// timePrecompute builds the tiles' buckets and times reading them.
func (b *webBench) timePrecompute(ctx context.Context, tables []*tileTable, tiles []tile) error {
	for _, table := range tables {
		started := time.Now()
		for _, tile := range tiles {
			if err := b.post(ctx, b.owner, tile.route, table.request(tile).with(fields{"warm": true}), nil); err != nil {
				return err
			}
		}
		say("%s: warmed %d tiles in %s", table.title(), len(tiles), time.Since(started).Round(100*time.Millisecond))
	}
	if err := b.settle(ctx); err != nil {
		return err
	}
	for _, table := range tables {
		for _, tile := range tiles {
			row := &tileRow{tile: tile, cells: map[source.Tier]cell{}}
			table.rows = append(table.rows, row)
			if err := b.timeTier(ctx, table.scenario, row, source.Precompute); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b site) reportSizes(ctx context.Context, events uint64) error {
	stored, err := b.bytesOnDisk(ctx, "events")
	if err != nil {
		return err
	}
	buckets, err := b.bytesOnDisk(ctx, "bucket")
	say("On disk: %.1f bytes an event; buckets add %.1f%%", ratio(stored, events), 100*ratio(buckets, stored))
	return err
}

func (b *webBench) timeScans(ctx context.Context, table *tileTable) error {
	for _, row := range table.rows {
		for _, tier := range scanningTiers {
			if err := b.timeTier(ctx, table.scenario, row, tier); err != nil {
				return err
			}
		}
		reference := row.cells[source.FullJoin].answer
		for tier, cell := range row.cells {
			if !slices.Equal(cell.answer, reference) {
				return fmt.Errorf("%s, %s: %s answered\n%s\nbut full_join\n%s", table.title(), row.name, tier, cell.answer, reference)
			}
		}
		if row.plain != "" {
			if err := b.timePlain(ctx, table.scenario, row); err != nil {
				return fmt.Errorf("%s, %s as plain SQL: %w", table.title(), row.name, err)
			}
		}
	}
	return nil
}
