// Package tune holds Griddle's tables against its request log. It reports what
// wastes time, and on request gives hot fields a column or a rollup.
//
// Its rules:
//
//  1. No change bears on an answer. Packages materialized and rollup see to that.
//  2. It alters only the tables that Tuner.tables lists. An attached one gets advice.
//  3. It removes only what it added, and adds no rollup that a person dropped.
//  4. A column is dropped dropDelay after reads stopped naming it.
package tune

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/materialized"
	"github.com/griddlehq/griddle/internal/engine/requestlog"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/store/attach"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/project"
	"github.com/griddlehq/griddle/internal/store/usage"
	"github.com/griddlehq/griddle/internal/store/visit"
)

const (
	// A field is hot once minReads reads name it, and those that scanned read minRows together.
	minReads = 3
	minRows  = 10_000
	// maxSampled bounds the work of one look at the log.
	maxSampled = 20
	// maxColumns bounds what a table's hot columns add to each insert, and maxRollups what its rollups do.
	maxColumns = 32
	maxRollups = 16

	// idleSpan is how long something must have been there, and unread, to count as unused.
	idleSpan = requestlog.Kept
	// minWatched is how far back the log must reach for that. A server that was off has seen nothing.
	minWatched = 5 * 24 * time.Hour
	// dropDelay is far longer than a server takes to see a column retired, and a statement to start.
	dropDelay = 10 * time.Minute
)

// Config is what a Tuner depends on.
type Config struct {
	DB       clickhouse.DB
	Projects *project.Store
	Requests *requestlog.Log
	Rollups  *rollup.Manager
	Columns  *materialized.Manager
	Indexes  *read.Reader
	Attached *attach.Store
	Now      func() time.Time
	// Rebuilding reports whether a table is being copied, which any change to it would start over.
	Rebuilding func(ctx context.Context, table string) bool
	// Budget, unless nil, replaces the default for a run that names none.
	Budget *uint64
}

// Tuner is safe for concurrent use.
type Tuner struct {
	Config
	history history
	// altering is held by whatever changes tables.
	altering sync.Mutex
	// estimates are cached, so that reloading the page does not sample the tables again.
	estimates memo.Cache[estimateKey, estimate]
}

// New makes a Tuner on a migrated database.
func New(config Config) *Tuner {
	return &Tuner{Config: config, history: history{config.DB, config.Now}, estimates: otter.Must(&otter.Options[estimateKey, estimate]{
		MaximumSize: 1000, ExpiryCalculator: otter.ExpiryWriting[estimateKey, estimate](5 * time.Minute),
	})}
}

// Kind is a way to speed up a field.
type Kind string

// The kinds.
const (
	Column Kind = "column"
	Rollup Kind = "rollup"
)

// table is one of Griddle's own. It may lack columns or rollups.
type table struct {
	name sqlast.Name
	// source is what a request calls it.
	source string
	// owner is zero for a table that all projects share.
	owner   project.Project
	columns *materialized.Table
	rollups *rollup.Table
}

func (t *table) shared() bool { return t.owner.ID == 0 }

// tables lists the shared ones, and those of the projects.
func (t *Tuner) tables(ctx context.Context, projects []project.Project) ([]*table, error) {
	records, err := usage.FindTable(ctx, 0, usage.SourceName)
	if err != nil {
		return nil, err
	}
	tables := []*table{
		{name: visit.Properties.Name, source: "events", columns: visit.Properties},
		{name: records.Name, source: usage.SourceName, columns: usage.Dimensions, rollups: records},
	}
	for _, owner := range projects {
		families, err := t.Indexes.Families(ctx, owner.ID)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(families)) {
			tables = append(tables, &table{name: families[name].Name, source: name, owner: owner, rollups: families[name]})
		}
	}
	return tables, nil
}

func (t *Tuner) query(ctx context.Context, statement clickhouse.Statement, step string, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	statement.Tag = "tune/" + step
	// To get one key as a subcolumn the engine decodes the whole map, but counts only that key's bytes as read.
	statement.Settings = clickhouse.Settings{"max_execution_time": "60", "optimize_functions_to_subcolumns": "0"}
	return t.DB.Query(ctx, statement, each)
}

// scan reads the one row that a statement gives.
func (t *Tuner) scan(ctx context.Context, statement clickhouse.Statement, step string, into ...any) (clickhouse.Stats, error) {
	return t.query(ctx, statement, step, func(row clickhouse.Row) error { return row.Scan(into...) })
}
