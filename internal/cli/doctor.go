package cli

import (
	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what makes a ClickHouse workload slow, and how to mend it",
		Args:  cobra.NoArgs,
	}
	var options doctor.Options
	cmd.Flags().BoolVar(&options.ShowLiterals, "show-literals", false, "keep the statements' values in the report")
	out := addJSONFlag(cmd)
	onServer := addDoctorServerFlags(cmd, out, &options)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return onServer(cmd, args)
	}
	return cmd
}
