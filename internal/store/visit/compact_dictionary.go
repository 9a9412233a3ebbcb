package visit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/query"
)

// maxLookups bounds the subqueries of one plan. Further tests read each row's text.
const maxLookups = 8

// dictionary names the codes of one plan's paths, with the path rules applied or without.
type dictionary struct {
	text, where sqlast.Expr
	// cleans reports whether text differs from the path that was numbered.
	cleans  bool
	lookups *[]string
}

// dictionaries are a plan's two.
type dictionaries struct{ cleaned, sent *dictionary }

func (s *Source) dictionaries(spans []precompute.Span) dictionaries {
	from := s.Reach(spans[0].Span(spans[len(spans)-1].Window)).From
	where := sqlast.And(ownedBy(s.project.ID), sqlast.Op(lastHourColumn, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Int(from.Unix()))))
	lookups := new([]string)
	return dictionaries{
		cleaned: &dictionary{text: s.cleaned(pathColumn), where: where, cleans: len(s.project.Settings.PathRules) > 0, lookups: lookups},
		sent:    &dictionary{text: pathColumn, where: where, lookups: lookups},
	}
}

// value spells a field that a column holds, as a code if it is a path.
func (d dictionaries) value(field query.Field, column sqlast.Expr) sqlast.Expr {
	switch {
	case !field.Path:
		return column
	case field == SentPage:
		return d.sent.coded(column)
	default:
		return d.cleaned.coded(column)
	}
}

func (d *dictionary) selecting(columns ...sqlast.Expr) sqlast.Select {
	return sqlast.Select{Columns: columns, From: compactPaths, Where: d.where}
}

func (d *dictionary) coded(code sqlast.Expr) query.Coded {
	// The engine runs a scalar subquery once however often it occurs, so the two arrays are in step.
	pairs := sqlast.Subquery(d.selecting(sqlast.Call("tuple", sqlast.Fold("groupArray", codeColumn), sqlast.Fold("groupArray", d.text))))
	text := sqlast.Call("transform", code, sqlast.Element(pairs, 1), sqlast.Element(pairs, 2), literal(""))
	if column, ok := code.(sqlast.Name); ok && !strings.HasPrefix(string(column), "_") {
		text = sqlast.Shared{Name: sqlast.Name(fmt.Sprintf("_text_%s_%t", column, d.cleans)), Value: text}
	}
	return query.Coded{Expr: text, Code: code, Dictionary: d}
}

// Names implements query.Dictionary.
func (d *dictionary) Names(code, text sqlast.Name) sqlast.Query {
	return d.selecting(sqlast.As(codeColumn, code), sqlast.As(d.text, text))
}

// Test implements query.Dictionary.
func (d *dictionary) Test(value query.Coded, test func(sqlast.Expr) sqlast.Expr) sqlast.Expr {
	passing := d.selecting(codeColumn)
	passing.Where = sqlast.And(passing.Where, test(d.text))
	if !d.mayLookUp(passing) {
		return test(value.Expr)
	}
	return sqlast.Op(value.Code, sqlast.In, sqlast.Subquery(passing))
}

// OneOf implements query.Dictionary.
func (d *dictionary) OneOf(value query.Coded, list []query.Value) sqlast.Expr {
	if code, ok := d.onlyCode(list); ok {
		return sqlast.Op(value.Code, sqlast.Equal, code)
	}
	return d.Test(value, func(text sqlast.Expr) sqlast.Expr { return query.OneOf(text, query.String, list) })
}

// onlyCode gives the code of a list's one path, or 0 if no event has it, unless other paths may be cleaned to it.
func (d *dictionary) onlyCode(list []query.Value) (sqlast.Expr, bool) {
	if d.cleans || len(list) != 1 {
		return nil, false
	}
	found := d.selecting(sqlast.Fold("max", codeColumn))
	found.Where = sqlast.And(found.Where, query.OneOf(pathColumn, query.String, list))
	return scalar(found), d.mayLookUp(found)
}

func (d *dictionary) mayLookUp(subquery sqlast.Select) bool {
	identity := sqlast.Identity(subquery.Where)
	if !slices.Contains(*d.lookups, identity) && len(*d.lookups) < maxLookups {
		*d.lookups = append(*d.lookups, identity)
	}
	return slices.Contains(*d.lookups, identity)
}
