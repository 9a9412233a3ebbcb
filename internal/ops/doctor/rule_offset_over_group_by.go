package doctor

import (
	"strconv"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// offsetOverGroupBy finds paging through an aggregate, which is computed whole for every page.
func offsetOverGroupBy(_ *exam, s *scope) *fault {
	limit, offset := s.paging()
	if offset == nil || offset.IsValue("0") || !pagesGroups(s) {
		return nil
	}
	selection := s.With("OFFSET")
	if limit != nil {
		selection = selection.With("LIMIT", sum(limit, offset))
	}
	if missing := missingTieBreaks(s); len(missing) > 0 {
		selection = selection.With("ORDER BY", withTieBreaks(s, missing)...)
	}
	return &fault{
		saving:   unmeasured,
		evidence: "OFFSET pages through a GROUP BY. Every page scans and aggregates everything again, and rows slip between pages as the data changes.",
		fix:      statements("Ask once for all the pages so far, and for more with a larger limit.", s.rewritten(selection)),
	}
}

func pagesGroups(s *scope) bool {
	return s.Clause("GROUP BY") != nil || s.from != nil && s.from.Clause("LIMIT") == nil && pagesGroups(s.from)
}

func sum(a, b *node) *node {
	first, firstErr := strconv.ParseUint(a.Name, 10, 62)
	second, secondErr := strconv.ParseUint(b.Name, 10, 62)
	if firstErr != nil || secondErr != nil {
		return sqlparse.Build("%s + %s", a, b)
	}
	return sqlparse.Number(first + second)
}
