package profile

import (
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// criteria are what a list asks of a person. They are spelled twice: loosely for
// the narrow columns, and exactly for a person who has been loaded.
type criteria struct {
	search string
	pairs  []pair
}

type pair struct{ name, text string }

func parseCriteria(request ListRequest) (criteria, error) {
	parsed := criteria{search: strings.TrimSpace(request.Search)}
	for _, property := range request.Properties {
		name, text, found := strings.Cut(property, ":")
		switch {
		case property == "":
		case !found:
			return criteria{}, query.Invalidf("property", "%.64q is not NAME:VALUE", property)
		default:
			parsed.pairs = append(parsed.pairs, pair{name, text})
		}
	}
	return parsed, nil
}

func (c criteria) condition() sqlast.Expr {
	conditions := []sqlast.Expr{sqlast.Call("empty", sqlast.Name("person"))}
	if c.search != "" {
		place := sqlast.Call("position", sqlast.Name("search_text"), sqlast.Bind(clickhouse.String(strings.ToLower(c.search))))
		isAlias := sqlast.Call("has", sqlast.Name("aliases"), sqlast.Bind(clickhouse.String(c.search)))
		conditions = append(conditions, sqlast.Or(sqlast.Op(place, sqlast.Greater, sqlast.Int(0)), isAlias))
	}
	for _, p := range c.pairs {
		wanted := sqlast.Call("toUInt32", sqlast.Bind(clickhouse.Uint(uint64(term(p.name, p.text)))))
		conditions = append(conditions, sqlast.Call("has", sqlast.Name("terms"), wanted))
	}
	return sqlast.And(conditions...)
}

func (c criteria) metBy(r *record) bool {
	found := strings.Contains(r.searchText(), strings.ToLower(c.search)) || slices.Contains(r.aliases, c.search)
	return r.exists && r.person == "" && found && !slices.ContainsFunc(c.pairs, func(p pair) bool {
		value, has := r.properties[p.name]
		return !has || value.Text() != p.text
	})
}
