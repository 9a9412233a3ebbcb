package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/ops/doctor"
)

// doctorFlags are those of the ways in that need no Griddle server.
type doctorFlags struct {
	cmd     *cobra.Command
	out     *output
	options doctor.Options

	schema, queries []string
	dsn             string
	logWindow       time.Duration

	compare, markdown bool
	runs              int
}

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what makes a ClickHouse workload slow, and how to mend it",
		Long: `Find what makes a ClickHouse workload slow or wrong, and print the SQL or the command that mends it.
It examines files (--schema), any ClickHouse server (--clickhouse), or else a Griddle server.
It exits 1 if it finds something, and 2 if it cannot read a file.`,
		Example: `  griddle doctor --schema schema.sql --queries queries.sql
  griddle doctor --clickhouse clickhouse://reader@localhost:9000/shop
  griddle doctor --clickhouse clickhouse://reader@localhost:9000/shop --compare before.sql after.sql`,
	}
	f, flags := &doctorFlags{cmd: cmd, out: addJSONFlag(cmd)}, cmd.Flags()
	flags.StringArrayVar(&f.schema, "schema", nil, "a `FILE` of CREATE and ALTER statements, a folder of them, or - for standard input")
	flags.StringArrayVar(&f.queries, "queries", nil, "a `FILE` of SELECT statements, a folder of them, or -")
	// GRIDDLE_CLICKHOUSE does not stand in for it: that would turn every call away from the Griddle server.
	flags.StringVar(&f.dsn, "clickhouse", "", "the `DSN` of a ClickHouse server, which is only read")
	flags.DurationVar(&f.logWindow, "log-window", 24*time.Hour, "read that server's query log of the last `DURATION`")
	flags.BoolVar(&f.compare, "compare", false, "measure the files that follow against the first of them")
	flags.IntVar(&f.runs, "runs", 5, "with --compare, run each file `N` times")
	flags.BoolVar(&f.markdown, "markdown", false, "write the comparison up as a case study")
	flags.BoolVar(&f.options.ShowLiterals, "show-literals", false, "keep the statements' values in the report, other than passwords and keys")
	onServer := addDoctorServerFlags(cmd, f.out, &f.options)
	for _, pair := range [][]string{{"schema", "clickhouse"}, {"schema", "compare"}, {"queries", "compare"}, {"json", "markdown"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.check(args); err != nil {
			return usageError{err}
		}
		switch {
		case f.compare:
			return f.runComparison(args)
		case len(f.schema) > 0 || f.dsn != "":
			return f.examine()
		}
		return onServer(cmd, args)
	}
	return cmd
}

func (f *doctorFlags) check(args []string) error {
	changed := f.cmd.Flags().Changed
	switch {
	case changed("clickhouse") && f.dsn == "":
		return errors.New("--clickhouse is empty")
	case changed("apply") && (f.compare || len(f.schema) > 0 || f.dsn != ""):
		return errors.New("--apply changes only a Griddle server's own tables")
	case !changed("apply") && (changed("dry-run") || changed("budget")):
		return errors.New("--dry-run and --budget go with --apply")
	case changed("log-window") && (f.dsn == "" || f.compare):
		return errors.New("--log-window goes with --clickhouse, and not with --compare")
	case f.compare && len(args) < 2:
		return errors.New("--compare needs two files or more")
	case !f.compare && len(args) > 0:
		return fmt.Errorf("%q needs a flag before it: --schema, --queries or --compare", args[0])
	case !f.compare && (f.markdown || changed("runs")):
		return errors.New("--markdown and --runs go with --compare")
	case len(f.queries) > 0 && len(f.schema) == 0 && f.dsn == "":
		return errors.New("--queries needs their tables: give --schema or --clickhouse")
	case f.runs < 1 || f.logWindow <= 0:
		return errors.New("--runs and --log-window must be above 0")
	}
	return nil
}

func (f *doctorFlags) examine() error {
	schema, err := readScripts(f.cmd, f.schema)
	if err != nil {
		return err
	}
	queries, err := readScripts(f.cmd, f.queries)
	if err != nil {
		return err
	}
	return f.connected(func(ctx context.Context, engine clickhouse.DB, server doctor.Server) (err error) {
		var report doctor.Report
		if server.DB == nil {
			report, err = doctor.ExamineFiles(ctx, engine, schema, queries, f.options)
		} else {
			report, err = doctor.ExamineServer(ctx, engine, server, queries, f.options)
		}
		if err != nil {
			return err
		}
		return printFindings(f.out, report)
	})
}

// connected calls work with an empty engine to parse with, and with the server if there is one.
func (f *doctorFlags) connected(work func(ctx context.Context, engine clickhouse.DB, server doctor.Server) error) (err error) {
	ctx, server := f.cmd.Context(), doctor.Server{Since: f.logWindow}
	if f.dsn != "" {
		if server.DSN, server.Database, err = remote.Shareable(f.dsn); err != nil {
			return usageError{err}
		}
		if server.DB, err = remote.OpenReadOnly(ctx, f.dsn, doctor.ClientName); err != nil {
			return unexaminedError{err}
		}
		defer func() { _ = server.DB.Close() }()
	}
	dir, err := os.MkdirTemp("", "griddle-doctor-")
	if err != nil {
		return unexaminedError{err}
	}
	defer func() { _ = os.RemoveAll(dir) }()
	engine, err := embedded.Open(ctx, embedded.Options{Dir: dir, Progress: f.cmd.ErrOrStderr()})
	if err != nil {
		return unexaminedError{err}
	}
	defer func() { _ = engine.Close() }()
	if err := work(ctx, engine, server); err != nil {
		return unexaminedError{err}
	}
	return nil
}

// unexaminedError exits with 2, so that a script can tell a failure to look from a finding.
type unexaminedError struct{ error }

func (e unexaminedError) Unwrap() error { return e.error }
