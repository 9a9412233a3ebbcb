package embedded

import (
	"context"
	"os"
	"runtime"
)

// RunCommandLine runs the library as the program clickhouse-local, which, unlike
// a DB, can listen. It is for the test server, and needs a process to itself.
func RunCommandLine(ctx context.Context, arguments []string) error {
	if err := load(ctx, os.Stderr); err != nil {
		return err
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	argv := []*byte{cString(&pins, "clickhouse")}
	for _, argument := range arguments {
		argv = append(argv, cString(&pins, argument))
	}
	outcome := chdb.commandLine(int32(len(argv)), append(argv, nil))
	defer chdb.destroyResult(outcome)
	return outcome.err()
}
