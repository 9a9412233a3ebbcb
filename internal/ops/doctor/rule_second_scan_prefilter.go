package doctor

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// secondScanPrefilter finds an IN subquery that shrinks a window function's input
// by reading the wide column that the query then reads again.
func secondScanPrefilter(e *exam, s *scope) *fault {
	windows := windowsIn(s)
	if reader := s.soleReader(); s.table == nil || len(windows) == 0 && (reader == nil || len(windowsIn(reader)) == 0) {
		return nil
	}
	for i, f := range s.filters {
		member, selection := subqueryOf(f.written)
		inner := s.query.scopeOf(selection)
		if inner == nil || inner.table != s.table {
			continue
		}
		others := slices.Delete(slices.Clone(s.filters), i, i+1)
		readHere := s.table.columnsIn(slices.Concat(s.needed(), resolvedOf(others))...)
		twice := filtered(s.table.columnsIn(resolvedOf(inner.filters)...), func(c *column) bool { return slices.Contains(readHere, c) && e.isWide(s.table, c) })
		if len(twice) == 0 {
			continue
		}
		found := &fault{saving: unmeasured, evidence: fmt.Sprintf(
			"The subquery reads %s to shrink a window function's input, and the query then reads it again. The second scan costs more than it saves.", listed(twice))}
		if bytes := e.width(s.table, twice[0]); bytes > 0 {
			found.evidence += fmt.Sprintf(" A value has %s on average.", humanize.IBytes(uint64(bytes)))
		}
		once := s.filteredBy(writtenOf(others)...)
		found.fix = statements("Leave the subquery out, and filter after the window. Check with --compare that a later filter does its work.", s.rewritten(once))
		if test := sameTestInOneScan(s, inner, s.resolve(member).Elements(), resolvedOf(others)); test != nil {
			found.fix = statements("One scan gives the same rows.", s.rewritten(once.With("QUALIFY", sqlparse.And(append(conjuncts(s.Items("QUALIFY")...), test)...))))
		}
		return found
	}
	return nil
}

func windowsIn(s *scope) (windows []*node) {
	for n := range s.Own() {
		if n.Of(sqlparse.Window) {
			windows = append(windows, n)
		}
	}
	return windows
}

// sameTestInOneScan is "some row with these keys passes the subquery's filters", as a window.
// It is nil unless the subquery looks only at rows that the query reads, and no window spans keys.
func sameTestInOneScan(s, inner *scope, keys, filters []*node) *node {
	simple := !inner.joined && !inner.isGrouped() && inner.Clause("LIMIT") == nil && inner.final == s.final && !s.joined && !s.isGrouped()
	nullable := slices.ContainsFunc(s.table.columnsIn(keys...), func(c *column) bool { return c.wrappedIn("Nullable") })
	if !simple || nullable || sqlparse.Tuple(inner.outputs()...).Key() != sqlparse.Tuple(keys...).Key() || !containsKeys(resolvedOf(inner.filters), filters) {
		return nil
	}
	for _, window := range windowsIn(s) {
		if !containsKeys(mapped(s.frameOf(window).Items("PARTITION BY"), s.resolve), keys) {
			return nil
		}
	}
	own := filtered(resolvedOf(inner.filters), func(n *node) bool { return !containsKey(filters, n) })
	if len(own) == 0 {
		return nil
	}
	return sqlparse.Build("countIf(%s) OVER (PARTITION BY %s) > 0", s.local(sqlparse.And(own...)), sqlparse.List(keys...))
}
