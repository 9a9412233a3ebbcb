package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// unstableLimit finds a top-N whose last rows are whichever of the tied ones came first.
func unstableLimit(_ *exam, s *scope) *fault {
	limit, _ := s.paging()
	ranksWithinGroups := s.Clause("LIMIT BY") != nil && s.isGrouped()
	if limit == nil && !ranksWithinGroups || s.Clause("WITH TIES") != nil || s.Clause("ORDER BY") == nil {
		return nil
	}
	missing := missingTieBreaks(s)
	if len(missing) == 0 {
		return nil
	}
	return &fault{
		evidence: fmt.Sprintf("Rows can tie on %s, so which of them the LIMIT keeps changes from run to run.",
			listed(mapped(s.Items("ORDER BY"), func(item *node) *node {
				if term := item.Terms()[0]; !term.Of(sqlparse.Literal) {
					return term
				}
				return s.term(item)
			}))),
		fix: statements("", s.rewritten(s.With("ORDER BY", withTieBreaks(s, missing)...))),
	}
}

func withTieBreaks(s *scope, missing []*node) []*node {
	return append(slices.Clone(s.Items("ORDER BY")), mapped(missing, func(key *node) *node {
		for _, item := range s.Items("SELECT") {
			if item.Alias != "" && s.resolve(item).Key() == key.Key() {
				return sqlparse.Named(item.Alias)
			}
		}
		return key
	})...)
}

// missingTieBreaks are what the scope would have to sort by too, for its order to be total.
func missingTieBreaks(s *scope) []*node {
	order := s.terms("ORDER BY")
	var settled []*node
	for _, term := range slices.Concat(order, s.pinned()) {
		settled = append(settled, term.Elements()...)
	}
	if limit, _ := s.paging(); limit == nil {
		settled = append(settled, s.terms("BY")...)
	}
	unsettled := func(n *node) bool {
		// In a join, "u.name" and "name" are one column.
		sameName := func(term *node) bool {
			return n.Of(sqlparse.Name) && term.Of(sqlparse.Name) && n.Name == term.Name && min(len(n.Path), len(term.Path)) == 1
		}
		coarser := s.table != nil && n.Of(sqlparse.Call) && !n.Contains(sqlparse.Name) && len(aggregatesIn(n)) == 0 && s.table.fixedBy(n, settled)
		return !computable(n, settled) && !slices.ContainsFunc(settled, sameName) && !coarser
	}
	if len(order) > 0 && order[0].IsWord("ALL") || !slices.ContainsFunc(s.outputs(), unsettled) {
		return nil // Rows that tie look the same.
	}
	switch {
	case s.isGrouped():
		return filtered(s.groupKeys(), unsettled)
	case s.IsDistinct():
		return filtered(s.outputs(), func(n *node) bool { return unsettled(n) && !n.IsWord("*") })
	case s.joined:
		return nil
	case s.from != nil:
		return missingKeysOfSubquery(s.from, mapped(settled, s.from.lift))
	case s.table != nil:
		return missingRowID(s, order)
	}
	return nil
}

// missingKeysOfSubquery names the group keys as the subquery's reader sees them.
func missingKeysOfSubquery(inner *scope, settled []*node) (missing []*node) {
	for _, key := range inner.groupKeys() {
		at := indexOfKey(inner.outputs(), key)
		if at < 0 || computable(key, append(inner.pinned(), settled...)) {
			continue
		}
		if item := inner.Items("SELECT")[at]; item.Alias != "" {
			missing = append(missing, sqlparse.Named(item.Alias))
		} else if item.Of(sqlparse.Name) {
			missing = append(missing, sqlparse.Named(item.Name))
		}
	}
	return missing
}

// missingRowID is cautious, as a table does not say what is unique. It lets the latest rows by time pass, unless they are paged.
func missingRowID(s *scope, order []*node) []*node {
	t := s.table
	_, offset := s.paging()
	if len(order) != 1 || !order[0].Of(sqlparse.Column) {
		return nil
	}
	by := t.columnOf(order[0])
	if by.looksLikeID() || by.looksLikeVersion() || by == t.version() || by.isTime() && offset == nil || t.fixedBy(sqlparse.Tuple(t.sortKey...), append(s.pinned(), order...)) && t.isReplacing() {
		return nil
	}
	if t.isReplacing() {
		return mapped(filtered(t.sortKey, func(key *node) bool { return !containsKey(append(s.pinned(), order...), key) }), s.local)
	}
	for _, c := range t.columns {
		if c.looksLikeID() && len(words(c.name)) == 1 && c.endsWith("id", "uuid") && !containsKey(s.pinned(), c.node()) {
			return []*node{s.ref(c)}
		}
	}
	return nil
}
