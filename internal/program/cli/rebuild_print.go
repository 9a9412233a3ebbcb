package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/rebuild"
)

// maxSlowerShown keeps a plan to a screen or two. --json has them all.
const maxSlowerShown = 20

// rebuildProgress prints a line for each phase, and a bar for the copy.
type rebuildProgress struct {
	cmd    *cobra.Command
	active bool
	phase  rebuild.Phase
	bar    *progressbar.ProgressBar
}

func (p *rebuildProgress) show(status rebuild.Status) {
	if p.active && status.Phase != p.phase {
		p.finish()
		switch p.phase = status.Phase; p.phase {
		case rebuild.Preparing:
			if status.Restarts > 0 {
				p.cmd.PrintErrln("The table was changed under the copy. Starting over.")
			}
		case rebuild.Copying:
			p.cmd.PrintErrf("Copying %d rows.\n", status.TotalRows)
			p.bar = newProgressBar(p.cmd, max(1, int64(status.TotalRows)), "Copying")
		case rebuild.Verifying:
			p.cmd.PrintErrln("Verifying the copy, and catching up.")
		case rebuild.Finishing:
			p.cmd.PrintErrln("Exchanged the tables. Waiting for the inserts that began before.")
		}
	}
	if p.bar != nil {
		_ = p.bar.Set64(int64(min(status.Rows, status.TotalRows)))
	}
}

func (p *rebuildProgress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}

func printRebuildStatus(out *output, status rebuild.Status) error {
	table := status.Request.Table
	lines := [][]string{{fmt.Sprintf("The rebuild of %s is %s: %d of %d rows are copied.", table, status.Phase, status.Rows, status.TotalRows)}}
	switch {
	case status.Failure != "":
		lines = [][]string{{fmt.Sprintf("The rebuild of %s failed: %s", table, status.Failure)}}
	case status.Phase == rebuild.Done:
		lines = [][]string{
			{fmt.Sprintf("Rebuilt %s: %d rows copied, %d of them after the exchange.", table, status.Rows, status.LateRows)},
			{fmt.Sprintf("The old table is kept as %s. --drop-old drops it.", status.OldTable)},
		}
	}
	for _, warning := range status.Warnings {
		lines = append(lines, []string{"Warning: " + warning + "."})
	}
	return out.print(status, lines)
}

func printRebuildPlan(out *output, plan *rebuild.Plan) error {
	if out.json {
		return printJSON(out.cmd.OutOrStdout(), plan)
	}
	var rows [][]string
	line := func(format string, arguments ...any) {
		rows = append(rows, []string{fmt.Sprintf(format, arguments...)})
	}
	rows = append(rows,
		[]string{plan.Table, "NOW", "AFTER"},
		[]string{"Engine", plan.From.Engine, plan.To.Engine},
		[]string{"Partition key", plan.From.PartitionBy, plan.To.PartitionBy},
		[]string{"Sort key", plan.From.OrderBy, plan.To.OrderBy},
		[]string{"Partitions", fmt.Sprint(plan.From.Partitions), fmt.Sprint(plan.To.Partitions)},
		nil,
	)
	for definition := range strings.Lines(plan.Create) {
		line("%s", strings.TrimSuffix(definition, "\n"))
	}
	line("")
	line("Copy %d rows a partition at a time, verify them, exchange the tables, and copy what was written meanwhile.", plan.Rows)
	line("Disk needed: %s, until the old table is dropped. Free: %s.", humanize.IBytes(plan.BytesNeeded), humanize.IBytes(plan.BytesFree))
	for _, note := range plan.Notes {
		line("%s", note)
	}
	line("")
	switch {
	case len(plan.Slower) > 0:
		line("These queries in %s prune on the old keys, and would get slower:", plan.Log)
	case plan.Log != "":
		line("No query in %s was found that would get slower.", plan.Log)
	default:
		line("There is no query log to read, so nothing is known of queries that would get slower.")
	}
	shown := plan.Slower[:min(len(plan.Slower), maxSlowerShown)]
	for _, slower := range shown {
		line("  %s", strings.Join(strings.Fields(slower.Query), " "))
		line("    runs: %d, rows read by each: %d; %s", slower.Runs, slower.RowsRead, slower.Reason)
	}
	if more := len(plan.Slower) - len(shown); more > 0 {
		line("  and %d more, which --json lists.", more)
	}
	out.cmd.PrintErrln("Nothing was changed.")
	return printTable(out.cmd.OutOrStdout(), rows)
}
