package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/ops/backup"
	"github.com/griddlehq/griddle/internal/program/client"
)

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Copy all of a running server's data into one file",
		Long:    "Copy all of a running server's data into one file, or with - to standard output. It takes the admin key.",
		Example: "  griddle backup griddle.tar.zst",
		Args:    cobra.ExactArgs(1),
	}
	server, out := addRemoteFlags(cmd), addJSONFlag(cmd)
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		if strings.HasSuffix(strings.ToLower(args[0]), ".gz") {
			return usageError{errors.New("a backup is compressed with zstd; give it a name such as griddle.tar.zst")}
		}
		response, err := c.Send(cmd.Context(), http.MethodGet, "/v1/backup", "", nil)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		var summary backup.Summary
		save := func(w io.Writer) (err error) {
			bar := newProgressBar(cmd, unknownTotal, "Backing up", progressbar.OptionShowBytes(true))
			defer func() { _ = bar.Finish() }()
			summary, err = backup.Verify(io.TeeReader(response.Body, io.MultiWriter(w, bar)))
			return err
		}
		if args[0] == "-" {
			return save(cmd.OutOrStdout())
		}
		if err := writeWhole(args[0], save); err != nil {
			return err
		}
		return out.print(summary, [][]string{{fmt.Sprintf("Backed up %d rows to %s.", summary.Total(), args[0])}})
	})
	return cmd
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Fill a new data folder or database from a backup",
		Long:    "Fill a new data folder or database from a backup, or with - from standard input. Start a server on it afterwards.",
		Example: "  griddle restore griddle.tar.zst --data restored",
		Args:    cobra.ExactArgs(1),
	}
	target := addPlaceFlags(cmd)
	cmd.Flags().VisitAll(bindVariable)
	out := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		file, size := os.Stdin, int64(unknownTotal)
		if args[0] != "-" {
			if file, err = os.Open(args[0]); err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			if info, err := file.Stat(); err == nil && info.Size() > 0 {
				size = info.Size()
			}
		}
		db, name, err := target.open(cmd)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, db.Close()) }()

		bar := newProgressBar(cmd, size, "Restoring", progressbar.OptionShowBytes(true))
		summary, err := backup.Restore(cmd.Context(), db, io.TeeReader(file, bar))
		if _ = bar.Finish(); err != nil {
			return fmt.Errorf("restore %s into %s: %w", args[0], name, err)
		}
		return out.print(summary, [][]string{{fmt.Sprintf("Restored %d rows into %s, as of %s.", summary.Total(), name, summary.StartedAt.Format(time.RFC3339))}})
	}
	return cmd
}
