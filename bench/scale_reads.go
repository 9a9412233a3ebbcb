package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
)

const (
	minScaleSpeedup    = 25
	minTileSpeedup     = 10
	maxVariantSlowdown = 1.5
	maxGrowthSlowdown  = 3
	maxCacheSlowdown   = 3
	maxScaleMemory     = 4 << 30
	maxBucketShare     = 0.15

	crowd = 20
	// quickRuns is how often to time what takes under a second, so that it has a p95.
	quickRuns = 21
)

var windowLengths = []int{30, 90}

// lastDays is the window of the range "30d", which includes all of today.
func lastDays(days int, zone *time.Location) scenario {
	year, month, today := time.Now().In(zone).Date()
	end := time.Date(year, month, today+1, 0, 0, 0, 0, zone)
	return scenario{window: calendar.Window{From: end.AddDate(0, 0, -days), To: end}, zone: zone.String()}
}

// variants are the plain dashboard, the same in a half-hour zone, and the same with a filter.
func variants(days int) ([]scenario, error) {
	kolkata, err := time.LoadLocation("Asia/Kolkata")
	if err != nil {
		return nil, err
	}
	filtered := lastDays(days, time.UTC)
	filtered.filters = oneCountry
	return []scenario{lastDays(days, time.UTC), lastDays(days, kolkata), filtered}, nil
}

func (b site) warm(ctx context.Context, s scenario) error {
	for _, tile := range dashboard {
		if err := b.post(ctx, b.owner, tile.route, s.request(tile).with(fields{"warm": true}), nil); err != nil {
			return err
		}
	}
	return nil
}

// loading is how a dashboard loaded several times, and what its last load read.
type loading struct {
	timing
	rowsRead uint64
	answers  [][]byte
}

func (l loading) row(name string) []string {
	return []string{name, millis(l.median()), millis(l.p95()), strconv.FormatUint(l.rowsRead, 10)}
}

var loadingHeader = []string{"", "p50 ms", "p95 ms", "rows read"}

func (b site) timeDashboard(ctx context.Context, runs int, s scenario, extra fields) (l loading, err error) {
	var replies []tileReply
	l.timing, err = timeRuns(runs, func() (err error) {
		replies, err = b.loadDashboard(ctx, s, extra)
		return err
	})
	for _, reply := range replies {
		meta, answer, err := reply.split()
		if err != nil {
			return l, err
		}
		l.rowsRead, l.answers = l.rowsRead+meta.RowsRead, append(l.answers, answer)
	}
	return l, err
}

func (l loading) mustEqual(other loading) error {
	for i, tile := range dashboard {
		if !bytes.Equal(l.answers[i], other.answers[i]) {
			return fmt.Errorf("%s has two answers:\n%s\n%s", tile.name, l.answers[i], other.answers[i])
		}
	}
	return nil
}

// timeLive warms a dashboard, and times it while events arrive.
func (b site) timeLive(ctx context.Context, s scenario) (l loading, err error) {
	if err := b.warm(ctx, s); err != nil {
		return l, err
	}
	err = b.whileLive(ctx, 0, func() (err error) {
		l, err = b.timeDashboard(ctx, quickRuns, s, fields{"tier": source.Precompute})
		return err
	})
	return l, err
}

func (b *scaleBench) measureMemory(ctx context.Context) error {
	for _, days := range windowLengths {
		started := time.Now()
		if err := b.large.warm(ctx, lastDays(days, time.UTC)); err != nil {
			return err
		}
		say("Warmed %d days in %s", days, time.Since(started).Round(100*time.Millisecond))
	}
	started := time.Now()
	err := b.large.whileLive(ctx, 0, func() error {
		var browsers errgroup.Group
		for i := range crowd {
			browsers.Go(func() error {
				_, err := b.large.loadDashboard(ctx, lastDays(windowLengths[i%len(windowLengths)], time.UTC), nil)
				return err
			})
		}
		return browsers.Wait()
	})
	if err != nil {
		return err
	}
	say("%d dashboards at once took %s", crowd, time.Since(started).Round(100*time.Millisecond))
	peak, err := peakMemory()
	b.targets.check(peak < maxScaleMemory, "peak memory since the start: %d MiB (target under %d)", peak>>20, maxScaleMemory>>20)
	return err
}

