package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/griddlehq/griddle/internal/program/client"
)

type batchItem struct {
	Route string       `json:"route"`
	Query queryRequest `json:"query"`
}

func newBatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "batch [FILE]",
		Short: "Several queries, answered from one state of the data",
		Long: `Answer the queries in a file, or on standard input, from one state of the data:

  [{"route": "/web/overview"}, {"route": "/web/breakdown", "query": {"by": "page"}}]

A flag applies to each query that does not set that field itself.`,
		Args: cobra.MaximumNArgs(1),
	}
	server, out, flags := addProjectFlags(cmd), addJSONFlag(cmd), addTileFlags(cmd)
	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, args []string) error {
		defaults, err := flags.request()
		if err != nil {
			return err
		}
		items, err := readBatch(cmd.InOrStdin(), args)
		if err != nil {
			return err
		}
		for i := range items {
			items[i].Query = items[i].Query.over(defaults)
		}
		var replies []json.RawMessage
		if err := c.Call(cmd.Context(), http.MethodPost, client.ProjectPath(server.project, "/batch"), items, &replies); err != nil {
			return err
		}
		return printBatch(out, items, replies)
	})
	return cmd
}

// over fills in what the request leaves out. Its window is its own or the default's, never a mix.
func (r queryRequest) over(defaults queryRequest) queryRequest {
	whole := maps.Clone(defaults)
	if r["range"] != nil || r["from"] != nil || r["to"] != nil {
		maps.DeleteFunc(whole, func(field string, _ any) bool { return field == "range" || field == "from" || field == "to" })
	}
	maps.Copy(whole, r)
	return whole
}

func readBatch(input io.Reader, args []string) ([]batchItem, error) {
	name := "standard input"
	if len(args) > 0 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		input, name = file, args[0]
	}
	decoder := json.NewDecoder(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var items []batchItem
	err := decoder.Decode(&items)
	if err == nil && decoder.More() {
		err = errors.New("more follows the array")
	}
	if err != nil {
		return nil, fmt.Errorf(`%s is not one JSON array of {"route", "query"}: %w`, name, err)
	}
	return items, nil
}

// printBatch prints every reply, and then fails if any query did.
func printBatch(out *output, items []batchItem, replies []json.RawMessage) error {
	if len(replies) != len(items) {
		return fmt.Errorf("the server gave %d replies to %d queries", len(replies), len(items))
	}
	var failures []error
	for i, reply := range replies {
		var failed struct{ Error *struct{ Detail string } }
		if err := json.Unmarshal(reply, &failed); err != nil {
			return err
		}
		title := printable(fmt.Sprintf("query %d, %s", i+1, items[i].Route))
		if failed.Error != nil {
			failures = append(failures, fmt.Errorf("%s: %s", title, failed.Error.Detail))
		} else if !out.json {
			_, _ = fmt.Fprintf(out.cmd.OutOrStdout(), "# %s\n", title)
			failures = append(failures, printReply(out.cmd, items[i].Query, reply))
			_, _ = fmt.Fprintln(out.cmd.OutOrStdout())
		}
	}
	if out.json {
		failures = append(failures, printJSON(out.cmd.OutOrStdout(), replies))
	}
	return errors.Join(failures...)
}
