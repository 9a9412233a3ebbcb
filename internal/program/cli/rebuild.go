package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/db/schema"
	"github.com/griddlehq/griddle/internal/program/client"
)

// rebuilder is a ClickHouse server that this process works on, or a Griddle server that does the work.
type rebuilder interface {
	Plan(context.Context, rebuild.Request) (*rebuild.Plan, error)
	Run(context.Context, rebuild.Request) (rebuild.Status, error)
	Status(ctx context.Context, table string) (rebuild.Status, error)
	Cancel(ctx context.Context, table string) error
	DropOld(ctx context.Context, table string) error
}

type rebuildCommand struct {
	request                         rebuild.Request
	dsn                             string
	dryRun, status, cancel, dropOld bool
	force                           bool
	server                          *remoteFlags
	out                             *output
}

func newRebuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild TABLE",
		Short: "Change a table's partition key, sort key or engine while it is in use",
		Long: `Make a new table, copy the rows by partition, verify them, exchange the two tables and copy what
was written meanwhile. The old table is kept until --drop-old. If the command is stopped, run it
again, with the same flags or none, to resume.

With --clickhouse, TABLE is any table of that server, as NAME or DATABASE.NAME. Otherwise it is one
of Griddle's own, and the server at --url rebuilds it (admin key). For a replicated table, list the
host of every replica in the DSN.`,
		Example: `  griddle rebuild shop.profiles --clickhouse clickhouse://db.example --partition-by 'tuple()' --dry-run
  griddle rebuild events --partition-by 'toMonday(hour)'
  griddle rebuild events --drop-old`,
		Args: cobra.ExactArgs(1),
	}
	c, flags := &rebuildCommand{server: addRemoteFlags(cmd), out: addJSONFlag(cmd)}, cmd.Flags()
	flags.StringVar(&c.request.PartitionBy, "partition-by", "", "the new partition `KEY`; tuple() for none")
	flags.StringVar(&c.request.OrderBy, "order-by", "", "the new sort `KEY`")
	flags.StringVar(&c.request.Engine, "engine", "", "the new `ENGINE`, of the MergeTree family")
	flags.BoolVar(&c.request.AllowRegroup, "allow-regroup", false, "accept that the new table merges other rows than the old one")
	flags.BoolVar(&c.request.WritersStopped, "writers-stopped", false, "promise that nothing writes from the verification on")
	flags.BoolVar(&c.force, "force", false, "accept a partition key under which an insert could touch more than 100 partitions")
	flags.StringVar(&c.dsn, "clickhouse", "", "the `DSN` of the ClickHouse server that has the table")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the plan, the disk needed and the queries that would get slower")
	flags.BoolVar(&c.status, "status", false, "print how far the rebuild has come")
	flags.BoolVar(&c.cancel, "cancel", false, "undo a rebuild that has not yet exchanged the tables")
	flags.BoolVar(&c.dropOld, "drop-old", false, "drop the old table of a finished rebuild")
	for _, change := range []string{"dry-run", "partition-by", "order-by", "engine"} {
		cmd.MarkFlagsMutuallyExclusive(change, "status", "cancel", "drop-old")
	}
	cmd.RunE = c.run
	return cmd
}

func (c *rebuildCommand) run(cmd *cobra.Command, args []string) error {
	c.request.Table = args[0]
	progress := &rebuildProgress{cmd: cmd}
	defer progress.finish()
	if c.dsn == "" {
		server, err := c.server.client()
		if err != nil {
			return err
		}
		return c.act(cmd, client.Rebuilder{Client: server, Progress: progress.show}, progress)
	}
	options := remote.Options{DSN: c.dsn, Theirs: true}
	if database, table, qualified := strings.Cut(args[0], "."); qualified {
		options.Database, c.request.Table = database, table
	}
	addresses, err := remote.Addresses(c.dsn)
	if err != nil {
		return err
	}
	var servers []clickhouse.DB
	for _, options.Address = range addresses {
		db, err := remote.Open(cmd.Context(), options)
		if err != nil {
			return err
		}
		defer func() { _ = db.Close() }()
		servers = append(servers, db)
	}
	if changes := !c.status && !c.cancel && !c.dropOld; changes {
		if err := refuseGriddlesOwn(cmd.Context(), servers[0]); err != nil {
			return err
		}
	}
	return c.act(cmd, rebuild.Rebuilder{DB: servers[0], Replicas: servers[1:], Force: c.force, Progress: progress.show}, progress)
}

// refuseGriddlesOwn sends those to the server, which alone can hold its writes and knows what its tables need.
func refuseGriddlesOwn(ctx context.Context, db clickhouse.DB) error {
	const sql = `SELECT name FROM system.tables WHERE database = currentDatabase()`
	tables, err := clickhouse.Values[string](ctx, db, clickhouse.Statement{SQL: sql, Tag: "rebuild/check"})
	if schema.IsGriddles(tables) {
		return errors.New("this database is Griddle's own; leave out --clickhouse, and its server will do the rebuild")
	}
	return err
}

func (c *rebuildCommand) act(cmd *cobra.Command, r rebuilder, progress *rebuildProgress) error {
	ctx, table := cmd.Context(), c.request.Table
	report := func(err error, done string) error {
		if err == nil {
			cmd.PrintErrf(done, printable(table))
		}
		return err
	}
	switch {
	case c.cancel:
		return report(r.Cancel(ctx, table), "Cancelled the rebuild. %s is as it was.\n")
	case c.dropOld:
		return report(r.DropOld(ctx, table), "Dropped the old table of %s.\n")
	case c.status:
		status, err := r.Status(ctx, table)
		if err != nil {
			return err
		}
		return printRebuildStatus(c.out, status)
	case c.dryRun:
		plan, err := r.Plan(ctx, c.request)
		if err != nil {
			return err
		}
		return printRebuildPlan(c.out, plan)
	}

	progress.active = true
	status, err := r.Run(ctx, c.request)
	progress.finish()
	if err != nil {
		c.sayWhatIsLeft(cmd, status, err)
		return err
	}
	if err := printRebuildStatus(c.out, status); err != nil || len(status.Warnings) == 0 {
		return err
	}
	return fmt.Errorf("the tables were exchanged, but see the warnings before you drop %s", status.OldTable)
}

func (c *rebuildCommand) sayWhatIsLeft(cmd *cobra.Command, status rebuild.Status, err error) {
	switch {
	case c.dsn == "" && cmd.Context().Err() != nil:
		cmd.PrintErrln("The server goes on with the rebuild. --status shows it, and --cancel undoes it.")
	case c.dsn != "" && status.Phase != "" && !errors.As(err, new(*rebuild.Refusal)):
		cmd.PrintErrln("The rebuild is unfinished, and the table's merges may be paused. Run the command again to resume, or with --cancel to undo it.")
	}
}
