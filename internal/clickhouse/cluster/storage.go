package cluster

import (
	"maps"
	"regexp"
	"strings"

	"github.com/griddlehq/griddle/internal/clickhouse"
)

// ownStorage matches a look at how Griddle's own tables are stored, which a Distributed table does not know.
var ownStorage = regexp.MustCompile(`system\.(parts|parts_columns|projection_parts|projections|mutations)\b`)

// overShards turns such a look to the local tables of all the shards.
func (db *DB) overShards(s clickhouse.Statement) clickhouse.Statement {
	const own = "currentDatabase()"
	if !strings.Contains(s.SQL, own) || !ownStorage.MatchString(s.SQL) {
		return s
	}
	s.SQL = ownStorage.ReplaceAllStringFunc(s.SQL, func(table string) string {
		if table == "system.projections" {
			return table // Every shard defines the same.
		}
		return "cluster({cluster_name:String}, " + table + ")"
	})
	s.SQL = strings.ReplaceAll(s.SQL, own, "{local_database:String}")
	params := clickhouse.Params{"cluster_name": clickhouse.String(db.name), "local_database": clickhouse.String(db.localName())}
	maps.Copy(params, s.Params)
	s.Params = params
	return s
}
