package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// sortKeyUnused finds filters that say something about the sort key in a form
// that the index cannot use. The fix only adds what they imply, so the rows stay the same.
func sortKeyUnused(e *exam, s *scope) *fault {
	t := s.table
	if t == nil {
		return nil
	}
	conditions := resolvedOf(s.filters)
	keyed := t.columnsIn(mapped(t.primary, t.expand)...)
	var hidden, added []*node
	for _, condition := range conditions {
		implied := unwrapped(s, comparisonOf(condition))
		if len(implied) > 0 && slices.Contains(keyed, t.columnsIn(implied...)[0]) && !constrains(conditions, implied[0].Arg(0)) {
			hidden, added = append(hidden, condition), append(added, implied...)
		}
	}
	cause := fmt.Sprintf("The index cannot see through %s", listed(hidden))
	_, measured := e.estimate(s, conditions)
	remark := ""
	for position, key := range t.primary {
		if bounds := bucketBounds(s, key, slices.Concat(conditions, added)); len(bounds) > 0 && (measured || hidesItsColumn(t, position, conditions)) {
			if len(hidden) == 0 {
				cause = fmt.Sprintf("The sort key has %s, and the index does not derive a bound on it from the one on %s", key, t.columnsIn(t.expand(key))[0])
			}
			if slices.ContainsFunc(t.columnsIn(key), func(c *column) bool { return c.origin == "DEFAULT" && c.definition.Contains(sqlparse.Column) }) {
				remark = "The rows are the same if no insert gave the key's column another value than its DEFAULT."
			}
			added = append(added, bounds...)
			break
		}
	}
	if len(added) == 0 {
		return nil
	}
	found := &fault{evidence: cause + ".", saving: unmeasured, fix: statements(remark, s.rewritten(s.alsoFilteredBy(added...)))}
	if measured, halves := e.measureSaving(s, found, added...); measured && !halves {
		return nil
	}
	return found
}

// constrains reports whether a condition compares subject itself with a constant.
func constrains(conditions []*node, subject *node) bool {
	return slices.ContainsFunc(conditions, func(condition *node) bool { return comparisonOf(condition).subject.Key() == subject.Key() })
}

// unwrapped gives what a comparison of a function of a column implies of the column.
func unwrapped(s *scope, c comparison) []*node {
	t, call := s.table, c.subject
	if call.Is("dateDiff", "date_diff", "age") {
		return withinAge(s, c)
	}
	wrapped := t.columnOf(call.Arg(0))
	if wrapped == nil {
		return nil
	}
	ref := s.ref(wrapped)
	asText := call.Is("toString") && len(call.Args) == 1 || call.Is("CAST") && call.Arg(1).IsValue("String")
	switch {
	case asText && c.isEquality() && (wrapped.is("UUID") || wrapped.isInteger()):
		if !slices.ContainsFunc(c.value.Elements(), func(value *node) bool { return !parsesAs(wrapped, value) }) {
			return []*node{sqlparse.Infix(ref, c.operator, c.value)}
		}
		if c.operator == "=" && !c.value.Of(sqlparse.Literal) {
			return []*node{sqlparse.Infix(ref, "=", sqlparse.Func("accurateCastOrNull", c.value, sqlparse.Text(wrapped.baseType.SQL())))}
		}
	case wrapped.isText() && c.operator == "=" && (call.Is("left") || call.Is("substring", "substr") && call.Arg(1).IsValue("1")):
		return []*node{sqlparse.Func("startsWith", ref, c.value)}
	case wrapped.isText() && c.operator == "=" && call.Is("position") && len(call.Args) == 2 && isConstant(call.Arg(1)) && c.value.IsValue("1"):
		return []*node{sqlparse.Func("startsWith", ref, call.Arg(1))}
	case wrapped.is("DateTime64") && call.Is("toUnixTimestamp"):
		return between(ref, c, sqlparse.Func("toDateTime", c.value), "Second")
	case wrapped.isTime() && !wrapped.is("Date", "Date32") && asText:
		return withinText(ref, c, "%F")
	case wrapped.isTime() && call.Is("formatDateTime") && len(call.Args) == 2 && call.Arg(1).IsString():
		return withinText(ref, c, call.Arg(1).Name)
	}
	return nil
}

