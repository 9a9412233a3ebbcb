package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/ops/exporter"
	"github.com/griddlehq/griddle/internal/program/client"
	"github.com/griddlehq/griddle/internal/store/event"
)

var formatOfExtension = map[string]exporter.Format{".csv": exporter.CSV, ".parquet": exporter.Parquet}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Export events as NDJSON, CSV or Parquet",
		Long: `Export a project's events in time order, in a form that import reads back.
The format spreadsheet is CSV in which no cell can be taken for a formula.`,
		Example: `  griddle export --project shop --output shop.parquet
  griddle export --project shop --from 2026-03-01 --to 2026-04-01 --format spreadsheet > march.csv`,
		Args: cobra.NoArgs,
	}
	var (
		window client.ExportWindow
		format exporter.Format
		path   string
	)
	server, flags := addProjectFlags(cmd), cmd.Flags()
	flags.StringVarP(&path, "output", "o", "-", "the `FILE`, which appears only once it is whole; gzipped if it ends in .gz")
	flags.StringVar((*string)(&format), "format", "", "the `FORMAT`: ndjson, csv, spreadsheet or parquet (default by the file's name, else ndjson)")
	flags.StringVar(&window.From, "from", "", "the first `TIME`: a date, or an RFC 3339 instant")
	flags.StringVar(&window.To, "to", "", "the `TIME` to stop before")
	flags.StringVar(&window.Timezone, "timezone", "", "the IANA `ZONE` of dates (default the project's)")

	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		format = cmp.Or(format, formatOfExtension[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))], exporter.NDJSON)
		if !slices.Contains(exporter.Formats, format) {
			return usageError{fmt.Errorf("--format must be one of %v, not %q", exporter.Formats, format)}
		}
		events := c.ExportEvents(cmd.Context(), server.project, window)
		if path == "-" {
			if format == exporter.Parquet && isTerminal(os.Stdout) {
				return usageError{errors.New("a Parquet file is not text: give --output, or redirect it")}
			}
			_, err := exporter.Write(cmd.OutOrStdout(), format, events)
			return err
		}
		var count int
		bar := newProgressBar(cmd, unknownTotal, "Exporting")
		err := writeWhole(path, func(w io.Writer) (err error) {
			count, err = exporter.Write(w, format, func(yield func(event.Input, error) bool) {
				events(func(in event.Input, err error) bool {
					_ = bar.Add(1)
					return yield(in, err)
				})
			})
			return err
		})
		if _ = bar.Finish(); err == nil {
			cmd.PrintErrf("Exported %d events to %s.\n", count, path)
		}
		return err
	})
	return cmd
}

// writeWhole puts a file at path only if write succeeds. Otherwise what was there stays.
func writeWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; to write to a link, a device or a pipe, redirect the output", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _, _ = partial.Close(), os.Remove(partial.Name()) }()
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		compressed := gzip.NewWriter(partial)
		err = cmp.Or(write(compressed), compressed.Close())
	} else {
		err = write(partial)
	}
	if err := cmp.Or(err, partial.Sync()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
