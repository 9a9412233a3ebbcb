package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/embedded"
)

func newEngineCommand() *cobra.Command {
	path := &cobra.Command{Use: "path", Short: "Print where the engine is, after fetching it if need be", Args: cobra.NoArgs}
	out := addJSONFlag(path)
	path.RunE = func(cmd *cobra.Command, _ []string) error {
		found, err := embedded.FindLibrary(cmd.Context(), cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return out.print(map[string]string{"path": found}, [][]string{{found}})
	}
	licenses := &cobra.Command{Use: "licenses", Short: "Print the licences of the libraries in the engine", Args: cobra.NoArgs, RunE: printEngineLicenses}
	return group("engine", "Show the embedded ClickHouse", path, licenses)
}

func printEngineLicenses(cmd *cobra.Command, _ []string) (err error) {
	dir, err := os.MkdirTemp("", "griddle-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	db, err := embedded.Open(cmd.Context(), embedded.Options{Dir: dir, Progress: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	const sql = "SELECT library_name, license_text FROM system.licenses ORDER BY library_name"
	_, err = db.Query(cmd.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error {
		var name, text string
		if err := row.Scan(&name, &text); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "\n==== %s, in the engine ====\n\n%s\n", name, text)
		return err
	})
	return err
}
