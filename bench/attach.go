package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/attach"
	"github.com/griddlehq/griddle/internal/store/project"
)

const attachSpeedup = 15

type attachOptions struct {
	rows            uint64
	runs, plainRuns int
	// ownerDSN makes and writes the table, and readerDSN is Griddle's.
	ownerDSN, readerDSN string
}

func newAttachCommand() *cobra.Command {
	var options attachOptions
	cmd := &cobra.Command{Use: "attach", Short: "Panels on someone else's table, while it is written to, against plain SQL", Args: cobra.NoArgs}
	cmd.Flags().Uint64Var(&options.rows, "rows", 100_000_000, "how many rows the table has")
	cmd.Flags().IntVar(&options.runs, "runs", 21, "how often to time each panel")
	cmd.Flags().IntVar(&options.plainRuns, "plain-runs", 3, "how often to time each plain statement")
	cmd.Flags().StringVar(&options.ownerDSN, "clickhouse", "", "keep shop.requests on the server at this `DSN`, and use the rows that it has")
	cmd.Flags().StringVar(&options.readerDSN, "reader", "", "with --clickhouse: the `DSN` of a user with SELECT on that, and the database griddle_bench")
	cmd.MarkFlagsRequiredTogether("clickhouse", "reader")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.ownerDSN == "" {
			server, err := testserver.Start(cmd.Context(), testserver.User{Name: "reader", Grants: []string{
				"SELECT ON shop.requests", "SELECT, INSERT, ALTER, CREATE, DROP, TRUNCATE, OPTIMIZE ON griddle_bench.*",
			}})
			if err != nil {
				return err
			}
			defer server.Close()
			options.ownerDSN, options.readerDSN = server.DSN(), server.DSNOf("reader")
		}
		return benchAttach(cmd.Context(), options)
	}
	return cmd
}

// attachRun is a Griddle that reads a table which it did not make.
type attachRun struct {
	attachOptions
	*rig
	shop  project.Project
	table *requestsTable
}

func benchAttach(ctx context.Context, options attachOptions) (err error) {
	uncached := clickhouse.Settings{"use_query_condition_cache": "0"}
	theirs, err := remote.Open(ctx, remote.Options{DSN: options.ownerDSN, Database: "shop", Settings: uncached})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, theirs.Close()) }()
	run := attachRun{attachOptions: options, table: &requestsTable{db: theirs}}
	if err := run.table.fill(ctx, options.rows); err != nil {
		return err
	}

	own, err := remote.Open(ctx, remote.Options{DSN: options.readerDSN, Database: "griddle_bench", Settings: uncached})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, own.Close()) }()
	return serve(ctx, own, rigOptions{}, func(r *rig) error {
		run.rig = r
		return run.attachAndMeasure(ctx)
	})
}

func (run *attachRun) attachAndMeasure(ctx context.Context) (err error) {
	if run.shop, _ = run.Projects.Get("shop"); run.shop.ID == 0 {
		if run.shop, _, err = run.Projects.Create(ctx, "shop", "UTC"); err != nil {
			return err
		}
	}

	started := time.Now()
	if _, err := run.client.AttachTable(ctx, "shop", attach.Request{Table: "shop.requests", Time: "ts"}); err != nil {
		return err
	}
	say("Attached %d rows in %s ms, %s into the hour.", run.table.acknowledged.Load(), millis(time.Since(started)),
		started.Sub(started.Truncate(time.Hour)).Round(time.Minute))
	var goals targets
	report := [][]string{{"PANEL", "FIRST BUILD MS", "PLAIN MS", "GRIDDLE MS", "SLOWEST MS", "ROWS READ", "SPEEDUP"}}
	for _, p := range attachPanels {
		row, err := run.measure(ctx, p, &goals)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		report = append(report, row)
	}
	return errors.Join(printTable(report), goals.err())
}

type attachReply struct {
	Data json.RawMessage
	Meta ladder.Meta
}

func (r attachRun) ask(ctx context.Context, p attachPanel, steering string) (reply attachReply, err error) {
	request := `{"source":"shop.requests","range":"30d",` + steering + p.question + `}`
	err = r.post(ctx, r.shop, "/query", json.RawMessage(request), &reply)
	return reply, err
}

func (r attachRun) measure(ctx context.Context, p attachPanel, goals *targets) ([]string, error) {
	stop := r.table.keepWriting(ctx)
	timed, err := r.timePanel(ctx, p)
	if err := errors.Join(err, stop()); err != nil {
		return nil, err
	}

	// With the writer stopped, all three see the same rows.
	served, err := r.ask(ctx, p, `"tier":"precompute",`)
	if err != nil {
		return nil, err
	}
	raw, err := r.ask(ctx, p, `"tier":"raw",`)
	if err != nil {
		return nil, err
	}
	plain, err := runPlain(ctx, r.table.db, p.plain[0])
	if err != nil {
		return nil, err
	}
	difference, speedup := p.differs(served.Data, plain), ratio(timed.plain, timed.griddle.median())
	goals.check(bytes.Equal(served.Data, raw.Data) && difference == nil, "%s: equals the raw tier and plain SQL (difference: %v)", p.name, difference)
	goals.check(speedup >= attachSpeedup, "%s: %.1fx faster than plain SQL, of %dx", p.name, speedup, attachSpeedup)
	return []string{
		p.name, millis(timed.build), millis(timed.plain), millis(timed.griddle.median()), millis(slices.Max(timed.griddle)),
		fmt.Sprint(served.Meta.RowsRead), fmt.Sprintf("%.1fx", speedup),
	}, nil
}

type attachTimes struct {
	// plain is the best run of the best statement.
	build, plain time.Duration
	griddle      timing
}

func (r attachRun) timePanel(ctx context.Context, p attachPanel) (timed attachTimes, err error) {
	started := time.Now()
	if _, err := r.ask(ctx, p, `"warm":true,`); err != nil {
		return timed, err
	}
	timed.build = time.Since(started)
	for _, sql := range p.plain {
		runs, err := timeRuns(r.plainRuns, func() error {
			_, err := runPlain(ctx, r.table.db, sql)
			return err
		})
		if err != nil {
			return timed, err
		}
		if timed.plain == 0 || runs[0] < timed.plain {
			timed.plain = runs[0]
		}
	}

	for range r.runs {
		// An insert comes before each read, so that none is a cache hit.
		if err := r.table.insert(ctx, time.Now(), 0, liveRows); err != nil {
			return timed, err
		}
		acknowledged, started := r.table.acknowledged.Load(), time.Now()
		reply, err := r.ask(ctx, p, "")
		timed.griddle = append(timed.griddle, time.Since(started))
		var root attachNode
		if err != nil {
			return timed, err
		} else if err := json.Unmarshal(reply.Data, &root); err != nil {
			return timed, err
		}
		if counted := uint64(root.Measures["count"]); reply.Meta.Tier != source.Precompute || counted < acknowledged {
			return timed, fmt.Errorf("the %s tier counted %d of %d acknowledged rows", reply.Meta.Tier, counted, acknowledged)
		}
	}
	slices.Sort(timed.griddle)
	return timed, nil
}
