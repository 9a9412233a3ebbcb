package testserver

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
)

const (
	// childVariable holds the server's folder, in the child alone.
	childVariable = "GRIDDLE_TEST_SERVER_DIR"

	// listenForever opens the native port last, so that it tells when both are open.
	listenForever = "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; SELECT sum(sleep(1)) FROM system.numbers SETTINGS max_block_size = 1"
)

// The child turns into the server here, so that no main or TestMain need know.
func init() {
	if dir := os.Getenv(childVariable); dir != "" {
		fmt.Fprintln(os.Stderr, "the ClickHouse server ended:", serve(dir))
		os.Exit(1)
	}
}

func serve(dir string) error {
	// Ctrl-C reaches the whole group. The parent's end is what ends this process.
	signal.Ignore(os.Interrupt)
	// The engine writes to clients that have hung up, and Go lets that signal end a process when it comes on a C thread.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = os.RemoveAll(dir)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()
	path := filepath.Join(dir, configFile)
	arguments := append(os.Args[1:], "--interactive", "--progress=off", "--progress-table=off", "--path="+dir, "--config-file="+path, "--query="+listenForever, "--", "--users_config="+path)
	return embedded.RunCommandLine(context.Background(), arguments)
}
