package source

import (
	"context"
	"errors"
	"sync"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

// Trace runs the statements of one answer, and keeps what they were and what they read.
type Trace struct {
	DB clickhouse.DB
	// Tag names the question, as "web.overview".
	Tag      string
	Settings clickhouse.Settings

	mutex      sync.Mutex
	stats      clickhouse.Stats
	statements []clickhouse.Statement
}

// maxStatementBytes is ClickHouse's max_query_size, past which it reports a syntax error.
const maxStatementBytes = 256 << 10

// ErrStatementTooLong is a question whose SQL the engine would not read.
var ErrStatementTooLong = errors.New("the question is too large for one statement")

// Query runs a statement, tagged with the step that it is for.
func (t *Trace) Query(ctx context.Context, step string, query sqlast.Query, each func(clickhouse.Row) error) error {
	statement := sqlast.Render(query)
	if len(statement.SQL) > maxStatementBytes {
		return ErrStatementTooLong
	}
	statement.Tag, statement.Settings = t.Tag+"/"+step, t.Settings
	stats, err := t.DB.Query(ctx, statement, each)

	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stats.Add(stats)
	t.statements = append(t.statements, statement)
	return err
}

// Ran gives the statements so far, and what they read together.
func (t *Trace) Ran() ([]clickhouse.Statement, clickhouse.Stats) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.statements, t.stats
}
