package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/griddlehq/griddle/internal/ladder"
)

const defaultPercentile = 75

// tileReply is what the replies of all tiles have in common. Tables are laid
// out from the JSON, so a metric that a tile gains needs no code here.
type tileReply struct {
	Data, Previous, Others, Total, Overall jsonValue
	Meta                                   ladder.Meta
}

func printReply(cmd *cobra.Command, request queryRequest, raw json.RawMessage) error {
	var reply tileReply
	if err := json.Unmarshal(raw, &reply); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	var tables [][][]string
	if request["source"] == nil {
		tables = reply.tables(fmt.Sprintf("p%v", cmp.Or[any](request["percentile"], defaultPercentile)))
	} else {
		tree, err := treeTable(raw)
		if err != nil {
			return fmt.Errorf("read the reply: %w", err)
		}
		tables = append(tables, tree)
	}
	for i, table := range tables {
		if i > 0 {
			_, _ = fmt.Fprintln(cmd.OutOrStdout())
		}
		if err := printTable(cmd.OutOrStdout(), table); err != nil {
			return err
		}
	}
	return printMeta(cmd, request, reply.Meta)
}

// tables lays out a list of rows, or else single numbers followed by the lists among them.
func (r tileReply) tables(percentile string) [][][]string {
	if r.Data.isList() {
		return [][][]string{r.list(percentile)}
	}
	tables, previous := [][][]string{nil}, flatten("", r.Previous)
	for _, metric := range flatten("", r.Data) {
		if metric.json.isList() {
			tables = append(tables, tileReply{Data: metric.json, Previous: previous.find(metric.name).json}.list(percentile))
		} else {
			tables[0] = append(tables[0], []string{metric.name, metric.beside(previous)})
		}
	}
	return tables
}

// vitalDetail matches the columns that would make the table of vitals too wide to read.
var vitalDetail = regexp.MustCompile(`\.(samples|good|needs_improvement|poor|p\d+)$`)

func (r tileReply) list(percentile string) [][]string {
	rows, previous := r.Data.rows(), r.Previous.rows()
	if len(rows) == 0 {
		return [][]string{{"No rows."}}
	}
	columns := slices.DeleteFunc(slices.Clone(rows[0]), func(column cell) bool {
		return column.json.isList() || vitalDetail.MatchString(column.name) && !strings.HasSuffix(column.name, "."+percentile)
	})
	line := func(text func(column string) string) (cells []string) {
		for _, column := range columns {
			cells = append(cells, text(column.name))
		}
		return cells
	}

	table := [][]string{line(strings.ToUpper)}
	for i, row := range rows {
		var before record
		if i < len(previous) {
			before = previous[i]
		}
		table = append(table, line(func(column string) string { return row.find(column).beside(before) }))
	}
	for _, sum := range []cell{{"(others)", r.Others}, {"(total)", r.Total}, {"(all)", r.Overall}} {
		if sums := flatten("", sum.json); len(sums) > 0 {
			cells := line(func(column string) string { return sums.find(column).text() })
			cells[0] = sum.name
			for cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			table = append(table, cells)
		}
	}
	return table
}

// jsonValue is JSON that a decoder has found valid, or nothing.
type jsonValue []byte

func (v *jsonValue) UnmarshalJSON(data []byte) error {
	*v = bytes.Clone(data)
	return nil
}

func (v jsonValue) isList() bool { return bytes.HasPrefix(v, []byte("[")) }

func (v jsonValue) rows() (rows []record) {
	var items []jsonValue
	_ = json.Unmarshal(v, &items) // What is no list has no rows.
	for _, item := range items {
		rows = append(rows, flatten("", item))
	}
	return rows
}

type cell struct {
	name string
	json jsonValue
}

type record []cell

// flatten lists an object's members in order, those of inner objects as "outer.inner".
func flatten(prefix string, object jsonValue) (cells record) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		name, _ := decoder.Token()
		member := cell{name: fmt.Sprint(prefix, name)}
		_ = decoder.Decode(&member.json) // The whole is valid.
		if member.json[0] == '{' {
			cells = append(cells, flatten(member.name+".", member.json)...)
		} else {
			cells = append(cells, member)
		}
	}
	return cells
}

func (r record) find(name string) cell {
	if at := slices.IndexFunc(r, func(c cell) bool { return c.name == name }); at >= 0 {
		return r[at]
	}
	return cell{}
}

// beside gives the cell and, for a number, what it was in the period compared with.
func (c cell) beside(previous record) string {
	if before := previous.find(c.name); before.json != nil && before.json[0] != '"' {
		return c.text() + " (was " + before.text() + ")"
	}
	return c.text()
}

func (c cell) text() string {
	var value any
	_ = json.Unmarshal(c.json, &value) // A cell that is absent prints as nothing.
	switch value := value.(type) {
	case string:
		if c.name == "value" {
			return cmp.Or(value, "(not set)")
		}
		return cmp.Or(value, "-")
	case float64:
		if strings.HasSuffix(c.name, "_rate") || c.name == "scroll_depth" {
			return fmt.Sprintf("%.1f%%", 100*value)
		}
		// An integer is printed as it came, as a float would not hold a large one.
		if value != math.Trunc(value) {
			return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
		}
	}
	return strings.Replace(string(c.json), "null", "-", 1)
}
