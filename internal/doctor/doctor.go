// Package doctor finds what makes a ClickHouse workload slow or wrong, and
// says what mends it. It only reads.
package doctor

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// Statement is one statement of a workload.
type Statement struct {
	SQL string
	// Params are values for its {name:Type}. It is analysed without them too.
	Params clickhouse.Params
	Cost   Cost
}

// Cost is what all the runs of a statement took together. Zero is unknown.
type Cost struct {
	Runs      uint64
	Elapsed   time.Duration
	RowsRead  uint64
	BytesRead uint64
}

// Options change what a report shows.
type Options struct {
	// ShowLiterals keeps the statements' values in the report.
	ShowLiterals bool
}

// Examine diagnoses the tables of db's own database, and the workload that runs on them.
func Examine(_ context.Context, _ clickhouse.DB, _ []Statement, _ Options) (Report, error) {
	return NewReport(nil, "No rule has been written yet."), nil
}
