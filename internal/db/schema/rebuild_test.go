package schema

import (
	"errors"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func TestMigrationThatRebuildsIsKilledAndRepeated(t *testing.T) {
	db := chtest.NewEmbedded(t)
	const create = `CREATE TABLE t ENGINE = MergeTree PARTITION BY version ORDER BY id AS SELECT number % 5 AS id, intDiv(number, 5) AS version FROM numbers(10)`
	if err := migrate(t.Context(), db, scripts("0001_t.sql", create)); err != nil {
		t.Fatal(err)
	}
	const rebuild = "REBUILD TABLE t\nENGINE = ReplacingMergeTree(version)\nPARTITION BY tuple()\nORDER BY (id);\n"
	source := scripts("0001_t.sql", create, "0002_latest.sql", rebuild+rebuild+"OPTIMIZE TABLE t FINAL")
	for writes := 0; ; writes += 5 {
		if err := migrate(t.Context(), &dying{db, writes}, source); err == nil {
			break
		} else if !errors.Is(err, errKilled) {
			t.Fatalf("after %d writes: %v", writes, err)
		}
	}
	if got := definitions(t, db); len(got) != 2 || !strings.Contains(got[1], "ENGINE = ReplacingMergeTree(version) ORDER BY") {
		t.Errorf("want the log and the new table alone, got %q", got)
	}
	if err := db.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT throwIf((count(), sum(id), min(version)) != (5, 10, 1)) FROM t"}); err != nil {
		t.Errorf("want the latest version of each of five ids: %v", err)
	}
}
