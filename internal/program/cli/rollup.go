package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/attach"
	"github.com/griddlehq/griddle/internal/store/usage"
)

const backfillPoll = 250 * time.Millisecond

func newRollupCommand() *cobra.Command {
	return group("rollup", "Manage hourly rollups (admin key)", newRollupListCommand(), newRollupAddCommand(), newRollupDropCommand())
}

func addRollupSourceFlags(cmd *cobra.Command) *client.RollupSource {
	var source client.RollupSource
	cmd.Flags().StringVar(&source.Source, "source", usage.SourceName, "the source's `NAME`")
	cmd.Flags().StringVar(&source.Project, "project", "", "the project's `NAME`, for a source that belongs to one")
	bindVariable(cmd.Flags().Lookup("project"))
	return &source
}

func newRollupListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List a source's rollups, with their size and use", Args: cobra.NoArgs}
	source, out := addRollupSourceFlags(cmd), addJSONFlag(cmd)
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		listing, err := c.Rollups(cmd.Context(), *source)
		if err != nil {
			return err
		}
		rows := [][]string{{"FIELD", "ROWS", "BYTES", "GAIN", "READS", "STATE"}}
		for _, r := range listing.Rollups {
			gain, state := "-", "ready"
			if r.Rows > 0 {
				gain = fmt.Sprintf("%.1fx", float64(r.RowsCovered)/float64(r.Rows))
			}
			if !r.Ready {
				state = fmt.Sprintf("%d%% filled %s", 100*r.RowsCovered/listing.Rows, r.Failure)
			}
			rows = append(rows, []string{r.Field, fmt.Sprint(r.Rows), fmt.Sprint(r.Bytes), gain, fmt.Sprint(r.Reads), state})
		}
		cmd.PrintErrf("%s has %d rows in %d bytes. Reads are counted since the server started.\n", printable(source.Source), listing.Rows, listing.Bytes)
		return out.print(listing, rows)
	})
	return cmd
}

func newRollupAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add FIELD",
		Short: "Measure a rollup on a field, and add it if it pays",
		Long: fmt.Sprintf(`Count the rows that a rollup would have, and add it if they are at least %d times fewer than
the table's. Old rows are then rolled up in the background, which goes on if this command is
stopped. Answers stay right meanwhile.`, rollup.MinGain),
		Example: "  griddle rollup add region",
		Args:    cobra.ExactArgs(1),
	}
	source, out := addRollupSourceFlags(cmd), addJSONFlag(cmd)
	force := cmd.Flags().Bool("force", false, "add it whatever it gains")
	apply := cmd.Flags().Bool("apply", false, "alter an attached table; without it, the statements are only printed")
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		measured, err := c.AddRollup(cmd.Context(), *source, args[0], *force, *apply)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Measured: %s.\n", measured.Measurement)
		if len(measured.DDL) > 0 {
			return printProposal(cmd, out, measured)
		}
		status, err := awaitBackfill(cmd, c, *source, measured.Field)
		if err != nil {
			return err
		}
		return out.print(status, [][]string{{fmt.Sprintf("The rollup on %s is ready: %d rows in %d bytes.", status.Field, status.Rows, status.Bytes)}})
	})
	return cmd
}

func printProposal(cmd *cobra.Command, out *output, proposal attach.Proposal) error {
	if proposal.Applied {
		cmd.PrintErrln("Ran these. ClickHouse rolls up the old rows in the background.")
	} else {
		cmd.PrintErrln("Nothing was changed. Run these yourself, or pass --apply.")
	}
	cmd.PrintErrln("A table with a projection refuses DELETE FROM until its lightweight_mutation_projection_mode is set.")
	return out.printText(proposal, strings.Join(proposal.DDL, ";\n")+";\n")
}

func awaitBackfill(cmd *cobra.Command, c *client.Client, source client.RollupSource, field string) (rollup.Status, error) {
	bar := newProgressBar(cmd, 100, "Rolling up old rows")
	defer func() { _ = bar.Finish() }()
	for {
		listing, err := c.Rollups(cmd.Context(), source)
		switch status, found := listing.Find(field); {
		case err != nil || status.Ready:
			return status, err
		case !found:
			return status, fmt.Errorf("the rollup on %q was dropped meanwhile", field)
		case status.Failure != "":
			return status, fmt.Errorf("the backfill failed, and the engine will try again: %s", status.Failure)
		default:
			_ = bar.Set64(int64(100 * status.RowsCovered / listing.Rows))
		}
		time.Sleep(backfillPoll)
	}
}

func newRollupDropCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drop FIELD", Short: "Drop a rollup; no answer changes", Args: cobra.ExactArgs(1)}
	source := addRollupSourceFlags(cmd)
	cmd.RunE = addRemoteFlags(cmd).run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.DropRollup(cmd.Context(), *source, args[0]); err != nil {
			return err
		}
		cmd.PrintErrf("Dropped the rollup on %s.\n", printable(args[0]))
		return nil
	})
	return cmd
}
