package schema

import (
	"context"
	"errors"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/rebuild"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// run runs one of a migration's statements.
func run(ctx context.Context, db clickhouse.DB, sql string) error {
	statement := clickhouse.Statement{SQL: sql, Tag: tag}
	target := sqlparse.TargetOf(statement, "REBUILD TABLE")
	if target.Table == "" {
		return db.Exec(ctx, statement)
	}
	// Whoever writes a migration means its engine and its keys. This process writes
	// nothing until it has run, and the rebuild fails if it sees that another does.
	request, rest := rebuild.Request{Table: target.Table, AllowRegroup: true, WritersStopped: true}, target.Rest
	rest, request.OrderBy, _ = sqlparse.FindKeywords(rest, "ORDER BY")
	rest, request.PartitionBy, _ = sqlparse.FindKeywords(rest, "PARTITION BY")
	rest, request.Engine, _ = sqlparse.FindKeywords(rest, "ENGINE =")
	if rest != "" || target.Database != "" {
		return errors.New("REBUILD TABLE takes a name, then ENGINE, PARTITION BY and ORDER BY in that order")
	}
	return rebuild.Rebuilder{DB: db}.Migrate(ctx, request)
}
