package index_test

import (
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/schema/schematest"
	"github.com/griddlehq/griddle/internal/engine/rollup"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/index/write"
	"github.com/griddlehq/griddle/internal/store/project"
)

var owner = project.Project{ID: 7}

// fixture is a store whose methods fail the test on any error.
type fixture struct {
	*index.Store
	writer *write.Writer
	reader *read.Reader
	db     clickhouse.DB
	t      *testing.T
}

func newFixture(t *testing.T) fixture { return restarted(t, schematest.New(t)) }

func restarted(t *testing.T, db clickhouse.DB) fixture {
	rollups := rollup.NewManager(db, time.Hour)
	writer := write.New(db, rollups)
	t.Cleanup(writer.Close)
	return fixture{writer.Indexes, writer, read.New(db, writer.Indexes, rollups), db, t}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func put(index, id, body string) write.Operation {
	return write.Operation{Action: write.Put, Index: index, ID: id, Body: []byte(body)}
}

func (f fixture) write(operations ...write.Operation) []write.Outcome {
	f.t.Helper()
	outcomes, err := f.writer.Write(f.t.Context(), owner.ID, operations)
	f.must(err)
	for _, outcome := range outcomes {
		f.must(outcome.Err)
	}
	return outcomes
}

func (f fixture) open(expression string) *read.Target {
	f.t.Helper()
	target, err := f.reader.Open(f.t.Context(), owner, expression, index.Options{})
	f.must(err)
	f.t.Cleanup(target.Close)
	return target
}

func (f fixture) list(target *read.Target, filter query.Filter) []read.Hit {
	f.t.Helper()
	hits, err := target.List(f.t.Context(), &source.Trace{DB: f.db}, read.Listing{Window: calendar.Always, Filter: filter, Size: 10_000})
	f.must(err)
	return hits
}

// sources gives every document by its id.
func (f fixture) sources(expression string) map[string]string {
	f.t.Helper()
	target := f.open(expression)
	defer target.Close()
	sources, hits := map[string]string{}, f.list(target, nil)
	for _, hit := range hits {
		sources[hit.ID] = string(hit.Source)
	}
	if counted := target.Rows(calendar.Always); len(sources) != len(hits) || counted != uint64(len(hits)) {
		f.t.Errorf("%d hits have %d ids, and the cells count %d", len(hits), len(sources), counted)
	}
	return sources
}

func ids(hits []read.Hit) (joined string) {
	for _, hit := range hits {
		joined += hit.ID
	}
	return joined
}
