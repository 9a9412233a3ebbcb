package chtest

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Prepared makes a function like New, whose databases start as prepare leaves an empty one.
// On the embedded engine prepare runs once, and each test gets a copy of its tables.
func Prepared(prepare func(context.Context, clickhouse.DB) error) func(testing.TB) clickhouse.DB {
	copying := sync.OnceValues(func() (string, error) { return makeOriginal(context.Background(), prepare) })
	return func(t testing.TB) clickhouse.DB {
		t.Helper()
		db := New(t)
		var err error
		if os.Getenv(serverVariable) != "" {
			err = prepare(t.Context(), db)
		} else if sql, failure := copying(); failure != nil {
			err = failure
		} else {
			err = db.Exec(t.Context(), clickhouse.Statement{SQL: sql})
		}
		if err != nil {
			t.Fatalf("prepare a database: %v", err)
		}
		return db
	}
}

const copyingSQL = `
SELECT concat('CREATE TABLE ', name, ' AS ', database, '.', name, ';',
    if(total_rows > 0, concat('INSERT INTO ', name, ' SELECT * FROM ', database, '.', name, ';'), ''))
FROM system.tables
WHERE database = currentDatabase()`

// makeOriginal prepares a database that stays until the process ends, and gives the SQL that copies it.
func makeOriginal(ctx context.Context, prepare func(context.Context, clickhouse.DB) error) (sql string, err error) {
	db, _, err := openEmbedded()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := prepare(ctx, db); err != nil {
		return "", err
	}
	statements, err := clickhouse.Values[string](ctx, db, clickhouse.Statement{SQL: copyingSQL})
	return strings.Join(statements, "\n"), err
}
