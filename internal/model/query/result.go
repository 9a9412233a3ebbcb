package query

// Result answers a Node. Results are shared through the cache: never change one.
type Result struct {
	Metrics   map[string]Value
	Groupings map[string]*Groups
}

// Groups answers a Grouping.
type Groups struct {
	// Rows are ranked and cut.
	Rows []Group
	// Count is how many groups there were before the cut.
	Count int64
	// Totals holds the metrics that Grouping.Totals names.
	Totals map[string]Value
}

// Group is one value of a grouping's keys, and the answer for its rows.
type Group struct {
	Key []Value
	Result
}

// Others is the part of an integer total that lies in the groups that were cut.
func (g *Groups) Others(metric string) int64 {
	others := g.Totals[metric].Int()
	for _, row := range g.Rows {
		others -= row.Metrics[metric].Int()
	}
	return others
}

// ByKey indexes the rows by their first key. A key that is absent gives the
// zero Result, whose metrics all read as null.
func (g *Groups) ByKey() map[Value]Result {
	rows := make(map[Value]Result, len(g.Rows))
	for _, row := range g.Rows {
		rows[row.Key[0]] = row.Result
	}
	return rows
}

// Bytes estimates the memory that the result holds.
func (r Result) Bytes() int {
	const perMap, perValue = 400, 80
	size := perMap + perValue*len(r.Metrics)
	for _, value := range r.Metrics {
		size += len(value.text)
	}
	for _, groups := range r.Groupings {
		size += perMap
		for _, row := range groups.Rows {
			size += row.Bytes()
			for _, key := range row.Key {
				size += perValue + len(key.text)
			}
		}
	}
	return size
}
