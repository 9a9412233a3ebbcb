package sqlast

import "slices"

// Shared is a long expression that a SELECT may use many times. The SELECT
// spells it once, in a WITH clause, so within one its Name must stand for one Value.
type Shared struct {
	Name  Name
	Value Expr
}

func (s Shared) print(p *printer) {
	if p.shared == nil {
		s.Value.print(p)
		return
	}
	if !slices.ContainsFunc(*p.shared, func(known Shared) bool { return known.Name == s.Name }) {
		*p.shared = append(*p.shared, s)
	}
	s.Name.print(p)
}

// withShared prints a SELECT, and puts before it the Shared expressions that it turned out to use.
func (p *printer) withShared(printSelect func()) {
	outer, start := p.shared, p.text.Len()
	var used []Shared
	p.shared = &used
	printSelect()
	p.shared = outer
	if len(used) == 0 {
		return
	}
	body := string(p.text.Bytes()[start:])
	p.text.Truncate(start)
	definitions := make([]Expr, len(used))
	for i, shared := range used {
		definitions[i] = As(shared.Value, shared.Name)
	}
	p.write("WITH ")
	p.list(definitions)
	p.line(body)
}
