package schematest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/schema"
)

func TestACopyIsWhatTheMigrationsMake(t *testing.T) {
	describe := func(db clickhouse.DB) []string {
		tables, err := clickhouse.Values[string](t.Context(), db, clickhouse.Statement{SQL: `
			SELECT concat(replaceAll(create_table_query, database, ''), ' has ', toString(ifNull(total_rows, 0)))
			FROM system.tables WHERE database = currentDatabase() ORDER BY name`})
		if err != nil || len(tables) == 0 {
			t.Fatalf("got %v, %v", tables, err)
		}
		return tables
	}
	migrated := chtest.New(t)
	if err := schema.Migrate(t.Context(), migrated); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(describe(migrated), describe(New(t))); diff != "" {
		t.Errorf("(-migrated +copied):\n%s", diff)
	}
}
