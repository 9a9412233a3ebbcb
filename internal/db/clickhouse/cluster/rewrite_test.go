package cluster

import (
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

func TestOnlyMergeTreesAreReplicated(t *testing.T) {
	const head = "CREATE TABLE t (v UInt8) ENGINE = "
	for engine, want := range map[string]string{
		"MergeTree ORDER BY v":              "ReplicatedMergeTree('/path', 'host') ORDER BY v",
		"ReplacingMergeTree(v)\nORDER BY v": "ReplicatedReplacingMergeTree('/path', 'host', v)\nORDER BY v",
		"Null":                              "Null",
	} {
		if got := replicated(head+engine, "/path", "host"); got != head+want {
			t.Errorf("got %s, want %s", got, head+want)
		}
	}
}

func TestQueriesOfOwnStorageReadEveryShard(t *testing.T) {
	db := &DB{name: "main"}
	for sql, want := range map[string]string{
		"FROM system.parts_columns, system.mutations WHERE database = currentDatabase()": "FROM cluster({cluster_name:String}, system.parts_columns), " +
			"cluster({cluster_name:String}, system.mutations) WHERE database = {local_database:String}",
		"FROM system.projections WHERE database = currentDatabase()": "FROM system.projections WHERE database = {local_database:String}",
		"FROM system.tables WHERE database = currentDatabase()":      "FROM system.tables WHERE database = currentDatabase()",
		"FROM system.parts WHERE database = 'theirs'":                "FROM system.parts WHERE database = 'theirs'",
	} {
		if got := db.overShards(clickhouse.Statement{SQL: sql}).SQL; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
