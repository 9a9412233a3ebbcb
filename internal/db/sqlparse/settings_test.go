package sqlparse_test

import (
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

func TestWithoutSettings(t *testing.T) {
	isNew := func(name string) bool { return strings.HasPrefix(name, "new") }
	for sql, want := range map[string]string{
		"SELECT 1 SETTINGS new = 1": "SELECT 1 ",
		"SELECT 1 SETTINGS a = -1, new = 'x, b = 2', b = 0.5, `new2` = true": "SELECT 1 SETTINGS a = -1, b = 0.5",
		"SELECT (SELECT 1\nSETTINGS new = 1, a = 1), b = 2 SETTINGS new = 0": "SELECT (SELECT 1\nSETTINGS a = 1), b = 2 ",
		"INSERT INTO t SELECT 1 SETTINGS new = 1 UNION ALL SELECT 2":         "INSERT INTO t SELECT 1  UNION ALL SELECT 2",
	} {
		if got := sqlparse.WithoutSettings(sql, isNew); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, sql := range []string{
		"SELECT 'SETTINGS new = 1', `SETTINGS new = 1` -- SETTINGS new = 1",
		"CREATE TABLE t (a UInt8, PROJECTION p (SELECT a ORDER BY a)) ENGINE = MergeTree ORDER BY a SETTINGS new = 1",
		"SELECT 1 SETTINGS",
	} {
		if got := sqlparse.WithoutSettings(sql, isNew); got != sql {
			t.Errorf("%q became %q", sql, got)
		}
	}
}
