package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/api/proxy"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

const (
	minProxySpeedup, minPercentileSpeedup = 20, 10
	// A statement that passes through may cost the larger of these more.
	maxPassingCost, maxPassingShare = time.Millisecond, 0.05
	otelInsertPeriod                = time.Second
)

type proxyBench struct {
	spans           uint64
	runs, plainRuns int
	dashboards      string
	// server and proxied are URLs.
	server, proxied string
	db              clickhouse.DB
	targets         targets
}

func newProxyCommand() *cobra.Command {
	b := &proxyBench{}
	cmd := &cobra.Command{Use: "proxy", Short: "Grafana's OpenTelemetry dashboards through the proxy, against the server alone", Args: cobra.NoArgs}
	cmd.Flags().Uint64Var(&b.spans, "spans", 100_000_000, "how many spans eight days have. They have half as many log lines")
	cmd.Flags().IntVar(&b.runs, "runs", 9, "how often to time each panel through the proxy")
	cmd.Flags().IntVar(&b.plainRuns, "plain-runs", 3, "how often to time it on the server alone")
	cmd.Flags().StringVar(&b.dashboards, "dashboards", "../shared/checks/sql/dashboards", "the `DIR` with the dashboards' JSON")
	cmd.Flags().StringVar(&b.server, "clickhouse", "", "keep the database otel on the server at this HTTP `URL`, and use the rows that it has")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if b.server == "" {
			server, err := testserver.Start(cmd.Context())
			if err != nil {
				return err
			}
			defer server.Close()
			b.server = server.HTTPDSN()
		}
		return b.run(cmd.Context())
	}
	return cmd
}

func (b *proxyBench) run(ctx context.Context) (err error) {
	panels, err := readPanels(b.dashboards)
	if err != nil {
		return err
	}
	if b.db, err = remote.Open(ctx, remote.Options{DSN: b.server, Database: "otel"}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.db.Close()) }()
	for _, table := range otelTables {
		if err := table.fill(ctx, b.db, b.spans); err != nil {
			return err
		}
	}
	for merges := uint64(1); merges > 0; time.Sleep(time.Second) {
		if err := clickhouse.Scan(ctx, b.db, clickhouse.Statement{SQL: "SELECT count() FROM system.merges"}, &merges); err != nil {
			return err
		}
	}
	return b.withProxy(ctx, func() error {
		if err := b.measurePassing(ctx); err != nil {
			return err
		}
		return errors.Join(b.whileInserting(ctx, func() error { return b.measurePanels(ctx, panels) }), b.targets.err())
	})
}

func (b *proxyBench) withProxy(ctx context.Context, work func() error) (err error) {
	upstream, err := remote.ParseUpstream(b.server)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "griddle-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	engine, err := embedded.Open(ctx, embedded.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	p, err := proxy.New(ctx, proxy.Config{HTTP: &upstream, Engine: engine, Dir: filepath.Join(dir, "buckets"), Log: slog.Default()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	front := httptest.NewServer(p.Handler())
	defer front.Close()
	b.proxied = front.URL
	return work()
}

// whileInserting gives each table a part every second, at its usual rate.
func (b *proxyBench) whileInserting(ctx context.Context, work func() error) error {
	done, inserting := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for ticks := time.Tick(otelInsertPeriod); err == nil; {
			select {
			case <-done:
				inserting <- nil
				return
			case now := <-ticks:
				for _, table := range otelTables {
					err = errors.Join(err, table.insert(ctx, b.db, table.rowsIn(otelInsertPeriod, b.spans), now.Add(-otelInsertPeriod), now))
				}
			}
		}
		inserting <- err
	}()
	err := work()
	close(done)
	return errors.Join(err, <-inserting)
}

type sqlReply struct{ body, reason string }

func (b *proxyBench) send(ctx context.Context, to, sql string, warm bool) (sqlReply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to+"/?database=otel&use_query_condition_cache=0", strings.NewReader(sql))
	if err != nil {
		return sqlReply{}, err
	}
	if warm {
		request.Header.Set(proxy.WarmHeader, "1")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return sqlReply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", sql, body)
	}
	return sqlReply{string(body), response.Header.Get(proxy.ReasonHeader)}, err
}

