package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/api/metering"
	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	minRollupRowsGain    = 100
	minRollupSpeedup     = 15
	minHalfHourSpeedup   = 5
	maxRollupDiskPercent = 5
)

func newUsageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "usage", Short: "Time usage breakdowns and charts on the rollup and raw tiers", Args: cobra.NoArgs}
	options, bench := addRigFlags(cmd), &usageBench{}
	cmd.Flags().Uint64Var(&bench.records, "records", 100_000_000, "how many records to load")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withRig(cmd.Context(), *options, func(r *rig) error {
			bench.rig = r
			return bench.run(cmd.Context())
		})
	}
	return cmd
}

type usageBench struct {
	*rig
	records uint64

	metered project.Project
	targets targets
}

// usageQuestion is a breakdown by a field, or else a chart.
type usageQuestion struct{ field, interval, zone string }

func (q usageQuestion) String() string {
	return strings.TrimSpace("by " + q.field + q.interval + " " + q.zone)
}

// usageTiming is one question on one tier.
type usageTiming struct {
	timing
	rowsRead uint64
	answer   string
}

func (b *usageBench) run(ctx context.Context) (err error) {
	b.metered, err = b.project(ctx, "usage", func(p project.Project) error { return b.load(ctx, p) })
	if err != nil || b.loadOnly {
		return err
	}
	var records, parts uint64
	const sizeSQL = "SELECT sum(rows), count() FROM system.parts WHERE active AND database = currentDatabase() AND table = 'usage'"
	if err := b.scan(ctx, sizeSQL, nil, &records, &parts); err != nil {
		return err
	}
	say("%d records in %d parts; the window is %s; medians of %d runs over HTTP, in ms", records, parts, usageWindow, b.runs)

	var questions []usageQuestion
	for _, field := range []string{"country", "service", "method", "status", "client_type", "client_name", "device_name", "os_name", "sdk"} {
		questions = append(questions, usageQuestion{field: field})
	}
	for _, interval := range []string{"hour", "day", "week", "month"} {
		questions = append(questions, usageQuestion{interval: interval})
	}
	if err := b.compare(ctx, append(questions, usageQuestion{interval: "day", zone: "Asia/Kolkata"})); err != nil {
		return err
	}
	if err := errors.Join(b.sayFloor(ctx), b.checkDisk(ctx), b.checkRefusal(ctx)); err != nil {
		return err
	}
	say("Every rollup answer equals raw's.")
	return b.targets.err()
}

func (b *usageBench) compare(ctx context.Context, questions []usageQuestion) error {
	table := [][]string{{"question", "raw", "rollup", "faster", "raw rows", "rollup rows", "fewer"}}
	var verdicts []func()
	for _, question := range questions {
		raw, err := b.time(ctx, question, source.Raw)
		if err != nil {
			return err
		}
		rolled, err := b.time(ctx, question, source.Rollup)
		if err != nil {
			return err
		}
		if rolled.answer != raw.answer {
			return fmt.Errorf("%s: rollup answered\n%s\nbut raw\n%s", question, rolled.answer, raw.answer)
		}
		faster, fewer := ratio(raw.median(), rolled.median()), ratio(raw.rowsRead, rolled.rowsRead)
		table = append(table, []string{
			question.String(), millis(raw.median()), millis(rolled.median()), fmt.Sprintf("%.1fx", faster),
			fmt.Sprint(raw.rowsRead), fmt.Sprint(rolled.rowsRead), fmt.Sprintf("%.0fx", fewer),
		})
		verdicts = append(verdicts, func() {
			if question.zone != "" {
				b.targets.check(faster >= minHalfHourSpeedup, "%s: %.1fx faster (target %dx)", question, faster, minHalfHourSpeedup)
				return
			}
			b.targets.check(faster >= minRollupSpeedup && fewer >= minRollupRowsGain,
				"%s: %.1fx faster (target %dx), %.0fx fewer rows (target %dx)", question, faster, minRollupSpeedup, fewer, minRollupRowsGain)
		})
	}
	err := printTable(append(table, nil))
	for _, verdict := range verdicts {
		verdict()
	}
	return err
}

func (b *usageBench) time(ctx context.Context, question usageQuestion, tier source.Tier) (usageTiming, error) {
	request := metering.QueryRequest{Interval: question.interval, Request: metering.Request{Metric: bigMetric, Tenant: bigTenant}}
	request.From, request.To = usageWindow.From.Format(time.RFC3339), usageWindow.To.Format(time.RFC3339)
	request.Timezone, request.Tier = question.zone, tier
	if question.field != "" {
		request.GroupBy = []string{question.field}
	}
	var reply struct {
		Data, Total json.RawMessage
		Meta        ladder.Meta
	}
	runs, err := timeRuns(b.runs, func() error { return b.post(ctx, b.metered, "/usage/query", request, &reply) })
	return usageTiming{runs, reply.Meta.RowsRead, string(reply.Data) + " " + string(reply.Total)}, err
}

func (b *usageBench) checkDisk(ctx context.Context) error {
	var whole, rollups uint64
	if err := b.scan(ctx, "SELECT assumeNotNull(whole), assumeNotNull(rollups) FROM bench_usage_size", nil, &whole, &rollups); err != nil {
		return err
	}
	added := 100 * ratio(rollups, whole-rollups)
	b.targets.check(added < maxRollupDiskPercent, "the nine rollups add %.2f%% to the big tenant's %d MiB (target under %d%%)",
		added, (whole-rollups)>>20, maxRollupDiskPercent)
	return nil
}

func (b *usageBench) checkRefusal(ctx context.Context) error {
	err := b.client.Call(ctx, http.MethodPost, "/v1/rollups", map[string]string{"field": wideField}, nil)
	refusal, refused := errors.AsType[*client.Error](err)
	if err != nil && (!refused || refusal.Status != http.StatusUnprocessableEntity) {
		return err
	}
	b.targets.check(refused, "rollup add refuses a field with 30,000 values: %v", err)
	return nil
}
