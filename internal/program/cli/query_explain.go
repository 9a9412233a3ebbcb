package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/engine/ladder"
)

// printMeta follows an answer's table.
func printMeta(cmd *cobra.Command, request queryRequest, meta ladder.Meta) error {
	if request["explain"] == true {
		return printExplanation(cmd.OutOrStdout(), meta)
	}
	cmd.PrintErrln(summarize(meta))
	return nil
}

// summarize says in one line how an answer was come by.
func summarize(meta ladder.Meta) string {
	line := fmt.Sprintf("From %s in %.1f ms, %d rows read.", meta.Tier, meta.ElapsedMS, meta.RowsRead)
	if meta.Uniques == "sketch" && strings.HasPrefix(meta.Tag, "query/") {
		line += " Distinct counts and percentiles are estimated."
	} else if meta.Uniques == "sketch" {
		line += " Visitors are estimated."
	}
	if meta.Stale {
		line += " Stale, as of " + meta.AsOf.Format(time.RFC3339) + "."
	}
	return line
}

func printExplanation(w io.Writer, meta ladder.Meta) error {
	span := func(from, to time.Time) string {
		return from.Format(time.RFC3339Nano) + " to " + to.Format(time.RFC3339Nano)
	}
	rows := [][]string{{}, {summarize(meta)}, {}, {"window", span(meta.From, meta.To)}}
	for _, declined := range meta.Skipped {
		rows = append(rows, []string{"declined", fmt.Sprintf("%s (%s)", declined.Tier, declined.Reason)})
	}
	rows = append(rows, []string{"tier", string(meta.Tier)})
	for _, segment := range meta.Segments {
		rows = append(rows, []string{"segment", span(segment.From, segment.To), string(segment.Tier)})
	}
	if err := printTable(w, rows); err != nil {
		return err
	}

	var sql strings.Builder
	for _, statement := range meta.SQL {
		fmt.Fprintf(&sql, "\n-- %s\n", statement.Tag)
		for _, name := range slices.Sorted(maps.Keys(statement.Params)) {
			fmt.Fprintf(&sql, "-- %s = %s\n", name, printable(statement.Params[name]))
		}
		fmt.Fprintln(&sql, statement.Text)
	}
	_, err := io.WriteString(w, sql.String())
	return err
}
