package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/api/elastic"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/index/text"
	"github.com/griddlehq/griddle/internal/store/project"
)

func newSearchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search", Short: "Time dashboard panels over log lines, against OpenSearch", Args: cobra.NoArgs}
	options := addRigFlags(cmd)
	lines := cmd.Flags().Int("lines", 10_000_000, "how many log lines to load")
	prefix := cmd.Flags().String("opensearch", "/opt/opensearch", "a conda environment's `DIR` with OpenSearch 3.5, or \"\" to time Griddle alone; its data is kept beside --data")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := os.Stat(*prefix); err != nil && *prefix != "" {
			return fmt.Errorf("%w; install OpenSearch with: micromamba create -p %s -c conda-forge opensearch=3.5", err, *prefix)
		}
		return withRig(cmd.Context(), *options, func(r *rig) (err error) {
			b := &searchBench{rig: r, lines: *lines, griddle: cluster{"Griddle", r.url + elastic.Prefix, "search", adminKey}}
			if *prefix == "" {
				return b.run(cmd.Context())
			}
			home := r.data + "-opensearch"
			if options.data == "" {
				defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
			}
			return withOpenSearch(cmd.Context(), *prefix, home, func(peer cluster) error {
				b.peer = &peer
				return b.run(cmd.Context())
			})
		})
	}
	return cmd
}

type searchBench struct {
	*rig
	lines   int
	griddle cluster
	// peer may be nil.
	peer    *cluster
	owner   project.Project
	targets targets
}

func (b *searchBench) run(ctx context.Context) (err error) {
	if b.owner, err = b.project(ctx, b.griddle.user, func(project.Project) error { return nil }); err != nil {
		return err
	}
	if err := b.compareLoads(ctx); err != nil || b.loadOnly {
		return err
	}
	if err := b.comparePanels(ctx); err != nil {
		return err
	}
	return errors.Join(b.compareDashboards(ctx), b.targets.err())
}

func (b *searchBench) compareLoads(ctx context.Context) error {
	report := func(c cluster, loaded loadReport, bytes uint64) {
		say("%s: %d lines in %.1f s (%.0f a second), %.1f MB on disk", c.name, b.lines, loaded.Seconds, float64(b.lines)/loaded.Seconds, float64(bytes)/1e6)
	}
	own, err := b.griddle.load(ctx, b.lines)
	if err := errors.Join(err, b.settle(ctx)); err != nil {
		return err
	}
	ownBytes, err := b.bytesOnDisk(ctx, "index_")
	if report(b.griddle, own, ownBytes); err != nil || b.peer == nil {
		return err
	}
	theirs, err := b.peer.load(ctx, b.lines)
	if err != nil {
		return err
	}
	theirBytes, err := b.peer.settledSize(ctx)
	report(*b.peer, theirs, theirBytes)
	b.targets.check(own.Seconds <= theirs.Seconds, "_bulk is %.1fx as fast (target 1x)", theirs.Seconds/own.Seconds)
	b.targets.check(4*ownBytes <= theirBytes, "the disk is %.2f of OpenSearch's (target 0.25)", ratio(ownBytes, theirBytes))
	return err
}

// warmUps come before each timing, mostly for the sake of Java's compiler.
const warmUps = 3

func (b *searchBench) median(run func() error) (time.Duration, error) {
	if _, err := timeRuns(warmUps, run); err != nil {
		return 0, err
	}
	timed, err := timeRuns(b.runs, run)
	if err != nil {
		return 0, err
	}
	return timed.median(), nil
}

// searchFilter is one filter in both the protocol's terms and the model's.
type searchFilter struct {
	name  string
	json  jsonObject
	model query.Filter
}

type panelTimes struct{ griddle, bare, peer time.Duration }

