package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/ops/doctor"
	"github.com/griddlehq/griddle/internal/ops/tune"
	"github.com/griddlehq/griddle/internal/program/client"
)

// addDoctorServerFlags returns what runs when no other way in is chosen.
func addDoctorServerFlags(cmd *cobra.Command, out *output, options *doctor.Options) func(*cobra.Command, []string) error {
	server, flags := addRemoteFlags(cmd), cmd.Flags()
	var tuning tune.Options
	flags.StringVar(&server.project, "project", "", "look only at the queries of the project with this `NAME`")
	apply := flags.Bool("apply", false, "give the server's hot fields a column or a rollup, and remove unused ones (admin key)")
	flags.BoolVar(&tuning.DryRun, "dry-run", false, "with --apply, say what would change and change nothing")
	flags.Var(byteSize{&tuning.Budget}, "budget", "with --apply, the `SIZE` that all such columns and rollups may take, as 2GiB")
	cmd.MarkFlagsMutuallyExclusive("apply", "project")

	return server.run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		if *apply {
			return applyTuning(cmd, c, out, tuning)
		}
		report, err := c.Diagnose(cmd.Context(), server.project, *options)
		if err != nil {
			return err
		}
		return printFindings(out, report)
	})
}

func applyTuning(cmd *cobra.Command, c *client.Client, out *output, options tune.Options) error {
	bar := newProgressBar(cmd, unknownTotal, "Tuning")
	report, err := c.Tune(cmd.Context(), options)
	_ = bar.Finish()
	if err != nil {
		return err
	}
	rows := [][]string{{"ACTION", "KIND", "TABLE", "FIELD", "DISK", "TO READ IT", "WHY"}}
	for _, change := range report.Changes {
		rows = append(rows, []string{
			string(change.Action), string(change.Kind), change.Table, change.Field, humanize.IBytes(change.Bytes), beforeAndAfter(change), change.Reason,
		})
	}
	if len(report.Changes) == 0 {
		rows = [][]string{{"Nothing to change."}}
	}
	if err := out.print(report, rows); err != nil {
		return err
	}
	cmd.PrintErrf("The tables: %s before, %s after. The tuner's part: %s before, %s after, of a budget of %s.\n",
		humanize.IBytes(report.Before.Tables), humanize.IBytes(report.After.Tables),
		humanize.IBytes(report.Before.Tuned), humanize.IBytes(report.After.Tuned), humanize.IBytes(report.Budget))
	if report.DryRun {
		cmd.PrintErrln("This was a dry run: nothing was changed, and the new sizes are estimates.")
	}
	if slices.ContainsFunc(report.Changes, func(change tune.Change) bool { return change.Action == tune.Failed }) {
		return errors.New("a change failed; answers are not affected, and the next run tries it again")
	}
	return nil
}

func beforeAndAfter(change tune.Change) string {
	switch {
	case change.ReadBefore == 0:
		return "-"
	case change.Kind == tune.Column:
		return fmt.Sprintf("%s -> %s", humanize.IBytes(change.ReadBefore), humanize.IBytes(change.ReadAfter))
	default:
		return fmt.Sprintf("%s -> %s rows", humanize.Comma(int64(change.ReadBefore)), humanize.Comma(int64(change.ReadAfter)))
	}
}