func (b *scaleBench) measureWarm(ctx context.Context) error {
	for _, days := range windowLengths {
		scenarios, err := variants(days)
		if err != nil {
			return err
		}
		names := []string{"in UTC", "in Asia/Kolkata", "with a filter", "at a tenth of the events"}
		sites, scenarios := []site{b.large, b.large, b.large, b.tenth}, append(scenarios, scenarios[0])
		loads, rows := make([]loading, len(names)), [][]string{loadingHeader}
		for i, name := range names {
			if loads[i], err = sites[i].timeLive(ctx, scenarios[i]); err != nil {
				return err
			}
			rows = append(rows, loads[i].row(fmt.Sprintf("%d days %s", days, name)))
		}
		if err := printTable(rows); err != nil {
			return err
		}
		for _, i := range []int{1, 2} {
			slowdown := ratio(loads[i].median(), loads[0].median())
			b.targets.check(slowdown <= maxVariantSlowdown, "%d days %s take %.2fx as long (target %.1fx)", days, names[i], slowdown, maxVariantSlowdown)
		}
		growth := ratio(loads[0].median(), loads[3].median())
		b.targets.check(growth <= maxGrowthSlowdown, "%d days take %.2fx as long as %s (target %dx)", days, growth, names[3], maxGrowthSlowdown)
	}
	return b.measureDisk(ctx)
}

func (b *scaleBench) measureDisk(ctx context.Context) error {
	var events, stored, buckets uint64
	const sql = `SELECT sumIf(rows, table = 'events'), sumIf(bytes_on_disk, table = 'events'), sumIf(bytes_on_disk, match(table, '^bucket(s|_rows_[0-9a-f]+)$'))
		FROM system.parts WHERE active AND database = currentDatabase()`
	if err := b.scan(ctx, sql, nil, &events, &stored, &buckets); err != nil {
		return err
	}
	b.targets.check(ratio(buckets, stored) < maxBucketShare, "an event takes %.1f bytes, and all these buckets add %.1f%% (target under %.0f%%)",
		ratio(stored, events), 100*ratio(buckets, stored), 100*maxBucketShare)
	return nil
}

// measureQuiet builds the dashboard's buckets, and times it with no events arriving.
func (b *scaleBench) measureQuiet(ctx context.Context) error {
	s, rows := lastDays(windowLengths[0], time.UTC), [][]string{loadingHeader}
	for _, site := range []site{b.large, b.tenth} {
		started := time.Now()
		if err := site.warm(ctx, s); err != nil {
			return err
		}
		say("Built the buckets that %s lacked in %s", site.owner.Name, time.Since(started).Round(100*time.Millisecond))
		if err := b.settle(ctx); err != nil {
			return err
		}
		quiet, err := site.timeDashboard(ctx, quickRuns, s, fields{"tier": source.Precompute})
		if err != nil {
			return err
		}
		rows = append(rows, quiet.row(site.owner.Name))
	}
	if err := printTable(rows); err != nil {
		return err
	}
	return b.checkVariants(ctx)
}

// checkVariants holds the buckets that have no baseline against a scan.
func (b *scaleBench) checkVariants(ctx context.Context) error {
	scenarios, err := variants(windowLengths[0])
	if err != nil {
		return err
	}
	for _, s := range scenarios[1:] {
		warm, err := b.large.timeDashboard(ctx, 1, s, fields{"warm": true})
		if err != nil {
			return err
		}
		scanned, err := b.large.timeDashboard(ctx, 1, s, firstClick)
		if err != nil {
			return err
		}
		if err := warm.mustEqual(scanned); err != nil {
			return err
		}
	}
	return nil
}

// plainOneByOne times each tile's plain SQL, which must give the answers that a load gave.
func (b site) plainOneByOne(ctx context.Context, s scenario, reference loading) (*tileTable, error) {
	table := &tileTable{scenario: s, atOnce: map[source.Tier]time.Duration{}}
	for i, tile := range dashboard {
		row := &tileRow{tile: tile, cells: map[source.Tier]cell{source.FullJoin: {answer: reference.answers[i]}}}
		if err := b.timePlain(ctx, s, row); err != nil {
			return nil, fmt.Errorf("%s as plain SQL: %w", tile.name, err)
		}
		table.rows = append(table.rows, row)
	}
	return table, nil
}

