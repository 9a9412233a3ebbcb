package schema

import (
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Older servers do not say which functions are deterministic, so Griddle has a list of its own, which this one checks.
func TestNoFunctionThatVariesIsAllowed(t *testing.T) {
	db := chtest.New(t)
	const sql = `SELECT arrayStringConcat(groupArray(concat('"', name, '"(a)')), ', ') FROM system.functions
WHERE if(alias_to = '', name, alias_to) IN (SELECT name FROM system.functions WHERE deterministic = 0)`
	var calls string
	if err := clickhouse.Scan(t.Context(), db, clickhouse.Statement{SQL: sql}, &calls); err != nil {
		t.Fatal(err)
	}
	all, err := parseExpression(t.Context(), db, "array("+calls+", lower(a))")
	if err != nil || len(all.Args) < 100 {
		t.Fatalf("got %v for %s", err, calls)
	}
	for _, call := range all.Args {
		if _, err := compile(call, map[string]Column{"a": {}}); call.Of(sqlparse.Call) && (err == nil) != call.Is("lower") {
			t.Errorf("%s gives %v", call.SQL(), err)
		}
	}
}
