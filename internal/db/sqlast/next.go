package sqlast

// Next is Value in the row that follows within a partition, or Last in its final row.
type Next struct {
	Value, Last          Expr
	PartitionBy, OrderBy []Expr
}

// Previous is Value in the row before within a partition, or First in its first row.
type Previous struct {
	Value, First         Expr
	PartitionBy, OrderBy []Expr
}

func (n Next) print(p *printer) {
	p.over(Call("leadInFrame", n.Value, Int(1), n.Last), n.PartitionBy, n.OrderBy, "CURRENT ROW AND 1 FOLLOWING")
}

func (v Previous) print(p *printer) {
	p.over(Call("lagInFrame", v.Value, Int(1), v.First), v.PartitionBy, v.OrderBy, "1 PRECEDING AND CURRENT ROW")
}

func (p *printer) over(function Expr, partitionBy, orderBy []Expr, frame string) {
	function.print(p)
	p.write(" OVER (PARTITION BY ")
	p.list(partitionBy)
	p.write(" ORDER BY ")
	p.list(orderBy)
	p.write(" ROWS BETWEEN " + frame + ")")
}