// withinText reads a comparison of a time's text with a constant that starts with a day or a month.
func withinText(ref *node, c comparison, format string) []*node {
	if c.operator == "LIKE" {
		c.operator = "="
	}
	startsWith := func(layout string) bool {
		instant, err := time.Parse(layout, c.value.Name[:min(len(layout), len(c.value.Name))])
		return c.value.IsString() && err == nil && instant.Year() > 1970 && instant.Year() < 2106
	}
	switch format = strings.ReplaceAll(format, "%F", "%Y-%m-%d"); {
	case strings.HasPrefix(format, "%Y-%m-%d") && startsWith(time.DateOnly):
		return between(ref, c, sqlparse.Func("toDate", sqlparse.Func("left", c.value, sqlparse.Number(10))), "Day")
	case strings.HasPrefix(format, "%Y-%m") && startsWith("2006-01"):
		return between(ref, c, sqlparse.Func("toDate", sqlparse.Func("concat", sqlparse.Func("left", c.value, sqlparse.Number(7)), sqlparse.Text("-01"))), "Month")
	}
	return nil
}

func parsesAs(c *column, value *node) bool {
	if c.is("UUID") {
		return value.IsString() && len(value.Name) == len(uuid.Nil.String()) && uuid.Validate(value.Name) == nil
	}
	_, err := strconv.ParseUint(value.Name, 10, 63)
	return value.IsString() && err == nil
}

// between bounds ref by the unit that begins at start, on the sides that c has.
func between(ref *node, c comparison, start *node, unit string) (bounds []*node) {
	if c.boundsBelow() {
		bounds = append(bounds, sqlparse.Infix(ref, ">=", start))
	}
	if c.boundsAbove() {
		bounds = append(bounds, sqlparse.Infix(ref, "<", sqlparse.Func("add"+unit+"s", start, sqlparse.Number(1))))
	}
	return bounds
}

// withinAge reads "dateDiff(unit, column, end) < n". It counts boundaries, so the bound has units to spare.
func withinAge(s *scope, c comparison) []*node {
	unit, from, end := c.subject.Arg(0), s.table.columnOf(c.subject.Arg(1)), c.subject.Arg(2)
	if !from.isTime() || !isConstant(end) || !c.boundsAbove() || !unit.IsString() || unitWidths[strings.ToLower(unit.Name)] == 0 {
		return nil
	}
	subtract := "subtract" + strings.ToUpper(unit.Name[:1]) + strings.ToLower(unit.Name[1:]) + "s"
	return []*node{sqlparse.Infix(s.ref(from), ">=", sqlparse.Func(subtract, end, sqlparse.Infix(c.value, "+", sqlparse.Number(2))))}
}

// bucketBounds carries the bounds on a time over to a key that rounds it.
func bucketBounds(s *scope, key *node, conditions []*node) (bounds []*node) {
	b, ok := s.table.bucketOf(key)
	if !ok || b.width == 0 || constrains(conditions, key) {
		return nil
	}
	for _, condition := range conditions {
		c := comparisonOf(condition)
		low, high := c.value, c.value
		if c.subject.Is("toDate") && len(c.subject.Args) == 1 && b.width < day {
			c.subject, high = c.subject.Arg(0), sqlparse.Func("addDays", sqlparse.Func("toDate", c.value), sqlparse.Number(1))
		}
		if s.table.columnOf(c.subject) != b.column || wraps(c.value) {
			continue
		}
		if c.boundsBelow() {
			bounds = append(bounds, sqlparse.Infix(s.local(key), ">=", b.at(low)))
		}
		if c.boundsAbove() {
			bounds = append(bounds, sqlparse.Infix(s.local(key), "<=", b.at(high)))
		}
	}
	return bounds
}

// hidesItsColumn says, without data, where ClickHouse does not bound a rounded key by itself: when
// the key is a column of its own, or the raw time follows it in the key, or the filter rounds otherwise.
func hidesItsColumn(t *table, position int, conditions []*node) bool {
	key := t.primary[position]
	b, _ := t.bucketOf(key)
	raw := b.column.node()
	switch {
	case containsKey(t.primary[:position], raw):
		return false
	case key.Of(sqlparse.Column), key.Is("toUnixTimestamp") && b.column.is("DateTime64"):
		return true
	}
	return b.width < day && (containsKey(t.primary[position:], raw) || constrains(conditions, sqlparse.Func("toDate", raw)))
}
