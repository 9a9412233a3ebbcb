package main

import (
	"strings"
)

// The baseline is what an expert would write by hand over the same table: no
// join where two scans will do, only the columns needed, the sort key bounded.
// It also takes liberties that Griddle cannot, and gains by them: it does not
// break ties in time, assumes UTC, and pins no state of the data.
//
// Every statement gives (value, visitors, views, sessions, bounce rate), so that
// its answer can be held against Griddle's.

const (
	plainScope = `project_id = {project:UInt64} AND NOT is_bot`
	plainViews = plainScope + ` AND is_view
  AND hour >= toStartOfHour(toDateTime({from:DateTime64(3, 'UTC')})) AND hour < {to:DateTime64(3, 'UTC')}` + plainInstants + ` AND $FILTER$IN_SESSIONS`
	// A window of whole hours does without these, and so without reading the column.
	plainInstants = ` AND timestamp >= {from:DateTime64(3, 'UTC')} AND timestamp < {to:DateTime64(3, 'UTC')}`
	// A session's events lie within 26 hours of each other.
	plainReach = plainScope + `
  AND hour >= toDateTime({from:DateTime64(3, 'UTC')}) - INTERVAL 27 HOUR AND hour <= toDateTime({to:DateTime64(3, 'UTC')}) + INTERVAL 26 HOUR`
	plainVisitors = `uniqCombined64(14)(visitor)`
)

func plainSessions(columns string) string {
	return `(SELECT min(timestamp) AS started, toUnixTimestamp64Milli(max(timestamp)) - toUnixTimestamp64Milli(started) AS duration,
    countIf(is_view AND $FILTER) AS kept,
    countIf(is_view) = 1 AND countIf(event = '$autocapture') = 0 AND duration < 10000 AS bounced` + columns + `
  FROM events WHERE ` + plainReach + ` $NARROW
  GROUP BY session_key
  HAVING kept > 0$OF_SESSION AND started >= {from:DateTime64(3, 'UTC')} AND started < {to:DateTime64(3, 'UTC')})`
}

// plainHeadline is the overview or the chart. It computes the duration, as Griddle must, and drops it at the end.
func plainHeadline(viewKey, sessionKey string) string {
	return `SELECT toString(key), sum(visitors), sum(views), sum(sessions), sum(bounce_rate) + 0 * sum(mean_duration) FROM (
  SELECT ` + viewKey + ` AS key, ` + plainVisitors + ` AS visitors, count() AS views, toUInt64(0) AS sessions, 0.0 AS bounce_rate, 0.0 AS mean_duration
  FROM events WHERE ` + plainViews + ` GROUP BY key
  UNION ALL
  SELECT ` + sessionKey + ` AS key, 0, 0, count(), avg(bounced), avg(duration) FROM ` + plainSessions("") + ` GROUP BY key
) GROUP BY key ORDER BY key`
}

func plainEventBreakdown(field string) string {
	return `SELECT ` + field + ` AS value, least(` + plainVisitors + `, views) AS visitors, count() AS views, toUInt64(0), 0.0
FROM events WHERE ` + plainViews + ` GROUP BY value ORDER BY visitors DESC, views DESC, value LIMIT 10`
}

var plainPages = `SELECT value, visitors, views, toUInt64(0), bounce_rate
FROM (` + strings.Replace(plainEventBreakdown("page"), ", toUInt64(0), 0.0", "", 1) + `) AS pages
LEFT JOIN (SELECT value, avg(bounced) AS bounce_rate FROM ` + plainSessions(", argMinIf(page, timestamp, is_view) AS value") + ` GROUP BY value) AS entries
USING value ORDER BY visitors DESC, views DESC, value`

func plainSessionBreakdown(field string) string {
	return `SELECT value, least(uniqCombined64(14)(first_visitor), sessions) AS visitors, sum(kept) AS views, count() AS sessions, avg(bounced) + 0 * avg(duration)
FROM ` + plainSessions(", argMinIf("+field+", timestamp, is_view) AS value, argMinIf(visitor, timestamp, is_view) AS first_visitor") + `
GROUP BY value ORDER BY visitors DESC, views DESC, value LIMIT 10`
}

// plainSessionFields says how a session's field is folded, and which column of some view has its value.
var plainSessionFields = map[string]struct{ fold, column string }{
	"channel":   {"argMinIf(channel, timestamp, is_view)", "channel"},
	"exit_page": {"argMaxIf(page, timestamp, is_view)", "page"},
}

// plainVariants gives the ways to run a statement, of which the fastest counts.
// A filtered one that builds sessions may first find their ids.
func plainVariants(sql string, s scenario) []string {
	if s.window.Equal(s.window.WholeHours()) {
		sql = strings.ReplaceAll(sql, plainInstants, "")
	}
	var ofView, ofSession, ofSomeView, inSessions string
	for _, field := range s.filtered() {
		is := " = {" + field + ":String}"
		if session, found := plainSessionFields[field]; found {
			ofSession, ofSomeView = ofSession+" AND "+session.fold+is, ofSomeView+" AND "+session.column+is
		} else {
			ofView, ofSomeView = ofView+" AND "+field+is, ofSomeView+" AND "+field+is
		}
	}
	if ofSession != "" {
		inSessions = " AND session_key IN (SELECT session_key FROM events WHERE " + plainReach + " AND is_view $NARROW GROUP BY session_key HAVING true" + ofSession + ")"
	}
	sql = strings.NewReplacer(" AND $FILTER", ofView, "$IN_SESSIONS", inSessions, "$OF_SESSION", ofSession).Replace(sql)
	variants := []string{strings.ReplaceAll(sql, "$NARROW", "")}
	if ofSomeView != "" && strings.Contains(sql, "$NARROW") {
		narrow := "AND session_key IN (SELECT session_key FROM events WHERE " + plainReach + " AND is_view" + ofSomeView + ")"
		variants = append(variants, strings.ReplaceAll(sql, "$NARROW", narrow))
	}
	return variants
}
