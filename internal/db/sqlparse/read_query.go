package sqlparse

import "slices"

// Clauses are in the order that they are printed. "LIMIT n BY x" is the two
// clauses "LIMIT BY" and "BY", and "LIMIT n OFFSET m" is printed "LIMIT m, n".
var (
	selectClauses = []string{
		"WITH", "SELECT", "FROM", "PREWHERE", "WHERE", "GROUP BY", "WITH ROLLUP", "WITH CUBE", "WITH TOTALS", "HAVING", "WINDOW",
		"QUALIFY", "ORDER BY", "LIMIT BY", "BY", "LIMIT", "WITH TIES", "OFFSET", "SETTINGS",
	}
	windowClauses = []string{"PARTITION BY", "ORDER BY", "ROWS", "RANGE", "GROUPS"}
	outputClauses = []string{"INTO OUTFILE", "FORMAT", "SETTINGS"}
	bareClauses   = []string{"WITH ROLLUP", "WITH CUBE", "WITH TOTALS", "WITH TIES"}
	setOperators  = []string{"UNION", "INTERSECT", "EXCEPT SELECT", "EXCEPT ( SELECT", "EXCEPT ( WITH", "EXCEPT ( (", "EXCEPT ALL", "EXCEPT DISTINCT"}
)

func (r *reader) statement() Statement {
	if r.at("SELECT", "WITH", "(") {
		query := r.primary()
		return Statement{query.bare(), join(Phrase, "", " ", "", r.clauses(outputClauses))}
	}
	var terms []*Node
	for r.next < len(r.tokens) {
		if !r.take(",") && !r.take(")") && !r.take("]") {
			terms = append(terms, r.expression())
		}
	}
	return Statement{Root: r.finish(&Node{Kind: Phrase, Args: terms}, 0)}
}

func (r *reader) selectQuery() *Node {
	start := r.peek(0).Start
	return r.finish(&Node{Kind: Select, Args: r.clauses(selectClauses)}, start)
}

func (r *reader) union(first *Node) *Node {
	queries := []*Node{first}
	for r.at(setOperators...) {
		r.next++
		_ = r.take("ALL") || r.take("DISTINCT")
		if start := r.peek(0).Start; r.take("(") {
			queries = append(queries, r.bracketed(start))
		} else {
			queries = append(queries, r.selectQuery())
		}
	}
	if len(queries) == 1 {
		return first
	}
	return r.finish(&Node{Kind: Union, Args: queries}, first.start)
}

// clauses takes a keyword only after a whole item, and only in its order, so a
// column named LIMIT and the FROM of WITH FILL do not start a clause.
func (r *reader) clauses(names []string) (clauses []*Node) {
	for {
		index := slices.IndexFunc(names, func(name string) bool { return r.at(name) })
		if index < 0 {
			return clauses
		}
		clause, start := &Node{Kind: Clause, Name: names[index]}, r.peek(0).Start
		r.take(clause.Name)
		rest := names[index+1:]
		switch clause.Name {
		case "WITH":
			r.take("RECURSIVE")
		case "SELECT":
			r.take("DISTINCT")
		case "BY":
			clauses[len(clauses)-1].Name = "LIMIT BY"
		case "LIMIT":
			rest = selectClauses[slices.Index(selectClauses, "BY"):]
		}
		if !slices.Contains(bareClauses, clause.Name) {
			clause.Args = r.list(func() bool {
				return r.at(rest...) || r.at(setOperators...) || r.at(outputClauses...)
			})
		}
		clauses, names = append(clauses, r.finish(clause, start)), rest
	}
}
