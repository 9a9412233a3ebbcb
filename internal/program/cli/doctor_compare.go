package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/ops/doctor"
)

func (f *doctorFlags) runComparison(paths []string) error {
	files := make([]doctor.File, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = readScript(f.cmd, path); err != nil {
			return err
		}
	}
	return f.connected(func(ctx context.Context, engine clickhouse.DB, server doctor.Server) error {
		comparison, err := doctor.Compare(ctx, engine, cmp.Or(server.DB, engine), files, f.runs, f.options)
		if server.DB == nil && (clickhouse.HasCode(err, clickhouse.UnknownTable) || clickhouse.HasCode(err, clickhouse.UnknownDatabase)) {
			return fmt.Errorf("%w\nName the server that has it with --clickhouse", err)
		}
		if err == nil {
			err = f.printComparison(comparison)
		}
		if err == nil && !comparison.Equal {
			return errFindings
		}
		return err
	})
}

func (f *doctorFlags) printComparison(comparison doctor.Comparison) error {
	if f.markdown {
		_, err := io.WriteString(f.cmd.OutOrStdout(), comparison.Markdown())
		return err
	}
	rows := comparison.Table()
	for i, heading := range rows[0] {
		rows[0][i] = strings.ToUpper(heading)
	}
	if err := f.out.print(comparison, rows); err != nil || f.out.json {
		return err
	}
	for _, note := range comparison.Notes {
		f.cmd.PrintErrln("Note:", note)
	}
	_, err := fmt.Fprintf(f.cmd.OutOrStdout(), "\n%s\n", strings.Join(comparison.Conclusions(printable), "\n"))
	return err
}
