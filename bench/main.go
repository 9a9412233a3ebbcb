// Command bench measures Griddle against plain SQL, and its tiers against each
// other, in one run. docs/internals/performance.md has the figures.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "bench", Short: "Measure Griddle", SilenceUsage: true}
	root.AddCommand(
		newWebCommand(),
		newScaleCommand(),
		newTrickleCommand(),
		newHistoryCommand(),
		newAttachCommand(),
		newProxyCommand(),
		newUsageCommand(),
		newSearchCommand(),
		newProfilesCommand(),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
