package visit

import (
	"slices"

	"github.com/griddlehq/griddle/internal/base/urlpath"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// SentPage is Page before the path rules.
var SentPage = text("sent_page")

func isPath(field string) bool {
	return slices.Contains([]string{"page", "sent_page", "previous_page", "entry_page", "exit_page", "property:$pathname"}, field)
}

// cleaned applies the project's path rules to a column, each to the result of the one before.
func (s *Source) cleaned(column sqlast.Name) sqlast.Expr {
	rules := s.project.Settings.PathRules
	if len(rules) == 0 {
		return column
	}
	var path sqlast.Expr = column
	for _, rule := range rules {
		path = sqlast.Call("replaceRegexpAll", path, literal(urlpath.DecodePattern(rule.Pattern)), literal(urlpath.Decode(rule.Replacement)))
	}
	return sqlast.Shared{Name: "_cleaned_" + column, Value: path}
}

// OnEitherPage makes a filter's tests of Page hold for the page as it was sent,
// too. A goal names a page of its own, which a later path rule must not take from it.
func (s *Source) OnEitherPage(filter query.Filter) query.Filter {
	if len(s.project.Settings.PathRules) == 0 {
		return filter
	}
	return query.ReplaceLeaves(filter, func(leaf query.Filter) query.Filter {
		if !slices.Contains(query.FieldsOf(leaf), Page) {
			return leaf
		}
		return query.Any{onSentPage{leaf}, leaf}
	})
}

type onSentPage struct{ test query.Filter }

func (f onSentPage) Condition(row query.Row) sqlast.Expr {
	return f.test.Condition(func(query.Field) sqlast.Expr { return row(SentPage) })
}
