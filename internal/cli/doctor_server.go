package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/doctor"
)

// addDoctorServerFlags returns what runs when no other way in is chosen.
func addDoctorServerFlags(*cobra.Command, *output, *doctor.Options) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error { return usageError{errors.New("give --schema or --clickhouse")} }
}
