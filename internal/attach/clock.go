package attach

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/sqlast"
	"github.com/griddlehq/griddle/internal/sqlparse"
)

// clock is a table's time column, and the key expressions that rise with it.
type clock struct {
	column   sqlast.Name
	typeName string
	nullable bool
	// precision is a DateTime64's.
	precision string
	// zones are those in which the engine may work a key out. A column that names
	// none is read in the zone of the server, of the session that made it, or of ours.
	zones []string
	// dateZone is where a Date begins.
	dateZone *time.Location

	sortTerms []rising
	// looseTerms are those of both keys that a bound on the column may fail to prune by.
	looseTerms []rising
	// inSortKey reports whether the column itself is a term of the sort key.
	inSortKey bool
	// reach is how far apart in time two rows with one sort key can be.
	reach time.Duration
}

// anyDistance is the reach of a sort key that does not hold the time.
const anyDistance = time.Duration(math.MaxInt64)

// rising is an expression of a time that never falls as the time goes on.
type rising func(sqlast.Expr) sqlast.Expr

// risingFunctions gives the longest span over which each holds still, where that is a day or less.
var risingFunctions = map[string]time.Duration{
	"toDateTime": time.Second, "toUnixTimestamp": time.Second, "toStartOfSecond": time.Second,
	"toUnixTimestamp64Milli": time.Second, "toUnixTimestamp64Micro": time.Second, "toUnixTimestamp64Nano": time.Second,
	"toStartOfMinute": time.Hour, "toStartOfFiveMinutes": time.Hour, "toStartOfFiveMinute": time.Hour,
	"toStartOfTenMinutes": time.Hour, "toStartOfFifteenMinutes": time.Hour, "toStartOfHour": 2 * time.Hour,
	"toDate": 26 * time.Hour, "toDate32": 26 * time.Hour, "toStartOfDay": 26 * time.Hour, "toYYYYMMDD": 26 * time.Hour,
	"toMonday": anyDistance, "toStartOfWeek": anyDistance, "toStartOfMonth": anyDistance, "toYYYYMM": anyDistance,
	"toStartOfQuarter": anyDistance, "toStartOfYear": anyDistance, "toYear": anyDistance, "toStartOfInterval": anyDistance,
	"toUInt32": anyDistance, "toUInt64": anyDistance, "toInt64": anyDistance, "intDiv": anyDistance,
}

func (t *table) readClock(ctx context.Context, db clickhouse.DB, serverZone string, partitionKey []string) error {
	name := t.attachment.Time
	typeName, arguments, nullable := bare(t.fields[name].column.declared)
	c := clock{column: sqlast.Name(name), typeName: typeName, nullable: nullable, dateZone: t.zone, reach: anyDistance}
	if typeName == "DateTime64" {
		c.precision, arguments = arguments[0], arguments[1:]
	}

	// This is also what shows that the table can be read at all.
	zone := sqlast.Call("timezoneOf", sqlast.Call("toDateTime", sqlast.Call("assumeNotNull", sqlast.Fold("any", c.column))))
	probe := sqlast.Render(sqlast.Select{Columns: []sqlast.Expr{zone}, From: t.name(), Where: sqlast.Int(0)})
	probe.Tag = "attach/describe"
	c.zones = []string{"UTC", serverZone, ""}
	if _, err := db.Query(ctx, probe, func(row clickhouse.Row) error { return row.Scan(&c.zones[2]) }); err != nil {
		return t.worded(err)
	}
	if len(arguments) > 0 {
		c.zones = []string{sqlparse.Unquote(arguments[0])}
	}
	slices.Sort(c.zones)
	c.zones = slices.Compact(c.zones)

	for i, term := range slices.Concat(t.sortKey, partitionKey) {
		sorts := i < len(t.sortKey)
		build, reach := c.parse(term)
		switch {
		case build == nil:
			continue
		case sqlparse.IsColumn(term, name):
			if sorts {
				c.inSortKey, c.reach = true, 0
			}
			continue
		case sorts:
			c.sortTerms, c.reach = append(c.sortTerms, build), min(c.reach, reach)
		}
		// Of several terms on one column, the engine bounds only the first.
		if !c.engineBounds(term) || sorts && len(c.sortTerms) > 1 {
			c.looseTerms = append(c.looseTerms, build)
		}
	}
	t.clock = c
	return nil
}

// engineBounds reports whether the engine is known to work a term's bounds out
// from the column's. Spelling them too would add a quarter to a short read.
func (c clock) engineBounds(term string) bool {
	function, arguments := sqlparse.SplitCall(term)
	return c.typeName == "DateTime" && !c.nullable && len(arguments) == 1 && sqlparse.IsColumn(arguments[0], string(c.column)) &&
		slices.Contains([]string{"toStartOfHour", "toDate", "toYYYYMMDD", "toYYYYMM"}, function)
}

var intervalFunction = regexp.MustCompile(`^toInterval[A-Z][a-z]+$`)

