package doctor

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/rebuild"
)

// applyFix runs a fix as its reader would, but for the query that it ends with, which it returns.
func applyFix(t *testing.T, db *asksOnce, fix string) (rewrite string, altered bool) {
	t.Helper()
	script, command, rebuilds := strings.Cut("\n"+fix, "\ngriddle rebuild ")
	for _, piece := range statementsOf(t, script) {
		if slices.Contains([]string{"ALTER", "CREATE", "INSERT", "RENAME"}, piece.Verb) {
			execute(t, db, piece.SQL)
			altered = true
		} else {
			rewrite = piece.SQL
		}
	}
	if rebuilds {
		status, err := rebuild.Rebuilder{DB: db.DB}.Run(t.Context(), requestOf(t, command))
		if err != nil || len(status.Warnings) > 0 {
			t.Fatalf("%s: %+v, %v", command, status, err)
		}
		clear(db.answers)
	}
	return rewrite, altered || rebuilds
}

// requestOf has a shell read the arguments of griddle rebuild.
func requestOf(t *testing.T, arguments string) (request rebuild.Request) {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+arguments).Output()
	if err != nil {
		t.Fatal(err)
	}
	words, flags := strings.Split(strings.TrimSpace(string(printed)), "\n"), flag.NewFlagSet("rebuild", flag.ContinueOnError)
	flags.StringVar(&request.PartitionBy, "partition-by", "", "")
	flags.StringVar(&request.Engine, "engine", "", "")
	flags.BoolVar(&request.AllowRegroup, "allow-regroup", false, "")
	flags.BoolVar(&request.WritersStopped, "writers-stopped", false, "")
	if err := flags.Parse(words[1:]); err != nil {
		t.Fatal(err)
	}
	request.Table = words[0][strings.Index(words[0], ".")+1:]
	return request
}

// columnsOf lists what * stands for.
func columnsOf(t *testing.T, db clickhouse.DB, table string) []string {
	t.Helper()
	name := table[strings.Index(table, ".")+1:]
	return linesOf(t, db, "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = '"+name+"' AND default_kind IN ('', 'DEFAULT') ORDER BY position")
}

// currentRows are what merges would leave of a table, sorted.
func currentRows(t *testing.T, db clickhouse.DB, table, columns string) []string {
	t.Helper()
	return slices.Sorted(slices.Values(rowsOf(t, db, "SELECT "+columns+" FROM "+table+" SETTINGS final = 1")))
}

// resultOf runs the query of a script, with the script's parameters.
func resultOf(t *testing.T, db clickhouse.DB, script string) []string {
	t.Helper()
	c, err := newTestExam(t, db).readVariant(File{Content: []byte(script)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	query := c.statements[0]
	query.SQL = "SELECT formatRow('TSV', *) FROM (" + query.SQL + ")"
	rows, err := clickhouse.Values[string](t.Context(), db, query)
	if err != nil {
		t.Fatalf("%s: %v", query.SQL, err)
	}
	return rows
}
