package main

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/ops/traffic"
)

const (
	neighborEvents      = 2000
	maxNeighborSlowdown = 2
)

// smallSite does not wait for merges, as openSite does, since there are a thousand to make.
func (r *rig) smallSite(ctx context.Context, number int) (site, error) {
	name := fmt.Sprint("small", number)
	if kept, found := r.Projects.Get(name); found {
		return site{r, kept}, nil
	}
	owner, _, err := r.Projects.Create(ctx, name, "UTC")
	if err != nil {
		return site{}, err
	}
	made := site{r, owner}
	return made, made.write(ctx, traffic.Generate(traffic.Options{Events: neighborEvents, Days: scaleDays, Seed: uint64(number)}), loadBatch)
}

// timeSmall times each tile of a small site, scanned and then from buckets.
func (r *rig) timeSmall(ctx context.Context, number int) (times []time.Duration, err error) {
	small, err := r.smallSite(ctx, number)
	if err != nil {
		return nil, err
	}
	s := lastDays(windowLengths[0], time.UTC)
	if err := small.warm(ctx, s); err != nil {
		return nil, err
	}
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	for _, precompute := range []bool{false, true} {
		for _, tile := range dashboard {
			request := s.request(tile).with(fields{"precompute": precompute})
			runs, err := timeRuns(quickRuns, func() error { return r.post(ctx, small.owner, tile.route, request, nil) })
			if err != nil {
				return nil, err
			}
			times = append(times, runs.median())
		}
	}
	return times, nil
}

func (b *scaleBench) measureNeighbors(ctx context.Context) error {
	for number := range b.neighbors {
		if _, err := b.smallSite(ctx, number); err != nil {
			return err
		}
	}
	among, err := b.timeSmall(ctx, b.neighbors/2)
	if err != nil {
		return err
	}
	var alone []time.Duration
	if err := b.beside(ctx, func(r *rig) (err error) {
		alone, err = r.timeSmall(ctx, b.neighbors/2)
		return err
	}); err != nil {
		return err
	}
	rows, worst := [][]string{{"", "scanned: alone", "among", "from buckets: alone", "among"}}, 0.0
	for i, tile := range dashboard {
		warm := i + len(dashboard)
		rows = append(rows, []string{tile.name, millis(alone[i]), millis(among[i]), millis(alone[warm]), millis(among[warm])})
		worst = max(worst, ratio(among[i], alone[i]), ratio(among[warm], alone[warm]))
	}
	if err := printTable(rows); err != nil {
		return err
	}
	b.targets.check(worst <= maxNeighborSlowdown, "among %d others, a small site's tile takes up to %.2fx as long as alone (target %dx)", b.neighbors, worst, maxNeighborSlowdown)
	return nil
}
