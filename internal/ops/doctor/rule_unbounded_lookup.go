package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// lookupShare is the most of a table that a look-up of one thing returns.
const lookupShare = 0.001

// unboundedLookup finds a search for one thing that has to open every partition.
func unboundedLookup(e *exam, s *scope) *fault {
	t := s.table
	if t == nil {
		return nil
	}
	instant := partitionTime(t)
	if instant == nil || isBoundedInTime(s, t.columnsIn(instant)[0]) {
		return nil
	}
	conditions := pushedDown(s)
	for _, condition := range conditions {
		lookup := comparisonOf(condition)
		id := t.columnOf(lookup.subject)
		unset := lookup.value.IsValue("", "0")
		if !lookup.isEquality() || id == nil || unset || id.hasFewValues() || isIndexed(t, id) || !picksOneThing(e, s, id, condition) {
			continue
		}
		found := &fault{saving: unmeasured, evidence: fmt.Sprintf(
			"The look-up by %s, which is outside the sort key, has no bound on %s, so it searches every partition.", id, instant)}
		before, measured := e.estimate(s, conditions)
		if measured && before <= 2*float64(t.granularity) {
			return nil
		}
		from, to := sqlparse.Word("{from:DateTime}"), sqlparse.Word("{to:DateTime}")
		remark := "Give the narrowest times that the caller knows. An id that is a UUIDv7 carries its own."
		first, last, known := uuidTimes(s.query, lookup.value)
		if known {
			// Whole days, with one to spare on each side, allow for skew and any zone, and do not give the id away.
			from, to = sqlparse.Text(first.Add(-day).Format(time.DateOnly)), sqlparse.Text(last.Add(2*day).Format(time.DateOnly))
			remark = "The id is a UUIDv7, which says when it was made. This holds if its rows are within a day of that."
		}
		bounds := []*node{sqlparse.Infix(s.local(instant), ">=", from), sqlparse.Infix(s.local(instant), "<", to)}
		if measured {
			found.evidence += fmt.Sprintf(" It reads %s.", counted(before, "row"))
		}
		if known {
			found.evidence += fmt.Sprintf(" The id is a UUIDv7, which bounds it from %s to %s.", from.Name, to.Name)
			if after, ok := e.estimate(s, slices.Concat(conditions, bounds)); ok && measured {
				found.saving = 1 - after/before
				found.evidence += fmt.Sprintf(" That leaves %s.", counted(after, "row"))
			}
		}
		found.fix = statements(remark, s.rewritten(s.alsoFilteredBy(bounds...)))
		return found
	}
	return nil
}

// partitionTime is the time that the table is partitioned by: a column, or the conversion of a number. It is nil without one.
func partitionTime(t *table) *node {
	return sqlparse.List(t.partitionKey...).Find(func(n *node) bool {
		converts := n.Is("toDate", "toDateTime", "toDateTime64", "fromUnixTimestamp", "fromUnixTimestamp64Milli", "fromUnixTimestamp64Micro", "fromUnixTimestamp64Nano")
		columns := t.columnsIn(n)
		return t.columnOf(n).isTime() || converts && len(columns) == 1 && columns[0].isInteger()
	})
}

// pushedDown are the scope's filters, and those of its readers that ClickHouse applies as it reads the table.
func pushedDown(s *scope) []*node {
	conditions := resolvedOf(s.filters)
	reader := s.soleReader()
	cuts := slices.ContainsFunc([]string{"LIMIT", "OFFSET", "LIMIT BY"}, func(clause string) bool { return s.Clause(clause) != nil })
	if reader == nil || cuts || s.joined || s.Contains(sqlparse.Window) {
		return conditions
	}
	return append(conditions, filtered(mapped(pushedDown(reader), s.lift), func(n *node) bool { return len(aggregatesIn(n)) == 0 })...)
}

// isBoundedInTime looks at the scope's readers too, as ClickHouse pushes their filters down.
func isBoundedInTime(s *scope, partitioning *column) bool {
	t := s.table
	keyed := t.columnsIn(mapped(slices.Concat(t.partitionKey, t.sortKey), t.expand)...)
	bounds := func(condition *node) bool {
		return condition.Find(func(n *node) bool { return n.IsWord("_partition_id", "_part") }) != nil ||
			slices.ContainsFunc(t.columnsIn(t.expand(condition)), func(c *column) bool { return c == partitioning || c.isTime() && slices.Contains(keyed, c) })
	}
	var conditions func(*scope) []*node
	conditions = func(inner *scope) []*node {
		all := resolvedOf(inner.filters)
		if len(inner.readers) == 1 {
			all = append(all, mapped(conditions(inner.readers[0]), inner.lift)...)
		}
		return all
	}
	return slices.ContainsFunc(conditions(s), bounds)
}

func isIndexed(t *table, c *column) bool {
	return containsKey(t.sortKey, c.node()) || len(t.primary) > 0 && slices.Contains(t.columnsIn(t.primary[0]), c) ||
		slices.Contains(t.columnsIn(t.partitionKey...), c) || hasUsefulIndex(t, c)
}

// hasUsefulIndex does not count minmax, which one odd id in each granule defeats.
func hasUsefulIndex(t *table, c *column) bool {
	return slices.ContainsFunc(t.indexes, func(i *index) bool { return i.kind != "minmax" && containsKey(i.expressions, c.node()) }) ||
		slices.ContainsFunc(t.projections, func(p *projection) bool { return containsKey(p.order, c.node()) })
}

func picksOneThing(e *exam, s *scope, id *column, condition *node) bool {
	if _, _, isUUIDv7 := uuidTimes(s.query, comparisonOf(condition).value); isUUIDv7 || id.is("UUID") {
		return true
	}
	share, measured := e.selectivity(s, condition, nil)
	if id.looksLikeID() {
		return !measured || share <= 10*lookupShare
	}
	return measured && share <= lookupShare && !s.isGrouped()
}

// uuidTimes returns when the first and the last of the ids were made, if all are UUIDv7.
func uuidTimes(q *query, ids *node) (first, last time.Time, ok bool) {
	var times []time.Time
	for _, element := range ids.Elements() {
		text, _ := q.value(element)
		id, err := uuid.Parse(text)
		if err != nil || id.Version() != 7 || id.Variant() != uuid.RFC4122 {
			return first, last, false
		}
		made := time.Unix(id.Time().UnixTime()).UTC()
		if made.Year() < 2000 || made.Year() > 2100 {
			return first, last, false
		}
		times = append(times, made)
	}
	if len(times) == 0 {
		return first, last, false
	}
	return slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare), true
}
