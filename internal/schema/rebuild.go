package schema

import (
	"context"
	"regexp"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/rebuild"
)

var rebuildStatement = regexp.MustCompile(`(?s)^REBUILD TABLE (\w+)(?:\s+ENGINE = (.+?))?(?:\s+PARTITION BY (.+?))?(?:\s+ORDER BY (.+))?$`)

// run runs one of a migration's statements.
func run(ctx context.Context, db clickhouse.DB, sql string) error {
	match := rebuildStatement.FindStringSubmatch(sql)
	if match == nil {
		return db.Exec(ctx, clickhouse.Statement{SQL: sql, Tag: tag})
	}
	return rebuild.Rebuilder{DB: db}.Migrate(ctx, rebuild.Request{
		Table: match[1], Engine: match[2], PartitionBy: match[3], OrderBy: match[4],
		// Whoever writes a migration means its engine and its keys. This process writes nothing until it has run.
		AllowRegroup: true, WritersStopped: db.Exclusive(),
	})
}
