package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// maxGroupings keeps the combined statement readable, and its bit mask small.
const maxGroupings = 12

// repeatedScan finds aggregates of the same rows that are asked for in separate statements.
func repeatedScan(e *exam) (faults []fault) {
	type scan struct {
		table   *table
		final   bool
		filters string
	}
	alike := map[scan][]*scope{}
	var scans []scan
	for _, q := range e.queries {
		s := q.scopeOf(q.root)
		if s == nil || !s.isSimpleAggregate() || len(s.filters) == 0 || s.Clause("HAVING") != nil || dedupOf(s) != nil || isServedByProjection(s) {
			continue
		}
		if sqlparse.List(slices.Concat(s.groupKeys(), s.aggregates())...).Contains(sqlparse.Param) {
			continue // In one statement, its parameters would clash with another's of the same name.
		}
		key := scan{s.table, s.final, filtersKey(s)}
		if len(alike[key]) == 0 {
			scans = append(scans, key)
		}
		// Two pages of one question are not two questions.
		if len(alike[key]) < maxGroupings && !slices.ContainsFunc(alike[key], func(other *scope) bool { return question(other) == question(s) }) {
			alike[key] = append(alike[key], s)
		}
	}
	seen := map[string]int{}
	for _, key := range scans {
		scopes := alike[key]
		if len(scopes) < 2 {
			continue
		}
		queries := mapped(scopes, func(s *scope) *query { return s.query })
		shapes := strings.Join(slices.Sorted(slices.Values(mapped(queries, func(q *query) string { return q.shape }))), "\n")
		if at, ok := seen[shapes]; ok {
			faults[at].queries = append(faults[at].queries, queries...)
			continue
		}
		seen[shapes] = len(faults)
		faults = append(faults, fault{
			table: key.table, queries: queries, saving: 1 - 1/float64(len(scopes)),
			evidence: fmt.Sprintf("%d statements each scan the rows where %s. One scan could answer them all.", len(scopes), sqlparse.And(resolvedOf(scopes[0].filters)...)),
			fix:      combined(scopes),
		})
	}
	return faults
}

func filtersKey(s *scope) string {
	keys := mapped(resolvedOf(s.filters), func(condition *node) string {
		key := condition.Key()
		for n := range condition.All() {
			if n.Of(sqlparse.Param) {
				key += "\x00" + s.query.params[n.Name].Text
			}
		}
		return key
	})
	return strings.Join(slices.Sorted(slices.Values(keys)), "\n")
}

func question(s *scope) string {
	return sqlparse.Func("tuple", slices.Concat(s.groupKeys(), s.aggregates())...).Key()
}

// combined is one statement with a grouping set for each of the scopes.
func combined(scopes []*scope) fix {
	first := scopes[0]
	var keys, measures, sets []*node
	for _, s := range scopes {
		keys = append(keys, mapped(s.groupKeys(), plain)...)
		measures = append(measures, mapped(filtered(s.outputs(), func(n *node) bool { return len(aggregatesIn(n)) > 0 }), plain)...)
	}
	keys = distinct(keys)
	for _, s := range scopes {
		inOrder := filtered(keys, func(key *node) bool { return containsKey(s.groupKeys(), key) })
		sets = append(sets, sqlparse.Build("(%s)", sqlparse.List(inOrder...)).Tight())
	}
	sets = distinct(sets)
	items := slices.Concat(keys, distinct(measures))
	selection := sqlparse.NewSelect(items...).With("WITH", filtered(first.Items("WITH"), func(item *node) bool { return item.Alias == "" })...).
		With("FROM", first.Items("FROM")...).With("WHERE", sqlparse.And(mapped(resolvedOf(first.filters), plain)...))
	if len(sets) == 1 {
		selection = selection.With("GROUP BY", keys...)
	} else {
		selection = selection.With("SELECT", append([]*node{sqlparse.Func("grouping", keys...).As("_set")}, items...)...).
			With("GROUP BY", sqlparse.Build("GROUPING SETS (%s)", sqlparse.List(sets...)))
	}
	remark := "The caller sorts and cuts each statement's rows."
	if ranked := rankedBySet(selection, scopes, keys); ranked != nil && len(sets) == len(scopes) {
		selection, remark = ranked, "Each set is sorted as its statement was, and cut at the largest limit."
	}
	if len(sets) > 1 {
		remark = "_set tells the statements apart: it has a bit for each key that one does not group by.\n" + remark
	}
	// Each statement numbered its own values.
	selection = selection.Copy()
	sqlparse.Masks{}.Renumber(selection)
	return statements(remark, selection)
}

// rankedBySet is nil unless every grouped statement has a plain order and a plain limit.
func rankedBySet(selection *node, scopes []*scope, keys []*node) *node {
	set := sqlparse.Named("_set")
	order := []*node{set}
	var most uint64
	for _, s := range filtered(scopes, func(s *scope) bool { return len(s.groupKeys()) > 0 }) {
		limit, offset := s.paging()
		if limit == nil || offset != nil {
			return nil
		}
		count, err := strconv.ParseUint(limit.Name, 10, 64)
		if err != nil {
			return nil
		}
		most = max(most, count)
		mask := 0
		for _, key := range keys {
			if mask <<= 1; !containsKey(s.groupKeys(), key) {
				mask++
			}
		}
		for _, item := range s.Items("ORDER BY") {
			term := plain(s.term(item))
			if term.IsWord("ALL") {
				return nil
			}
			term = sqlparse.Build(fmt.Sprintf("if(_set = %d, %%s, NULL)", mask), term).Tight()
			order = append(order, item.Swap(item.Terms()[0], term))
		}
	}
	if most == 0 {
		return nil
	}
	return selection.With("ORDER BY", order...).With("LIMIT", sqlparse.Build(fmt.Sprint(most, " BY %s"), set))
}
