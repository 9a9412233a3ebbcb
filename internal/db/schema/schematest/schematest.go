// Package schematest gives a test a database that has Griddle's tables.
package schematest

import (
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema"
)

var migrated = chtest.Prepared(schema.Migrate)

// New is chtest.New with every migration applied.
func New(t testing.TB) clickhouse.DB {
	t.Helper()
	return migrated(t)
}
