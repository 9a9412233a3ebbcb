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

// codeOf is a path's code. It is a hash that nobody can aim at another path's, so builds need not agree on anything.
func codeOf(path sqlast.Expr) sqlast.Expr { return sqlast.Call("sipHash64", path) }

func codesOf(paths sqlast.Expr) sqlast.Expr {
	const path = sqlast.Name("_sent")
	return sqlast.Call("arrayMap", sqlast.Lambda{Argument: path, Body: codeOf(path)}, paths)
}

// dictionary names the codes of one plan's paths, with the path rules applied or without.
type dictionary struct {
	text, where sqlast.Expr
	// cleans reports whether text differs from the path that was hashed.
	cleans  bool
	lookups *[]string
}

// dictionaries are a plan's two.
type dictionaries struct{ cleaned, sent *dictionary }

func (s *Source) dictionaries(spans []precompute.Span) dictionaries {
	from := s.Reach(spans[0].Span(spans[len(spans)-1].Window)).From
	where := sqlast.And(ownedBy(s.project.ID), sqlast.Op(lastHourColumn, sqlast.GreaterOrEqual, sqlast.Bind(clickhouse.Seconds(from))))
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
	all := sqlast.Subquery(d.selecting(sqlast.Call("tuple", sqlast.Fold("groupArray", codeColumn), sqlast.Fold("groupArray", d.text))))
	text := sqlast.Call("transform", code, sqlast.Element(all, 1), sqlast.Element(all, 2), literal(""))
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
	if identity := sqlast.Identity(passing.Where); !slices.Contains(*d.lookups, identity) {
		if len(*d.lookups) == maxLookups {
			return test(value.Expr)
		}
		*d.lookups = append(*d.lookups, identity)
	}
	return sqlast.Op(value.Code, sqlast.In, sqlast.Subquery(passing))
}

// OneOf implements query.Dictionary.
func (d *dictionary) OneOf(value query.Coded, list []query.Value) sqlast.Expr {
	switch {
	case d.cleans:
		return d.Test(value, func(text sqlast.Expr) sqlast.Expr { return query.OneOf(text, query.String, list) })
	case len(list) == 1:
		return sqlast.Op(value.Code, sqlast.Equal, codeOf(sqlast.Bind(list[0].Param())))
	default:
		return sqlast.Op(value.Code, sqlast.In, codesOf(sqlast.Bind(query.ListParam(query.String, list))))
	}
}
