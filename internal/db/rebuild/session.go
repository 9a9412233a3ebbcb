package rebuild

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// exactSettings keep a user's profile from changing what is read or written.
var exactSettings = clickhouse.Settings{
	// A key on a DateTime without a zone must mean what it means to the server.
	"session_timezone":                  "",
	"final":                             "0",
	"apply_deleted_mask":                "1",
	"max_execution_time":                "0",
	"optimize_use_projections":          "0",
	"use_query_condition_cache":         "0",
	"flatten_nested":                    "0",
	"data_type_default_nullable":        "0",
	"insert_allow_materialized_columns": "1",
	"optimize_on_insert":                "0",
	"max_partitions_per_insert_block":   "0",
	// The staging table has one replica.
	"insert_quorum": "0",
}

// session runs a rebuild's statements.
type session struct{ db clickhouse.DB }

func statement(step, sql string, params clickhouse.Params) clickhouse.Statement {
	return clickhouse.Statement{SQL: sql, Params: params, Tag: "rebuild/" + step, Settings: exactSettings}
}

func ofTable(name string) clickhouse.Params {
	return clickhouse.Params{"table": clickhouse.String(name)}
}

func (s session) exec(ctx context.Context, step, sql string) error {
	if err := s.db.Exec(ctx, statement(step, sql, nil)); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return nil
}

// scan reads a result of at most one row.
func (s session) scan(ctx context.Context, query clickhouse.Statement, destinations ...any) error {
	return clickhouse.Scan(ctx, s.db, query, destinations...)
}

// collect reads each row into a T, whose fields gives the places of the columns.
func collect[T any](ctx context.Context, s session, query clickhouse.Statement, fields func(*T) []any) (all []T, err error) {
	_, err = s.db.Query(ctx, query, func(row clickhouse.Row) error {
		all = append(all, *new(T))
		return row.Scan(fields(&all[len(all)-1])...)
	})
	return all, err
}

func (s session) texts(ctx context.Context, query clickhouse.Statement) ([]string, error) {
	return clickhouse.Values[string](ctx, s.db, query)
}

func (s session) drop(ctx context.Context, table string) error {
	return s.exec(ctx, "drop", "DROP TABLE IF EXISTS "+sqlparse.QuoteName(table)+" SYNC SETTINGS max_table_size_to_drop = 0")
}

func (s session) rename(ctx context.Context, step, from, to string) error {
	return s.exec(ctx, step, "RENAME TABLE "+sqlparse.QuoteName(from)+" TO "+sqlparse.QuoteName(to))
}

const pollInterval = 50 * time.Millisecond

// awaitNone repeats a query until it finds nothing.
func (s session) awaitNone(ctx context.Context, query clickhouse.Statement) error {
	return poll(ctx, func() (bool, error) {
		found, err := s.texts(ctx, query)
		return len(found) == 0, err
	})
}

// poll asks less and less often, down to once a second.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := pollInterval; ; pause = min(pause+pause/2, time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
