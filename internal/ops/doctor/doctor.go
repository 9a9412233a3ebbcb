// Package doctor finds what makes a ClickHouse workload slow or wrong, and
// says what mends it. It only reads.
//
// Every way in comes to the same thing: a schema, built from CREATE statements;
// a workload of queries, each cut into scopes, one for each SELECT; and, where
// there is data, a prober that measures it. The rules, one to a file, see only those.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Statement is one statement of a workload.
type Statement struct {
	SQL string
	// Params are values for its {name:Type}. It is analysed without them too.
	Params clickhouse.Params
	// Final means that it runs with the setting final.
	Final bool
	Cost  Cost
}

// Cost is what all the runs of a statement took together. Zero is unknown.
type Cost struct {
	Runs      uint64
	Elapsed   time.Duration
	RowsRead  uint64
	BytesRead uint64
}

func (c *Cost) add(other Cost) {
	c.Runs += other.Runs
	c.Elapsed += other.Elapsed
	c.RowsRead += other.RowsRead
	c.BytesRead += other.BytesRead
}

// Options change what a report shows.
type Options struct {
	// ShowLiterals keeps the statements' values in the report, other than passwords and keys.
	ShowLiterals bool
}

// exam is one run of the doctor.
type exam struct {
	ctx     context.Context
	options Options
	parser  *sqlparse.Parser
	schema  tableSet
	queries []*query
	// data is nil when there are only files.
	data *prober
	// dsn goes in the commands that fixes give. It has no password.
	dsn   string
	notes []string
	// proxy is nil unless a query log was read.
	proxy *ProxyShare
}

func newExam(ctx context.Context, engine clickhouse.DB, options Options) (*exam, error) {
	parser, err := sqlparse.NewParser(ctx, engine)
	return &exam{ctx: ctx, options: options, parser: parser}, err
}

// mask comes before anything is shown of the statements.
func (e *exam) mask(masks sqlparse.Masks, statements ...*node) {
	if !e.options.ShowLiterals {
		for _, statement := range statements {
			masks.Hide(statement)
		}
	}
	masks.HideSecrets(statements...)
}

func (e *exam) note(format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); !slices.Contains(e.notes, text) {
		e.notes = append(e.notes, text)
	}
}

// Examine diagnoses the tables of db's own database, and the workload that runs on them.
func Examine(ctx context.Context, db clickhouse.DB, workload []Statement, options Options) (Report, error) {
	e, err := newExam(ctx, db, options)
	if err != nil {
		return Report{}, err
	}
	e.data = newProber(db)
	if err := clickhouse.Scan(ctx, db, clickhouse.Statement{SQL: "SELECT currentDatabase()", Tag: probeTag}, &e.schema.home); err != nil {
		return Report{}, err
	}
	if err := e.readTables(e.schema.home); err != nil {
		return Report{}, err
	}
	for _, statement := range workload {
		if err := e.addRun(statement, e.schema.home); err != nil {
			return Report{}, err
		}
	}
	return e.report()
}

// addRun adds a statement that a server has run. One that does not parse is only noted.
func (e *exam) addRun(statement Statement, database string) error {
	parsed, err := e.parser.Parse(e.ctx, statement.SQL)
	if _, ok := errors.AsType[*sqlparse.Error](err); ok {
		e.note("Statements that do not parse were left out. A log cuts long ones short.")
		return nil
	}
	if err == nil && parsed.Root.IsQuery() {
		final := statement.Final || setsFinal(parsed.Output.Assignments())
		e.addQuery(&query{written: parsed.Root, database: database, params: statement.Params, final: final, cost: statement.Cost})
	}
	return err
}
