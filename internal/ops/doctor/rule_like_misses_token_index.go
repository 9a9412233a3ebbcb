package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

var (
	// wholeToken finds a word of a pattern that no wildcard touches. Only such a word can be looked up.
	wholeToken = regexp.MustCompile(`(^|[^[:alnum:]%_])[[:alnum:]]+($|[^[:alnum:]%_])`)
	loneWord   = regexp.MustCompile(`^%[[:alnum:]]+%$`)
)

// likeMissesTokenIndex finds a LIKE that reads every granule though its column has an index
// of tokens: its pattern has no whole word, or the index is of the column in lower case.
func likeMissesTokenIndex(e *exam, s *scope) *fault {
	if s.table == nil {
		return nil
	}
	conditions := resolvedOf(s.filters)
	for _, like := range filtered(conditions, func(n *node) bool { return n.Is("like", "ilike") }) {
		for _, i := range s.table.indexes {
			lookup := tokenLookup(s, like, i)
			if lookup == nil {
				continue
			}
			found := &fault{
				saving: unmeasured, evidence: fmt.Sprintf("The index %s is of %s, and cannot serve %s.", sqlparse.Named(i.name), listed(i.expressions), like),
				fix: statements("", s.rewritten(s.alsoFilteredBy(lookup))),
			}
			if lookup.Is("hasToken") {
				// Where the pattern finds parts of words, those are taken to be meant.
				if share, ok := e.selectivity(s, sqlparse.Func("not", lookup), conditions); ok && share > 0 {
					continue
				}
				found.evidence = fmt.Sprintf("%s could match inside a word, so the index %s, which has whole words, cannot serve it.", like, sqlparse.Named(i.name))
				found.fix.remark = "This changes the result where the text is only part of a word. hasToken takes it without the % signs."
			}
			// A text index can serve more than that in some versions, so only a measurement tells.
			if measured, halves := e.measureSaving(s, found, lookup); halves || !measured && i.kind == "tokenbf_v1" {
				return found
			}
		}
	}
	return nil
}

// tokenLookup is a condition that the index can serve and that the LIKE stands for, or nil.
func tokenLookup(s *scope, like *node, i *index) *node {
	subject, pattern := like.Arg(0), like.Arg(1)
	if pattern.Is("CAST", "_CAST") {
		pattern = pattern.Arg(0)
	}
	// Outside ASCII, ILIKE and lower disagree.
	isPlain := pattern.IsString() && !strings.ContainsFunc(pattern.Name, func(r rune) bool { return r == '\\' || r > unicode.MaxASCII })
	if !isPlain || i.kind != "tokenbf_v1" && i.kind != "text" || hasNgramIndex(s.table, subject) {
		return nil
	}
	cased := func(n *node) *node { return n }
	if like.Is("ilike") || !containsKey(i.expressions, subject) {
		cased = func(n *node) *node { return sqlparse.Func("lower", n) }
	}
	indexed := cased(subject)
	searched := slices.ContainsFunc(s.filters, func(f filter) bool { return f.resolved != like && searchesTokens(f.resolved, indexed) })
	switch {
	case !containsKey(i.expressions, indexed) || searched:
		return nil
	case loneWord.MatchString(pattern.Name):
		return sqlparse.Func("hasToken", indexed, cased(pattern.Excerpt(strings.Trim(pattern.Name, "%"))))
	case indexed != subject && wholeToken.MatchString(pattern.Name):
		return sqlparse.Infix(indexed, "LIKE", cased(pattern))
	}
	return nil
}

func hasNgramIndex(t *table, expression *node) bool {
	return slices.ContainsFunc(t.indexes, func(i *index) bool { return i.kind == "ngrambf_v1" && containsKey(i.expressions, expression) })
}

// searchesTokens reports whether the condition already lets an index of the expression skip granules.
func searchesTokens(condition, indexed *node) bool {
	byWord := condition.Is("like") && condition.Arg(1).Find(func(n *node) bool { return n.IsString() && wholeToken.MatchString(n.Name) }) != nil
	return condition.Arg(0).Key() == indexed.Key() && (byWord || condition.Is("hasToken", "hasAllTokens", "hasAnyTokens", "equals"))
}
