// Package cli is the griddle command. Each subcommand is one file.
package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/program/client"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitRefusedKey  = 4
	exitInterrupted = 130
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "griddle",
		Short:         "Fast, exact analytics on ClickHouse",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newDemoCommand(),
		newServeCommand(),
		newProxyCommand(),
		newProjectCommand(),
		newImportCommand(),
		newExportCommand(),
		newGenerateCommand(),
		newQueryCommand(),
		newUsageCommand(),
		newRollupCommand(),
		newSourceCommand(),
		newRebuildCommand(),
		newDoctorCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newEngineCommand(),
		newVersionCommand(),
	)
	return root
}

// Main runs the command that os.Args names, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)

	// What fails before a command starts is a mistake in how it was called.
	started := false
	root := newRootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := readEnvironment(cmd.Flags()); err != nil {
			return err
		}
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = usageError{err}
	}
	return report(cmd, err)
}

// usageError is a mistake in a command's arguments or flags.
type usageError struct{ error }

func report(cmd *cobra.Command, err error) (exitCode int) {
	if errors.Is(err, context.Canceled) {
		cmd.PrintErrln("griddle: interrupted")
		return exitInterrupted
	}
	if errors.Is(err, errFindings) {
		return exitFailed
	}
	cmd.PrintErrln("griddle:", err)
	refusal, refused := errors.AsType[*client.Error](err)
	switch {
	case errors.As(err, new(usageError)):
		cmd.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case errors.As(err, new(unexaminedError)):
		return exitUsage
	case errors.Is(err, client.ErrUnreachable):
		cmd.PrintErrln("Start one with 'griddle serve', or give its address in --url or GRIDDLE_URL.")
		return exitUnreachable
	case refused && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden):
		cmd.PrintErrln("Check --key or GRIDDLE_KEY.")
		return exitRefusedKey
	}
	return exitFailed
}

// group makes a command that only holds others. Cobra would otherwise answer a
// mistyped subcommand with help and success.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