func (b *searchBench) comparePanels(ctx context.Context) error {
	target, err := b.IndexReader.Open(ctx, b.owner, "logs", index.Options{})
	if err != nil {
		return err
	}
	defer target.Close()
	env, _ := target.Field("env")
	message, _ := target.Field("message")

	rows := [][]string{{"panel", "filter", "Griddle ms", "bare GROUP BY ms", "over bare", "OpenSearch ms", "faster by"}}
	logSum, slowest, overBare := 0.0, math.Inf(1), 0.0
	for _, filter := range []searchFilter{
		{"keyword", jsonObject{"term": jsonObject{"env": "production"}}, query.Is(env.Field, "production")},
		{"text", jsonObject{"match": jsonObject{"message": "error"}}, text.Has{Field: message.Field, Terms: []string{"error"}}},
	} {
		for _, p := range panelsBy("service") {
			times, err := b.timePanel(ctx, target, filter, p)
			if err != nil {
				return fmt.Errorf("%s under the %s filter: %w", p.name, filter.name, err)
			}
			gain := ratio(times.peer, times.griddle)
			logSum, slowest, overBare = logSum+math.Log(gain), min(slowest, gain), max(overBare, ratio(times.griddle, times.bare))
			rows = append(rows, []string{
				p.name, filter.name, millis(times.griddle), millis(times.bare), fmt.Sprintf("%.2fx", ratio(times.griddle, times.bare)),
				millis(times.peer), fmt.Sprintf("%.2fx", gain),
			})
		}
	}
	say("\nMedians of %d runs, with result and filter caches off:", b.runs)
	err = printTable(rows)
	if mean := math.Exp(logSum / float64(len(rows)-1)); b.peer != nil {
		b.targets.check(mean >= 2, "the geometric mean is %.2fx as fast as OpenSearch (target 2x)", mean)
		b.targets.check(slowest >= 0.8, "the worst panel is %.2fx as fast (target 0.8x)", slowest)
	}
	b.targets.check(overBare <= 1.5, "the worst panel takes %.2fx its bare GROUP BY (target 1.5x)", overBare)
	return err
}

func (b *searchBench) timePanel(ctx context.Context, target *read.Target, filter searchFilter, p panel) (times panelTimes, err error) {
	var own, theirs bucket
	asking := func(c cluster, answer *bucket) func() error {
		return func() (err error) {
			*answer, err = c.search(ctx, []any{filter.json}, aggregations(p.levels), nil)
			return err
		}
	}
	bare, err := b.bareGroupBy(ctx, target, filter.model, p)
	if err != nil {
		return times, err
	}
	if times.bare, err = b.median(bare); err != nil {
		return times, err
	}
	if times.griddle, err = b.median(asking(b.griddle, &own)); err != nil || b.peer == nil {
		return times, err
	}
	if times.peer, err = b.median(asking(*b.peer, &theirs)); err == nil && !reflect.DeepEqual(own, theirs) {
		err = errors.New("the two servers' keys, counts or sums differ")
	}
	return times, err
}

func (b *searchBench) compareDashboards(ctx context.Context) error {
	var panels []panel
	for _, field := range []string{"service", "team", "host", "http.path", "env"} {
		panels = append(panels, panelsBy(field)...)
	}
	filter := jsonObject{"wildcard": jsonObject{"message": "*error*"}}
	rows := [][]string{{"way", "statements", "rows read", "ms"}}
	for _, way := range []struct {
		name string
		ask  func(panel, *cost) error
	}{
		{"pancakes", func(p panel, spent *cost) error {
			_, err := b.griddle.search(ctx, []any{filter}, aggregations(p.levels), spent)
			return err
		}},
		{"one for each level and total", func(p panel, spent *cost) error { return b.griddle.levelByLevel(ctx, filter, p, spent) }},
	} {
		var spent cost
		timed, err := timeRuns(min(b.runs, 3), func() (err error) {
			spent = cost{}
			for _, p := range panels {
				err = errors.Join(err, way.ask(p, &spent))
			}
			return err
		})
		if err != nil {
			return err
		}
		rows = append(rows, []string{way.name, fmt.Sprint(spent.statements), fmt.Sprint(spent.rows), millis(timed.median())})
	}
	say("\nA dashboard of %d panels under *error*, one after another:", len(panels))
	return printTable(rows)
}
