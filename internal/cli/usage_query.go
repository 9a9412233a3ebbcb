package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/client"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/usage"
)

func newUsageQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query METRIC...",
		Short: "Print a total, a breakdown or a chart of usage",
		Example: `  griddle usage query --project shop bandwidth --tenant acme --range last_month --by country
  griddle usage query --project shop storage --aggregate max --interval day --where service=backup`,
		Args: cobra.MinimumNArgs(1),
	}
	var request usage.QueryRequest
	server, out, flags := addProjectFlags(cmd), addJSONFlag(cmd), cmd.Flags()
	flags.StringVar(&request.Tenant, "tenant", "", "only this `TENANT`")
	flags.StringVar(&request.From, "from", "", "the first `TIME`: a date, or an RFC 3339 instant")
	flags.StringVar(&request.To, "to", "", "the `TIME` to stop before")
	flags.StringVar(&request.Range, "range", "", "a `RANGE` such as today, 7d, month or last_month (default 30d)")
	flags.StringVar(&request.Timezone, "timezone", "", "the IANA `ZONE` (default the project's)")
	flags.StringSliceVar(&request.GroupBy, "by", nil, "group by these `FIELDS`: dimensions, tenant or resource")
	flags.StringVar(&request.Interval, "interval", "", "a row for each `INTERVAL`: 1m, 5m, 15m, 30m, hour, day, week or month")
	flags.StringVar(&request.Aggregate, "aggregate", "", "`HOW` to add up: sum, count, min or max of events; last, max or integral of gauges")
	flags.StringVar(&request.ReceivedBefore, "received-before", "", "only records that had arrived by this `TIME`")
	flags.StringVar(&request.ReceivedAfter, "received-after", "", "only records that arrived from this `TIME` on")
	flags.StringVar((*string)(&request.Tier), "tier", "", "force a `TIER`: rollup or raw")
	request.Limit = flags.Int("limit", 100, "list at most `N` groups")
	order := flags.StringSlice("order-by", nil, "rank by these `COLUMNS`, each with an optional :asc or :desc")
	conditions := flags.StringArray("where", nil, "keep records with `FIELD=VALUE`, or with FIELD!=VALUE; may be repeated")

	cmd.RunE = server.run(func(cmd *cobra.Command, c *client.Client, metrics []string) error {
		columns := request.GroupBy
		if len(metrics) == 1 {
			request.Metric = metrics[0]
		} else {
			request.Metrics, columns = metrics, append([]string{usage.Metric.Name}, columns...)
		}
		for _, condition := range *conditions {
			filter, err := parseCondition(condition)
			if err != nil {
				return usageError{err}
			}
			request.Filters = append(request.Filters, filter)
		}
		for _, term := range *order {
			field, direction, _ := strings.Cut(term, ":")
			request.OrderBy = append(request.OrderBy, usage.OrderBy{Field: field, Direction: direction})
		}
		answer, err := c.QueryUsage(cmd.Context(), server.project, request)
		if err == nil {
			err = out.print(answer, usageRows(columns, request.Interval != "", answer))
		}
		if err == nil && answer.Truncated {
			cmd.PrintErrf("--limit cut some groups. The total of all is %s.\n", answer.Total)
		}
		return err
	})
	return cmd
}

func parseCondition(condition string) (query.FilterSpec, error) {
	field, value, found := strings.Cut(condition, "=")
	if !found {
		return query.FilterSpec{}, fmt.Errorf("--where takes FIELD=VALUE or FIELD!=VALUE, not %q", condition)
	}
	filter := query.FilterSpec{Field: field, Op: "is", Values: []query.Scalar{query.Scalar(value)}}
	if field, negated := strings.CutSuffix(field, "!"); negated {
		filter.Field, filter.Op = field, "is_not"
	}
	return filter, nil
}

func usageRows(columns []string, isChart bool, answer usage.Answer) [][]string {
	var header []string
	for _, column := range columns {
		header = append(header, strings.ToUpper(column))
	}
	if isChart {
		header = append(header, "TIME")
	}
	rows := [][]string{append(header, "VALUE")}
	for _, row := range answer.Data {
		var group []string
		for _, column := range columns {
			group = append(group, row.Group[column])
		}
		if !isChart {
			rows = append(rows, append(group, row.Value.String()))
		}
		for _, point := range row.Points {
			rows = append(rows, slices.Concat(group, []string{point.Time.Format(time.RFC3339), point.Value.String()}))
		}
	}
	return rows
}
