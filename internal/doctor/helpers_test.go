package doctor

import (
	"context"
	"reflect"
	"testing"

	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/doctor/syntax"
)

func newTestExam(t *testing.T, db clickhouse.DB) *exam {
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

func statementsOf(t *testing.T, db clickhouse.DB, script string) []syntax.Piece {
	t.Helper()
	pieces, err := newTestExam(t, db).parser.Split(t.Context(), script)
	if err != nil {
		t.Fatal(err)
	}
	return pieces
}

func execute(t *testing.T, db clickhouse.DB, script string) {
	t.Helper()
	for _, piece := range statementsOf(t, db, script) {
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

// parsesOnce remembers what the engine made of a text. The cases of a rule parse
// the same tables and statements many times, which was most of the tests' time.
type parsesOnce struct {
	clickhouse.DB
	answers map[string][]any
}

func (db *parsesOnce) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	if statement.Tag != "doctor.parse" || statement.Params["sql"].Type == "" {
		return db.DB.Query(ctx, statement, each)
	}
	key := statement.SQL + statement.Params["sql"].Text
	if answer, ok := db.answers[key]; ok {
		return clickhouse.Stats{}, each(scanFunc(func(destinations ...any) error {
			for i, destination := range destinations {
				reflect.ValueOf(destination).Elem().Set(reflect.ValueOf(answer[i]))
			}
			return nil
		}))
	}
	return db.DB.Query(ctx, statement, func(row clickhouse.Row) error {
		return each(scanFunc(func(destinations ...any) error {
			err := row.Scan(destinations...)
			db.answers[key] = mapped(destinations, func(destination any) any { return reflect.ValueOf(destination).Elem().Interface() })
			return err
		}))
	})
}

type scanFunc func(destinations ...any) error

func (f scanFunc) Scan(destinations ...any) error { return f(destinations...) }
