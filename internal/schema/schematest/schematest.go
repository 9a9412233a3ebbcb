// Package schematest gives a test a database that has Griddle's tables.
package schematest

import (
	"testing"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/schema"
)

// New is chtest.New with every migration applied.
func New(t testing.TB) clickhouse.DB {
	t.Helper()
	db := chtest.New(t)
	if err := schema.Migrate(t.Context(), db); err != nil {
		t.Fatalf("migrate: %v", err)
	}
	return db
}
