package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// filterBeforeDedup finds a filter on a changing column that is not asked of the
// latest version, so that rows come back which matched once and no longer do.
func filterBeforeDedup(_ *exam, s *scope) *fault {
	if s.table != nil && s.final {
		return prewhereBeforeFinal(s)
	}
	d := dedupOf(s)
	if d == nil || !d.isOfVersions() || keepsOnlyLatest(d) {
		return nil
	}
	var kept, early, unchecked []*node
	for _, f := range s.filters {
		if len(d.changingIn(f.resolved)) > 0 {
			early = append(early, f.resolved)
			continue
		}
		kept = append(kept, f.resolved)
		if inner := d.narrowingSubquery(f); inner != nil && !inner.final && !inner.isGrouped() {
			unchecked = append(unchecked, filtered(resolvedOf(inner.filters), func(n *node) bool {
				return len(d.changingIn(n)) > 0 && !isAskedAgain(d, n)
			})...)
		}
	}
	conditions := append(slices.Clone(early), mapped(unchecked, s.local)...)
	if len(conditions) == 0 {
		return nil
	}
	// Asking only that a row is not deleted leaves nothing to narrow by.
	if len(d.keys) > 0 && slices.ContainsFunc(early, func(n *node) bool { return keepsASlice(d, n) }) {
		kept = append(kept, d.candidates(slices.Concat(kept, early)...))
	}
	return &fault{
		evidence: fmt.Sprintf("%s can change, and is filtered only before the latest version is picked. Rows whose latest version no longer matches are returned.",
			listed(d.changingIn(sqlparse.And(conditions...)))),
		fix: statements("This changes the result: the filter is now asked of the latest version.", s.rewritten(filterLatest(d, kept, sqlparse.And(conditions...)))),
	}
}

// keepsOnlyLatest finds "(key, version) IN (SELECT key, max(version) …)", after which any filter is safe.
func keepsOnlyLatest(d *dedup) bool {
	return slices.ContainsFunc(d.filters, func(f filter) bool {
		member, _ := subqueryOf(f.resolved)
		return containsKey(member.Elements(), d.version)
	})
}

// isAskedAgain reports whether anything after the dedup tests the condition's columns.
func isAskedAgain(d *dedup, condition *node) bool {
	later := slices.Concat(laterConditions(d.scope, "HAVING"), d.conditions("QUALIFY"))
	for _, reader := range d.readers {
		later = append(later, mapped(resolvedOf(reader.filters), d.lift)...)
	}
	asked := d.table.columnsIn(later...)
	return !slices.ContainsFunc(d.changingIn(condition), func(c *column) bool { return !slices.Contains(asked, c) })
}

func filterLatest(d *dedup, kept []*node, condition *node) *node {
	if d.isGrouped() {
		// argMax skips a NULL, which would be an older version's answer again.
		latest := sqlparse.Func("argMax", sqlparse.Func("ifNull", condition, sqlparse.Number(0)), d.version)
		return d.filteredBy(kept...).With("HAVING", sqlparse.And(append(conjuncts(d.Items("HAVING")...), latest)...))
	}
	versions := sqlparse.NewSelect(append(slices.Clone(d.keys), sqlparse.Func("max", d.version))...).
		With("FROM", d.source()).With("WHERE", sqlparse.And(kept...)).With("GROUP BY", d.keys...)
	narrowing := filtered(kept, func(n *node) bool { return !n.Contains(sqlparse.Select) })
	return d.filteredBy(append(narrowing, d.among(append(slices.Clone(d.keys), d.version), versions), condition)...)
}

func prewhereBeforeFinal(s *scope) *fault {
	d := dedup{scope: s}
	changing := d.changingIn(sqlparse.And(s.conditions("PREWHERE")...))
	if !s.table.isReplacing() || len(changing) == 0 {
		return nil
	}
	return &fault{
		evidence: fmt.Sprintf("%s can change, and PREWHERE filters it before FINAL picks the latest version. Old versions that match are returned.", listed(changing)),
		fix:      statements("This changes the result: WHERE is asked of the latest version.", s.rewritten(s.filteredBy(writtenOf(s.filters)...))),
	}
}