// parse gives nil unless the expression is known to rise with the column.
func (c clock) parse(expression string) (build rising, reach time.Duration) {
	if sqlparse.IsColumn(expression, string(c.column)) {
		return asItIs, 0
	}
	function, arguments := sqlparse.SplitCall(expression)
	reach, known := risingFunctions[function]
	if !known || len(arguments) == 0 {
		return nil, 0
	}
	inner, innerReach := c.parse(arguments[0])
	constants := make([]sqlast.Expr, len(arguments)-1)
	for i, argument := range arguments[1:] {
		constants[i] = constant(argument)
	}
	if inner == nil || slices.Contains(constants, nil) {
		return nil, 0
	}
	return func(at sqlast.Expr) sqlast.Expr {
		return sqlast.Call(function, append([]sqlast.Expr{inner(at)}, constants...)...)
	}, max(reach, innerReach)
}

// constant reads a whole number that is not negative, a string or an interval. Anything else is nil.
func constant(text string) sqlast.Expr {
	if number, err := strconv.ParseUint(text, 10, 63); err == nil {
		return sqlast.Int(number)
	}
	if strings.HasPrefix(text, "'") && sqlparse.Unquote(text) != text {
		return sqlast.TypeName(sqlparse.Unquote(text))
	}
	if function, arguments := sqlparse.SplitCall(text); intervalFunction.MatchString(function) && len(arguments) == 1 && constant(arguments[0]) != nil {
		return sqlast.Call(function, constant(arguments[0]))
	}
	return nil
}

// within is the condition that a row lies in the window.
func (c clock) within(window calendar.Window) sqlast.Expr {
	return sqlast.And(c.notBefore(window.From), sqlast.Not(c.notBefore(window.To)), c.isSet())
}

func (c clock) isSet() sqlast.Expr {
	if c.nullable {
		return sqlast.Call("isNotNull", c.column)
	}
	return nil
}

var (
	// What each type can hold. Outside it, a bound would wrap or overflow.
	secondsRange = calendar.Window{From: time.Unix(0, 0), To: time.Unix(math.MaxUint32, 0)}
	nanosRange   = calendar.Window{From: calendar.Always.From, To: time.Unix(0, math.MaxInt64)}
	// keyRange is where no rising function wraps.
	keyRange = calendar.Window{From: time.Date(1971, 1, 2, 0, 0, 0, 0, time.UTC), To: time.Date(2105, 1, 1, 0, 0, 0, 0, time.UTC)}
)

// notBefore compares the bare column with a constant of its own sort, which is what an index can use.
func (c clock) notBefore(at time.Time) sqlast.Expr {
	held, bound := calendar.Always, clickhouse.Time(at)
	switch {
	case c.typeName == "DateTime":
		held, bound = secondsRange, clickhouse.Seconds(at.Add(time.Second-1))
	case c.precision == "9":
		held = nanosRange
	case isDate(c.typeName):
		bound = clickhouse.Param{Type: "Date32", Text: c.date(calendar.AddDays(at.Add(-1), 1, c.dateZone))}
	}
	if !at.After(held.From) || at.After(held.To) {
		return sqlast.Bool(at.Before(held.To))
	}
	return sqlast.Op(c.column, sqlast.GreaterOrEqual, sqlast.Bind(bound))
}

func (c clock) date(at time.Time) string { return at.In(c.dateZone).Format(time.DateOnly) }

// bounds holds for every row in the window. It keeps no row out that within
// lets in, but an index on toStartOfHour(time) may prune by nothing else.
func (c clock) bounds(terms []rising, window calendar.Window) sqlast.Expr {
	if !keyRange.Contains(window) {
		return nil
	}
	last := window.To.Add(-1)
	if c.typeName == "DateTime64" {
		// A bound has milliseconds, and the column may have more.
		last = window.To
	}
	var conditions []sqlast.Expr
	for _, term := range terms {
		conditions = append(conditions,
			sqlast.Op(term(c.column), sqlast.GreaterOrEqual, c.inAnyZone("least", term, window.From)),
			sqlast.Op(term(c.column), sqlast.LessOrEqual, c.inAnyZone("greatest", term, last)))
	}
	return sqlast.And(conditions...)
}

func (c clock) inAnyZone(extreme string, term rising, at time.Time) sqlast.Expr {
	if isDate(c.typeName) {
		return term(sqlast.Bind(clickhouse.Param{Type: c.typeName, Text: c.date(at)}))
	}
	values := make([]sqlast.Expr, len(c.zones))
	for i, zone := range c.zones {
		typed := fmt.Sprintf("DateTime('%s')", zone)
		if c.precision != "" {
			typed = fmt.Sprintf("DateTime64(%s, '%s')", c.precision, zone)
		}
		values[i] = term(sqlast.Cast(sqlast.Bind(clickhouse.Time(at)), typed))
	}
	if len(values) == 1 {
		return values[0]
	}
	return sqlast.Call(extreme, values...)
}

// keepsToHours reports whether every local hour of the window is a UTC hour.
func (c clock) keepsToHours(window calendar.Window) bool {
	return !slices.ContainsFunc(c.zones, func(name string) bool {
		zone, err := calendar.LoadZone(name)
		return err != nil || slices.ContainsFunc(calendar.Periods(zone, window), func(p calendar.Period) bool { return p.Offset%hourMillis != 0 })
	})
}
