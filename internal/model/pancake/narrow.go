package pancake

import (
	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// inGroup gives a scan's row as a filter and the stack's first keys leave it, and the filter's condition.
func (s *Stack) inGroup(scan Scan, keyEnd int, filter query.Filter) (query.Row, sqlast.Expr) {
	if scan.Narrow == nil {
		return scan.Row, query.Condition(filter, scan.Row)
	}
	var group query.All
	for i, key := range s.keys[:min(keyEnd, len(s.keys))] {
		if key.Shape().Multi {
			group = append(group, hasKey{key, s.Query.Window, keyName(i)})
		}
	}
	return scan.Narrow(group, filter)
}

// hasKey keeps what belongs in the group that a repeated key has been unfolded into.
type hasKey struct {
	key      query.Key
	window   calendar.Window
	unfolded sqlast.Name
}

func (f hasKey) Condition(row query.Row) sqlast.Expr {
	keys := sqlast.Cast(f.key.Expr(row, f.window), "Array(Nullable("+f.key.Shape().Type()+"))")
	return sqlast.Call("if", sqlast.Call("isNull", f.unfolded), sqlast.Call("empty", keys), sqlast.Call("has", keys, f.unfolded))
}
