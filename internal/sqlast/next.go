package sqlast

// Next is Value in the row that follows within a partition, or Last in its final row.
type Next struct {
	Value, Last          Expr
	PartitionBy, OrderBy []Expr
}

func (n Next) print(p *printer) {
	Call("leadInFrame", n.Value, Int(1), n.Last).print(p)
	p.write(" OVER (PARTITION BY ")
	p.list(n.PartitionBy)
	p.write(" ORDER BY ")
	p.list(n.OrderBy)
	p.write(" ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)")
}
