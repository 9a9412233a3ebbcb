package doctor

import (
	"context"
	"slices"
	"testing"

	"github.com/griddlehq/griddle/internal/clickhouse"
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

// statementsOf lists the script's statements, or those that start with one of the verbs.
func statementsOf(t *testing.T, db clickhouse.DB, script string, verbs ...string) (list []string) {
	t.Helper()
	pieces, err := newTestExam(t, db).parser.Split(t.Context(), script)
	if err != nil {
		t.Fatal(err)
	}
	for _, piece := range pieces {
		if len(verbs) == 0 || slices.Contains(verbs, piece.Verb) {
			list = append(list, piece.SQL)
		}
	}
	return list
}

func execute(t *testing.T, db clickhouse.DB, script string) {
	t.Helper()
	for _, sql := range statementsOf(t, db, script) {
		if err := db.Exec(t.Context(), clickhouse.Statement{SQL: sql}); err != nil {
			t.Fatalf("%s: %v", sql, err)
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