// bestPlain also runs the tiles side by side.
func (b site) bestPlain(ctx context.Context, s scenario, reference loading) (*tileTable, error) {
	table, err := b.plainOneByOne(ctx, s, reference)
	if err != nil {
		return nil, err
	}
	// Scans fill the cores one at a time too, and take minutes, so this way gets one try.
	return table, b.timePlainAtOnce(ctx, table, 1)
}

// measureAgainstPlain times Griddle while events arrive. The plain SQL has the machine to itself, so its answers can be compared.
func (b *scaleBench) measureAgainstPlain(ctx context.Context) error {
	for _, days := range windowLengths {
		s := lastDays(days, time.UTC)
		live, err := b.large.timeLive(ctx, s)
		if err != nil {
			return err
		}
		tiles := make([]timing, len(dashboard))
		err = b.large.whileLive(ctx, 0, func() (err error) {
			for i := 0; i < len(dashboard) && err == nil; i++ {
				request := s.request(dashboard[i]).with(fields{"tier": source.Precompute})
				tiles[i], err = timeRuns(quickRuns, func() error { return b.post(ctx, b.large.owner, dashboard[i].route, request, nil) })
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := b.reportAgainstPlain(ctx, s, days, live, tiles); err != nil {
			return err
		}
	}
	return nil
}

func (b *scaleBench) reportAgainstPlain(ctx context.Context, s scenario, days int, live loading, tiles []timing) error {
	quiet, err := b.large.timeDashboard(ctx, 1, s, fields{"tier": source.Precompute})
	if err == nil {
		err = b.settle(ctx)
	}
	if err != nil {
		return err
	}
	table, err := b.large.bestPlain(ctx, s, quiet)
	if err != nil {
		return err
	}
	rows := [][]string{{fmt.Sprint(days, " days"), "p50 ms", "p95 ms", "plain SQL, ms", "faster"}}
	report := func(name string, own timing, plain time.Duration) gain {
		g := gain{name, own.median(), plain}
		rows = append(rows, []string{name, millis(g.own), millis(own.p95()), millis(plain), fmt.Sprintf("%.1fx", g.speedup())})
		return g
	}
	whole := report("the dashboard", live.timing, min(table.total(plainSQL), table.atOnce[plainSQL])).speedup()
	gains, least := make([]gain, len(tiles)), math.Inf(1)
	for i, row := range table.rows {
		gains[i] = report(row.name, tiles[i], row.cells[plainSQL].time)
		least = min(least, gains[i].speedup())
	}
	if err := printTable(rows); err != nil {
		return err
	}
	b.targets.check(whole >= minScaleSpeedup, "%d days load %.1fx faster than as plain SQL (target %dx)", days, whole, minScaleSpeedup)
	b.targets.check(least >= minTileSpeedup, "their least gain in a tile is %.1fx (target %dx)", least, minTileSpeedup)
	if b.chart == "" || days != windowLengths[0] {
		return nil
	}
	return drawGains(b.chart, fmt.Sprintf("Time for each tile over %d days, on a site with %s events", days, humanize.Comma(int64(b.events))), gains)
}

func (b *scaleBench) measureCacheHit(ctx context.Context) error {
	const runs = 1001
	request := lastDays(windowLengths[0], time.UTC).request(dashboard[0]).with(fields{"cache": true})
	var reply struct{ Meta ladder.Meta }
	hits, err := timeRuns(runs, func() error { return b.post(ctx, b.large.owner, dashboard[0].route, request, &reply) })
	if err != nil {
		return err
	}
	if reply.Meta.Tier != source.Cache {
		return fmt.Errorf("%s served, not the cache", reply.Meta.Tier)
	}
	ready, err := timeRuns(runs, func() error { return b.client.Call(ctx, http.MethodGet, "/readyz", nil, nil) })
	if err != nil {
		return err
	}
	slowdown := ratio(hits.median(), ready.median())
	b.targets.check(slowdown <= maxCacheSlowdown, "a cache hit takes %v (p95 %v), %.2fx the %v of /readyz (target %dx)",
		hits.median(), hits.p95(), slowdown, ready.median(), maxCacheSlowdown)
	return nil
}
