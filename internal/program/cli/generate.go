package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/ops/traffic"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

const mostGeneratedDays = 3650

func newGenerateCommand() *cobra.Command {
	var options traffic.Options
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Fill a project with realistic traffic that ends now",
		Long: `Fill a project with made-up visits to a software company's site, ending now.

Each run adds its events to those that the project has. Runs with one seed share their visitors.`,
		Example: "  griddle generate --project demo --events 1000000 --days 90",
		Args:    cobra.NoArgs,
	}
	server, out, flags := addProjectFlags(cmd), addJSONFlag(cmd), cmd.Flags()
	flags.IntVar(&options.Events, "events", 100_000, "make `N` events")
	flags.IntVar(&options.Days, "days", 30, "spread them over the last `D` days")
	flags.Uint64Var(&options.Seed, "seed", 1, "the `SEED` of the random choices")
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		switch {
		case options.Events < 1:
			return usageError{errors.New("--events must be at least 1")}
		case options.Days < 1 || options.Days > mostGeneratedDays:
			return usageError{fmt.Errorf("--days must be from 1 to %d", mostGeneratedDays)}
		}
		began := time.Now()
		receipt, err := sendTraffic(cmd, c, server.project, options)
		if err != nil {
			return err
		}
		return out.printText(receipt, fmt.Sprintf("Stored %d events in %s.\n", receipt.Accepted, time.Since(began).Round(10*time.Millisecond)))
	})
	return cmd
}

// sendTraffic writes generated traffic to a project, with a progress bar.
func sendTraffic(cmd *cobra.Command, c *client.Client, project string, options traffic.Options) (ingest.Receipt, error) {
	bar := newProgressBar(cmd, int64(options.Events), "Generating")
	receipt, err := c.SendEvents(cmd.Context(), project, traffic.Generate(options), func(sent ingest.Receipt) {
		_ = bar.Set(sent.Accepted + sent.Duplicates) // A bar that cannot be drawn stops nothing.
	})
	_ = bar.Finish()
	switch {
	case err != nil && receipt.Accepted > 0:
		return receipt, fmt.Errorf("after %d events: %w", receipt.Accepted, err)
	case err == nil && len(receipt.Rejected) > 0:
		return receipt, fmt.Errorf("%d events were rejected: %s", len(receipt.Rejected), receipt.Rejected[0].Reason)
	}
	return receipt, err
}
