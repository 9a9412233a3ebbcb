package doctor

import (
	"strconv"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const day = 24 * time.Hour

// Months and years are rounded so that one width divides another exactly when its buckets nest in the other's.
var (
	unitWidths = map[string]time.Duration{
		"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day, "quarter": 90 * day, "year": 360 * day,
	}
	bucketWidths = map[string]time.Duration{
		"toUnixTimestamp": time.Second, "toDateTime": time.Second, "toStartOfSecond": time.Second, "toStartOfMinute": time.Minute,
		"toStartOfFiveMinutes": 5 * time.Minute, "toStartOfTenMinutes": 10 * time.Minute, "toStartOfFifteenMinutes": 15 * time.Minute,
		"toStartOfHour": time.Hour, "toStartOfDay": day, "toDate": day, "toDate32": day, "toYYYYMMDD": day,
		"toMonday": 7 * day, "toStartOfWeek": 7 * day, "toYearWeek": 7 * day, "toStartOfMonth": 30 * day, "toYYYYMM": 30 * day,
		"toStartOfQuarter": 90 * day, "toStartOfYear": 360 * day, "toYear": 360 * day,
	}
)

// bucket is a time column, rounded down. It never falls as the column rises.
type bucket struct {
	column *column
	// width is 0 for the column itself.
	width time.Duration
	// expression is in terms of the column.
	expression *node
}

// bucketOf sees through a column that is computed from another.
func (t *table) bucketOf(n *node) (bucket, bool) {
	b := bucket{expression: t.expand(n)}
	for inner := b.expression; ; {
		if b.column = t.columnOf(inner); b.column != nil {
			return b, b.column.isTime()
		}
		var width time.Duration
		if width, inner = rounding(inner); width == 0 {
			// A time that is computed in some other way is its own raw column.
			return bucket{column: t.columnOf(n), expression: n}, t.columnOf(n).isTime()
		}
		b.width = max(b.width, width)
	}
}

// rounding returns the width that n rounds to, or 0, and what it rounds.
func rounding(n *node) (time.Duration, *node) {
	switch {
	case n.Is("dateTrunc", "date_trunc") && n.Arg(0).IsString():
		return unitWidths[strings.ToLower(n.Arg(0).Name)], n.Arg(1)
	case n.Is("toStartOfInterval") && n.Arg(1).Arg(0).Of(sqlparse.Literal):
		count, _ := strconv.Atoi(n.Arg(1).Arg(0).Name)
		return time.Duration(count) * unitWidths[strings.ToLower(strings.TrimPrefix(n.Arg(1).Name, "toInterval"))], n.Arg(0)
	case n.Of(sqlparse.Call):
		return bucketWidths[n.Name], n.Arg(0)
	}
	return 0, nil
}

// at is the bucket that a constant falls in.
func (b bucket) at(value *node) *node {
	return b.over(b.column.cast(value))
}

// over is the bucket of another expression than its column.
func (b bucket) over(instant *node) *node {
	return b.expression.Replace(func(n *node) *node {
		if n.Of(sqlparse.Column) {
			return instant
		}
		return nil
	})
}

// literalTime reads a constant such as '2026-03-01 10:15:00', bare or converted.
func literalTime(value *node) (time.Time, bool) {
	if value.Is("toDate", "toDateTime", "toDateTime64", "CAST", "_CAST") {
		value = value.Arg(0)
	}
	if value.IsString() {
		for _, layout := range []string{time.DateTime, time.DateOnly} {
			if instant, err := time.Parse(layout, value.Name); err == nil {
				return instant, true
			}
		}
	}
	return time.Time{}, false
}

// wraps reports whether a constant is outside the years that toStartOfHour and its kin can hold.
func wraps(value *node) bool {
	instant, ok := literalTime(value)
	return ok && (instant.Year() <= 1970 || instant.Year() >= 2106)
}
