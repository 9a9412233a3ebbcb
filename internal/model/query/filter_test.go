package query_test

import (
	"regexp"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

func TestMatchesIsRE2(t *testing.T) {
	db := chtest.New(t)
	const text = sqlast.Name("text")
	texts := clickhouse.Strings([]string{"/Abc", "/]bc", "/[id]/edit", "/[id]/edit\n", "/x\nbc", ""})
	rows := sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Call("arrayJoin", sqlast.Bind(texts)), text)}}
	for _, pattern := range []string{`/[]A]bc`, `(?i)/[]a]BC`, `^/\[[^]]+]/edit$`, `/[^]].bc`, `/x.bc`, `/\x41bc`} {
		matches := query.Matches{Pattern: pattern}.Condition(func(query.Field) sqlast.Expr { return text })
		statement := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{text, sqlast.Cast(matches, "Bool")}, From: rows})
		_, err := db.Query(t.Context(), statement, func(row clickhouse.Row) error {
			var value string
			var got bool
			err := row.Scan(&value, &got)
			if got != regexp.MustCompile(pattern).MatchString(value) {
				t.Errorf("%s on %q is %t", pattern, value, got)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
