package schema

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Refuse is an error for the person who named the table.
func Refuse(format string, arguments ...any) error {
	return query.Invalidf("source", format, arguments...)
}

// whyUnreadable asks the engine, which lists no table that the user has no grant on.
func (t *Table) whyUnreadable(ctx context.Context, db clickhouse.DB) error {
	probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{sqlast.Int(1)}, From: t.Name(), Limit: sqlast.Int(0)})
	probe.Tag = describeTag
	if err := db.Exec(ctx, probe); err != nil {
		return t.Explain(err)
	}
	return Refuse("table %s does not exist", t)
}

// Explain says what an error of describing the table means to its user.
func (t *Table) Explain(err error) error {
	failure, fromEngine := errors.AsType[*clickhouse.Error](err)
	switch {
	case !fromEngine || clickhouse.Outage(err) != "":
		return fmt.Errorf("read %s: %w", t, err)
	case failure.Code == clickhouse.AccessDenied && t.Engine == "":
		return Refuse("Griddle's ClickHouse user lacks a grant: GRANT SELECT ON %s", t)
	case failure.Code == clickhouse.AccessDenied:
		return Refuse("%s cannot be read, as %s", t, lackedGrant(failure))
	case failure.Code == clickhouse.UnknownDatabase && t.Engine == "":
		return Refuse("table %s does not exist, nor does the database %s", t, t.Spec.Database)
	case failure.Code == clickhouse.UnknownTable && t.Engine == "":
		return Refuse("table %s does not exist", t)
	default:
		return Refuse("%s cannot be read: %s", t, failure.Message)
	}
}

// wordedElsewhere are the errors inside a function that come of a request or a limit, and not of a row.
var wordedElsewhere = []clickhouse.Code{
	clickhouse.ThrownByQuery, clickhouse.CannotCompileRegexp, clickhouse.MemoryLimitExceeded, clickhouse.TimeoutExceeded, clickhouse.QueryCancelled,
}

// ExplainScan words the errors of a scan that the table's owner can mend, and gives any other as it is.
func (t *Table) ExplainScan(err error) error {
	failure, fromEngine := errors.AsType[*clickhouse.Error](err)
	switch {
	case !fromEngine || slices.Contains(wordedElsewhere, failure.Code):
		return err
	case failure.Code == clickhouse.AccessDenied:
		return t.Explain(err)
	case (len(t.Spec.Derived) > 0 || t.Spec.Where != "") && strings.Contains(failure.Message, "while executing 'FUNCTION"):
		// The engine's message quotes the value, which may be of a row that the caller may not see.
		return Refuse("a derived field or the row filter of %s fails on some row, with ClickHouse's error %d; attach it again with a function that cannot fail, such as toInt64OrNull", t, failure.Code)
	default:
		return err
	}
}

var neededGrant = regexp.MustCompile(`necessary to have the grant (.+? ON [^\s:]*[^\s:.])`)

func lackedGrant(failure *clickhouse.Error) string {
	if match := neededGrant.FindStringSubmatch(failure.Message); match != nil {
		return "Griddle's ClickHouse user lacks a grant: GRANT " + match[1]
	}
	return "Griddle's ClickHouse user lacks a grant: " + failure.Message
}
