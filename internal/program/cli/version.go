package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	out := addJSONFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		return out.print(
			map[string]string{"version": version(), "go": runtime.Version(), "platform": platform},
			[][]string{{fmt.Sprintf("griddle %s (%s, %s)", version(), runtime.Version(), platform)}},
		)
	}
	return cmd
}

// version is the module's, which the Go toolchain takes from the tag or commit.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "development"
}
