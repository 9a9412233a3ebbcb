package doctor

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

func newTestExam(t testing.TB, db clickhouse.DB) *exam {
	t.Helper()
	e, err := newExam(t.Context(), db, Options{ShowLiterals: true})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func scripts(text string) []File {
	if text == "" {
		return nil
	}
	return []File{{"test.sql", []byte(text)}}
}

func statementsOf(t *testing.T, script string) []sqlparse.Piece {
	t.Helper()
	pieces, err := sqlparse.SplitScript(script)
	if err != nil {
		t.Fatal(err)
	}
	return pieces
}

func execute(t *testing.T, db clickhouse.DB, script string) {
	t.Helper()
	for _, piece := range statementsOf(t, script) {
		if err := db.Exec(t.Context(), clickhouse.Statement{SQL: piece.SQL}); err != nil {
			t.Fatalf("%s: %v", piece.SQL, err)
		}
	}
}

// rowsOf returns each row as a line of TSV.
func rowsOf(t *testing.T, db clickhouse.DB, query string) []string {
	t.Helper()
	return linesOf(t, db, "SELECT formatRow('TSV', *) FROM ("+query+")")
}

func linesOf(t *testing.T, db clickhouse.DB, sql string) (lines []string) {
	t.Helper()
	_, err := db.Query(t.Context(), clickhouse.Statement{SQL: sql}, func(row clickhouse.Row) error {
		lines = append(lines, "")
		return row.Scan(&lines[len(lines)-1])
	})
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return lines
}

// recordingDB keeps the SQL of the queries that it runs, and can do nothing else.
type recordingDB struct {
	clickhouse.DB
	statements []string
	read       clickhouse.Stats
}

func (db *recordingDB) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	db.statements = append(db.statements, statement.SQL)
	stats, err := db.DB.Query(ctx, statement, each)
	db.read.Add(stats)
	return stats, err
}

func (*recordingDB) Exec(context.Context, clickhouse.Statement) error { panic("the doctor only reads") }

// asksOnce remembers the engine's answers to the parser and the prober, until a statement changes
// a table. The cases of a rule ask the same many times, which would be most of the tests' time.
type asksOnce struct {
	clickhouse.DB
	answers map[string][][]any
}

func (db *asksOnce) Exec(ctx context.Context, statement clickhouse.Statement) error {
	maps.DeleteFunc(db.answers, func(key string, _ [][]any) bool { return strings.HasPrefix(key, probeTag) })
	return db.DB.Exec(ctx, statement)
}

func (db *asksOnce) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if statement.Tag != "sql.parse" && statement.Tag != probeTag {
		return db.DB.Query(ctx, statement, each)
	}
	key := fmt.Sprint(statement.Tag, statement.SQL, statement.Params)
	rows, known := db.answers[key]
	if !known {
		stats, err := db.DB.Query(ctx, statement, func(row clickhouse.Row) error {
			return each(scanFunc(func(destinations ...any) error {
				err := row.Scan(destinations...)
				rows = append(rows, mapped(destinations, func(destination any) any { return reflect.ValueOf(destination).Elem().Interface() }))
				return err
			}))
		})
		if err == nil {
			db.answers[key] = rows
		}
		return stats, err
	}
	for _, row := range rows {
		err := each(scanFunc(func(destinations ...any) error {
			for i, destination := range destinations {
				reflect.ValueOf(destination).Elem().Set(reflect.ValueOf(row[i]))
			}
			return nil
		}))
		if err != nil {
			return clickhouse.Stats{}, err
		}
	}
	return clickhouse.Stats{}, nil
}

type scanFunc func(destinations ...any) error

func (f scanFunc) Scan(destinations ...any) error { return f(destinations...) }
