package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// storageTables say how tables are stored, which a Distributed table does not know.
var storageTables = []string{"system.parts", "system.parts_columns", "system.projection_parts", "system.projections", "system.mutations"}

// overShards makes a query of those, about Griddle's own database, read the local tables of all the shards.
func (db *DB) overShards(s clickhouse.Statement) clickhouse.Statement {
	const own = "currentDatabase()"
	if !strings.Contains(s.SQL, own) {
		return s
	}
	found := false
	for _, token := range slices.Backward(slices.Collect(sqlparse.Tokens(s.SQL))) {
		table, rest := sqlparse.CutKeywords(s.SQL[token.Start:], storageTables...)
		// Every shard defines the same projections.
		if found = found || table != ""; table != "" && table != "system.projections" {
			s.SQL = s.SQL[:token.Start] + "cluster({cluster_name:String}, " + table + ")" + rest
		}
	}
	if !found {
		return s
	}
	s.SQL = strings.ReplaceAll(s.SQL, own, "{local_database:String}")
	params := clickhouse.Params{"cluster_name": clickhouse.String(db.name), "local_database": clickhouse.String(db.localName())}
	maps.Copy(params, s.Params)
	s.Params = params
	return s
}