// measurePassing takes the two ways in turns, on a quiet server.
func (b *proxyBench) measurePassing(ctx context.Context) error {
	const runs = 201
	from := time.Now().Add(-10 * time.Minute).Unix()
	lastMinutes := fmt.Sprintf(" FROM otel_logs WHERE Timestamp > toDateTime(%d)", from)
	rows := [][]string{{"passing through", "server, ms", "more through the proxy, ms"}}
	for _, each := range [][2]string{
		{"SELECT 1", "SELECT 1"},
		{"the latest lines", "SELECT Timestamp, Body" + lastMinutes + " ORDER BY Timestamp DESC LIMIT 200"},
		{"an aggregate of few rows", "SELECT ServiceName, max(Body)" + lastMinutes + " GROUP BY ServiceName"},
	} {
		// The first asks have the table's time column read in the background.
		for reason := "not_built"; reason == "not_built"; time.Sleep(time.Second) {
			reply, err := b.send(ctx, b.proxied, each[1], false)
			if reason = reply.reason; err != nil {
				return err
			}
		}
		var times [2]timing
		for run := range 2 * runs {
			// Each has a text of its own, as a dashboard's statements do.
			started := time.Now()
			if _, err := b.send(ctx, []string{b.server, b.proxied}[run%2], strings.Replace(each[1], fmt.Sprint(from), fmt.Sprint(from+int64(run/2)), 1), false); err != nil {
				return err
			}
			times[run%2] = append(times[run%2], time.Since(started))
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		direct, more := times[0].median(), times[1].median()-times[0].median()
		rows = append(rows, []string{each[0], fmt.Sprintf("%.2f", 1000*direct.Seconds()), fmt.Sprintf("%.2f", 1000*more.Seconds())})
		b.targets.check(more <= maxPassingCost || ratio(more, direct) <= maxPassingShare, "%s takes %v more (target %v, or 5%%)", each[0], more, maxPassingCost)
	}
	return printTable(rows)
}

func (b *proxyBench) measurePanels(ctx context.Context, panels []string) error {
	rows := [][]string{{"panel", "first build, ms", "server, ms", "proxy, ms", "slowest", "faster"}}
	var speedups, ofPercentiles []float64
	for _, panel := range panels {
		name := fmt.Sprintf("%.70s", strings.Join(strings.Fields(strings.Replace(panel, "toStartOfInterval(Timestamp, INTERVAL $__interval_s second) AS ", "", 1)), " "))
		// These two have a row for each trace, and run for minutes.
		if strings.Contains(panel, "JOIN") || strings.Contains(panel, "GROUP BY TraceId") {
			continue
		}
		started := time.Now()
		first, err := b.send(ctx, b.proxied, expandPanel(panel, started), true)
		if err != nil {
			return err
		}
		if first.reason != "" {
			say("%s passes through: %s", name, first.reason)
			continue
		}
		built := time.Since(started)
		var times [2]timing
		for i, to := range []string{b.server, b.proxied} {
			for range []int{b.plainRuns, b.runs}[i] {
				// A refresh finds parts that the last did not.
				for _, table := range otelTables {
					if err := table.insert(ctx, b.db, 1, time.Now(), time.Now()); err != nil {
						return err
					}
				}
				started := time.Now()
				if _, err := b.send(ctx, to, expandPanel(panel, started), false); err != nil {
					return err
				}
				times[i] = append(times[i], time.Since(started))
			}
			slices.Sort(times[i])
		}
		if err := b.checkPanel(ctx, panel); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		speedup := ratio(times[0].median(), times[1].median())
		if speedups = append(speedups, speedup); strings.Contains(panel, "quantile") && strings.Contains(panel, "$__interval_s") {
			ofPercentiles = append(ofPercentiles, speedup)
		}
		rows = append(rows, []string{name, millis(built), millis(times[0].median()), millis(times[1].median()), millis(slices.Max(times[1])), fmt.Sprintf("%.1fx", speedup)})
	}
	var logs float64
	for _, speedup := range speedups {
		logs += math.Log(speedup)
	}
	mean := math.Exp(logs / float64(len(speedups)))
	b.targets.check(mean >= minProxySpeedup, "%d panels are %.1fx faster in geometric mean (target %dx)", len(speedups), mean, minProxySpeedup)
	b.targets.check(slices.Min(ofPercentiles) >= minPercentileSpeedup, "the least gain of a percentile chart is %.1fx (target %dx)", slices.Min(ofPercentiles), minPercentileSpeedup)
	b.targets.check(slices.Min(speedups) >= 1, "the least gain of any is %.1fx (target 1x)", slices.Min(speedups))
	return printTable(rows)
}

// checkPanel compares the answers for a range that gets no more rows. Those with samples need only have as many lines.
func (b *proxyBench) checkPanel(ctx context.Context, panel string) error {
	sql := expandPanel(panel, time.Now().Add(-3*otelInsertPeriod))
	var lines [2][]string
	for i, to := range []string{b.server, b.proxied} {
		reply, err := b.send(ctx, to, sql, false)
		if err != nil {
			return err
		}
		lines[i] = slices.Sorted(strings.Lines(reply.body))
	}
	if len(lines[0]) != len(lines[1]) || !strings.Contains(panel, "quantile") && !slices.Equal(lines[0], lines[1]) {
		return fmt.Errorf("the server answers %.300q, and the proxy %.300q", lines[0][:min(3, len(lines[0]))], lines[1][:min(3, len(lines[1]))])
	}
	return nil
}
