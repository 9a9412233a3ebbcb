package sqlast_test

import (
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlast"
)

func TestConditions(t *testing.T) {
	a, b, c := sqlast.Name("a"), sqlast.Name("b"), sqlast.Name("c")
	f := func(expression sqlast.Expr, want string) {
		t.Helper()
		if got := sqlast.Identity(expression); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	f(sqlast.And(a, nil, sqlast.Bool(true), sqlast.And(b, c)), "a AND b AND c")
	f(sqlast.And(a, sqlast.Or(b, c)), "a AND (b OR c)")
	f(sqlast.And(a, sqlast.Or()), "false")
	f(sqlast.Or(a, sqlast.Not(sqlast.Bool(false))), "true")
	f(sqlast.Op(a, sqlast.Minus, sqlast.Op(b, sqlast.Minus, c)), "a - (b - c)")
	f(sqlast.Op(a, sqlast.Minus, sqlast.Int(-1)), "a - -1")
	f(sqlast.Fold("sum", a).Where(b).Where(c), "sumIf(a, b AND c)")
	f(sqlast.Fold("count").Where(sqlast.Bool(true)), "count()")
}

func TestAnyTextStaysANameOrAValue(t *testing.T) {
	db := chtest.New(t)
	for _, text := range []string{"plain", "null", "inf", "from", "9lives", "a`b", `a\`, "a'b", "{p1:String}", "a\nb", "-- x", "価格", "x FROM system.one; SELECT 1"} {
		inner := sqlast.Select{Columns: []sqlast.Expr{sqlast.As(sqlast.Bind(clickhouse.String(text)), sqlast.Name(text))}}
		var got string
		_, err := db.Query(t.Context(), sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Name(text)}, From: inner}),
			func(row clickhouse.Row) error { return row.Scan(&got) })
		if err != nil || got != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}
