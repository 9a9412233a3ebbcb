package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// The roles of a rebuild's tables.
const (
	logRole   = "log"
	newRole   = "new"
	stageRole = "stage"
)

// workTable is a table that a rebuild makes. The names begin alike, and not with
// the table's own, so that no pattern written for that one matches them.
type workTable struct {
	role  string
	owner int64
	of    string
}

func (w workTable) name() string { return fmt.Sprintf("rebuild_%s_%d_%s", w.role, w.owner, w.of) }

func oldName(table string) string { return "rebuild_old_" + table }

var workTableName = regexp.MustCompile(`(?s)^rebuild_(log|new|stage)_(\d{1,18})_(.+)$`)

func parseWorkTable(name string) (workTable, bool) {
	match := workTableName.FindStringSubmatch(name)
	if match == nil {
		return workTable{}, false
	}
	owner, _ := strconv.ParseInt(match[2], 10, 64) // Eighteen digits always parse.
	return workTable{match[1], owner, match[3]}, true
}

// Owns reports whether a table is one that a rebuild has made or kept.
func Owns(table string) bool {
	return workTableName.MatchString(table) || strings.HasPrefix(table, oldName(""))
}

// workTables have the latest owner's first.
type workTables []workTable

const workTablesSQL = `SELECT name FROM system.tables WHERE database = currentDatabase() AND startsWith(name, 'rebuild_')`

func (s session) allWorkTables(ctx context.Context) (found workTables, err error) {
	names, err := s.texts(ctx, statement("list", workTablesSQL, nil))
	for _, name := range names {
		if w, ok := parseWorkTable(name); ok {
			found = append(found, w)
		}
	}
	slices.SortFunc(found, func(a, b workTable) int { return cmp.Compare(b.owner, a.owner) })
	return found, err
}

func (s session) workTables(ctx context.Context, table string) (workTables, error) {
	found, err := s.allWorkTables(ctx)
	return slices.DeleteFunc(found, func(w workTable) bool { return w.of != table }), err
}

func (ws workTables) latest(role string) (workTable, bool) {
	for _, w := range ws {
		if w.role == role {
			return w, true
		}
	}
	return workTable{}, false
}

// workTablePattern finds any of a table's working tables in a statement, quoted or not.
func workTablePattern(table string) string {
	quoted := sqlparse.QuoteName(table)
	return `rebuild_(log|new|stage)_\d+_` + regexp.QuoteMeta(quoted[1:len(quoted)-1]) + "(`| |$)"
}
