package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// resolveSubqueries runs each "column IN (SELECT text FROM a Distributed table)" of a mutation now. Every
// replica would run it when its turn came, and one that lags would then find other rows, or none.
//
// Such texts are people's ids, and Keeper holds a mutation long after it has ended. So it gets salted hashes.
func (db *DB) resolveSubqueries(ctx context.Context, s clickhouse.Statement) (clickhouse.Statement, error) {
	const salt = "{subquery_salt:String}"
	params := clickhouse.Params{"subquery_salt": clickhouse.String(rand.Text())}
	maps.Copy(params, s.Params)
	tokens := slices.Collect(sqlparse.Tokens(s.SQL))
	var resolved strings.Builder
	copied := 0
	for i := 0; i+2 < len(tokens); i++ {
		column := tokens[i]
		if !column.IsIdentifier() || !strings.EqualFold(tokens[i+1].Text, "IN") || tokens[i+2].Text != "(" {
			continue
		}
		end := closing(tokens, i+2)
		subquery := s.SQL[tokens[i+2].End:tokens[end].Start]
		_, from, _ := sqlparse.FindKeywords(subquery, "FROM")
		if sqlparse.TargetOf(clickhouse.Statement{SQL: "FROM " + from, Params: s.Params}, "FROM").Database != db.database {
			continue
		}
		hashes, err := clickhouse.Values[uint64](ctx, db, clickhouse.Statement{
			SQL: "SELECT sipHash64(concat(" + salt + ", text)) FROM (" + subquery + ") AS found (text)", Params: params, Tag: s.Tag,
		})
		if err != nil {
			return s, err
		}
		name := fmt.Sprint("subquery_", i)
		params[name] = clickhouse.Uints(hashes)
		fmt.Fprintf(&resolved, "%ssipHash64(concat(%s, %s)) IN {%s:Array(UInt64)}", s.SQL[copied:column.Start], salt, column.Text, name)
		copied, i = tokens[end].End, end
	}
	s.SQL, s.Params = resolved.String()+s.SQL[copied:], params
	return s, nil
}

// closing finds the parenthesis that matches the one at a position.
func closing(tokens []sqlparse.Token, at int) int {
	for depth := 0; at < len(tokens)-1; at++ {
		if tokens[at].Text == "(" {
			depth++
		} else if tokens[at].Text == ")" {
			if depth--; depth == 0 {
				break
			}
		}
	}
	return at
}
