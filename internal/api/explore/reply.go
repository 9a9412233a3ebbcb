package explore

import (
	"math/big"

	"github.com/griddlehq/griddle/internal/model/query"
)

// Node is the answer for all rows, or for one group's.
type Node struct {
	Key      Value            `json:"key,omitempty" doc:"The group's value, the start of its bucket or the name of its range. null holds the rows that have no value."`
	Measures map[string]Value `json:"measures"`
	// The rest is there if a level lies below.
	Groups     []Node           `json:"groups,omitzero"`
	GroupCount *int64           `json:"group_count,omitempty" doc:"How many groups have rows, listed or not."`
	Total      map[string]Value `json:"total,omitzero" doc:"The counts and sums of the level below, added over all its groups."`
	Others     map[string]Value `json:"others,omitzero" doc:"The part of total that is in the groups that the limit cut."`
}

// reply takes the zero Result for a group with no rows.
func (l *level) reply(result query.Result) Node {
	node := Node{Measures: make(map[string]Value, len(l.measures))}
	for _, m := range l.measures {
		node.Measures[m.Name] = m.printed(result.Metrics[m.Name])
	}
	if l.below == nil {
		return node
	}
	groups := result.Groupings[groupsName]
	if groups == nil {
		groups = &query.Groups{}
	}
	node.Groups, node.GroupCount = l.below.groups(groups), new(groups.Count)
	node.Total, node.Others = map[string]Value{}, map[string]Value{}
	for _, m := range l.below.measures {
		if m.adds {
			node.Total[m.Name], node.Others[m.Name] = m.printed(groups.Totals[m.Name]), m.others(groups)
		}
	}
	return node
}

func (l *level) groups(found *query.Groups) []Node {
	rows := found.Rows
	if l.every != nil {
		byKey := found.ByKey()
		rows = make([]query.Group, len(l.every))
		for i, key := range l.every {
			rows[i] = query.Group{Key: []query.Value{key}, Result: byKey[key]}
		}
	}
	nodes := make([]Node, len(rows))
	for i, row := range rows {
		nodes[i] = l.reply(row.Result)
		nodes[i].Key = l.printKey(row.Key[0])
	}
	return nodes
}

func (m measure) printed(value query.Value) Value {
	if value.IsNull() {
		return m.ofNoRows
	}
	return m.print(value)
}

func (m measure) others(groups *query.Groups) Value {
	total := groups.Totals[m.Name]
	if groups.Count == int64(len(groups.Rows)) {
		// Taking floats from their own sum would leave a crumb.
		return m.ofNoRows
	}
	// It goes by the printed digits: in floats 0.3 - 0.1 is not 0.2, and the rest of an Int64 need not fit one.
	rest, isFinite := new(big.Rat).SetString(string(m.printed(total)))
	for _, row := range groups.Rows {
		listed, ok := new(big.Rat).SetString(string(m.printed(row.Metrics[m.Name])))
		if isFinite = isFinite && ok; isFinite {
			rest.Sub(rest, listed)
		}
	}
	switch {
	case !isFinite:
		return null
	case total.Kind() == query.Float:
		nearest, _ := rest.Float64()
		return m.print(query.FloatValue(nearest))
	default:
		return Value(rest.RatString())
	}
}
