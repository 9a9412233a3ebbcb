package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const compareTag = "doctor.compare"

// cachesOff keeps a repeat from being answered by what the first run left behind.
var cachesOff = clickhouse.Settings{"use_query_cache": "0", "use_query_condition_cache": "0"}

// Verdict is how a variant's result relates to the first variant's.
type Verdict string

// The verdicts. Rows are compared as text, and their order only if both variants have an ORDER BY.
const (
	Equal Verdict = "equal"
	// Reordered means the same rows in another order.
	Reordered Verdict = "reordered"
	Different Verdict = "different"
	// Unstable means that one variant's result changed between two of its own runs.
	Unstable Verdict = "unstable"
)

// Comparison is variants of a query, measured side by side.
type Comparison struct {
	Version  string    `json:"clickhouse_version"`
	Runs     int       `json:"runs"`
	Variants []Variant `json:"variants"`
	// Equal means that every verdict is.
	Equal bool     `json:"equal"`
	Notes []string `json:"notes,omitempty"`
}

// Variant has the medians of a file's runs. A run is all the file's statements.
type Variant struct {
	Name      string  `json:"name"`
	Query     string  `json:"query"`
	ElapsedMS float64 `json:"elapsed_ms"`
	RowsRead  uint64  `json:"rows_read"`
	BytesRead uint64  `json:"bytes_read"`
	// PeakMemory is nil on a server without EXPLAIN ANALYZE.
	PeakMemory *uint64 `json:"peak_memory_bytes"`
	ResultRows uint64  `json:"result_rows"`
	Result     Verdict `json:"result"`
}

// candidate is a variant being measured.
type candidate struct {
	Variant
	statements []clickhouse.Statement
	sorted     bool
	result     digest

	elapsed, rows, bytes, memory []uint64
}

// Compare runs the files' SELECTs on db that many times each. They take turns, so
// that a change in the server's load falls on all alike. The engine parses them.
func Compare(ctx context.Context, engine, db clickhouse.DB, files []File, runs int, options Options) (Comparison, error) {
	e, err := newExam(ctx, engine, options)
	if err != nil {
		return Comparison{}, err
	}
	candidates := make([]*candidate, len(files))
	masks := sqlparse.Masks{}
	for i, file := range files {
		if candidates[i], err = e.readVariant(file, masks); err != nil {
			return Comparison{}, err
		}
	}
	comparison, err := describeServer(ctx, db)
	if err != nil {
		return Comparison{}, err
	}
	// Reading the results also warms the disk cache for the timed runs.
	if err := compareResults(ctx, db, candidates); err != nil {
		return Comparison{}, err
	}
	for range runs {
		for _, c := range candidates {
			if err := c.time(ctx, db); err != nil {
				return Comparison{}, fmt.Errorf("%s: %w", c.Name, err)
			}
			c.measureMemory(ctx, db)
		}
	}
	comparison.Runs, comparison.Equal = runs, true
	for _, c := range candidates {
		c.ElapsedMS, c.RowsRead, c.BytesRead = float64(median(c.elapsed))/float64(time.Millisecond), median(c.rows), median(c.bytes)
		if len(c.memory) > 0 {
			c.PeakMemory = new(median(c.memory))
		}
		comparison.Variants, comparison.Equal = append(comparison.Variants, c.Variant), comparison.Equal && c.Result == Equal
	}
	return comparison, ctx.Err()
}

func (e *exam) readVariant(file File, masks sqlparse.Masks) (*candidate, error) {
	c := &candidate{Variant: Variant{Name: file.Name}, sorted: true}
	var shown []*node
	err := e.eachStatement(file, "", func(statement fileStatement) error {
		root := statement.Root
		switch {
		case root.Arg(0).IsWord("SET"):
			shown = append(shown, root)
			return nil
		case !root.IsQuery():
			return errors.New("only SELECT and SET can be compared")
		case statement.Output.Clause("INTO OUTFILE") != nil || slices.ContainsFunc(slices.Collect(root.All()), func(n *node) bool { return n.Is("file") }):
			return errors.New("a statement that is compared may not read or write files")
		case root.Clause("WITH TOTALS") != nil:
			return errors.New("the row of WITH TOTALS cannot be compared: leave it out, or write WITH ROLLUP")
		}
		root = root.Replace(func(n *node) *node {
			if n.Is("equals") && n.Arg(0).Of(sqlparse.Name) && cachesOff[n.Arg(0).Name] != "" {
				return sqlparse.Infix(n.Arg(0), "=", sqlparse.Number(0))
			}
			return nil
		})
		settings := statement.settings.With(statement.Output.Assignments()).With(cachesOff)
		c.statements = append(c.statements, clickhouse.Statement{SQL: root.SQL(), Params: statement.params, Settings: settings, Tag: compareTag})
		c.sorted = c.sorted && root.Clause("ORDER BY") != nil
		shown = append(shown, root)
		return nil
	})
	if err == nil && len(c.statements) == 0 {
		err = &InputError{File: file.Name, Message: "there is no SELECT in it"}
	}
	e.mask(masks, shown...)
	c.Query = strings.Join(mapped(shown, func(root *node) string { return e.parser.Display(e.ctx, root) }), ";\n")
	return c, err
}

func describeServer(ctx context.Context, db clickhouse.DB) (comparison Comparison, err error) {
	var stillOn []string
	err = clickhouse.Scan(ctx, db, clickhouse.Statement{
		SQL:    "SELECT version(), groupArray(name) FROM system.settings WHERE name IN {names:Array(String)} AND value != '0'",
		Params: clickhouse.Params{"names": clickhouse.Strings(slices.Collect(maps.Keys(cachesOff)))}, Settings: cachesOff, Tag: compareTag,
	}, &comparison.Version, &stillOn)
	if len(stillOn) > 0 {
		comparison.Notes = []string{"This user may not turn off " + strings.Join(stillOn, " or ") + ", so the figures may be too good. Use one with readonly = 2."}
	}
	return comparison, err
}

func (c *candidate) time(ctx context.Context, db clickhouse.DB) error {
	var read clickhouse.Stats
	start := time.Now()
	for _, statement := range c.statements {
		stats, err := db.Query(ctx, statement, func(clickhouse.Row) error { return nil })
		if err != nil {
			return err
		}
		read.Add(stats)
	}
	c.elapsed, c.rows, c.bytes = append(c.elapsed, uint64(time.Since(start))), append(c.rows, read.RowsRead), append(c.bytes, read.BytesRead)
	return nil
}

// measureMemory runs the statements under EXPLAIN ANALYZE for their memory, which would disturb a timing.
func (c *candidate) measureMemory(ctx context.Context, db clickhouse.DB) {
	var most uint64
	for _, statement := range c.statements {
		peak, known := peakMemory(ctx, db, statement)
		if !known {
			return
		}
		most = max(most, peak)
	}
	c.memory = append(c.memory, most)
}

func peakMemory(ctx context.Context, db clickhouse.DB, statement clickhouse.Statement) (bytes uint64, known bool) {
	statement.SQL = "EXPLAIN ANALYZE " + statement.SQL
	_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
		var line, amount, unit string
		err := row.Scan(&line)
		if _, failed := fmt.Sscanf(line, " Peak memory: %s %s", &amount, &unit); failed == nil {
			bytes, failed = humanize.ParseBytes(amount + unit)
			known = failed == nil
		}
		return err
	})
	return bytes, known && err == nil
}

func median[N cmp.Ordered](values []N) N { return slices.Sorted(slices.Values(values))[len(values)/2] }
