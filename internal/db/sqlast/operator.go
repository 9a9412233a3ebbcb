package sqlast

// Operator stands between its operands.
type Operator string

// The operators.
const (
	Equal          Operator = "="
	NotEqual       Operator = "!="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
	In             Operator = "IN"
	Plus           Operator = "+"
	Minus          Operator = "-"
	Times          Operator = "*"
	Over           Operator = "/"

	and Operator = "AND"
	or  Operator = "OR"
)

// Op joins left and right with an operator.
func Op(left Expr, operator Operator, right Expr) Expr { return infix{operator, []Expr{left, right}} }

type infix struct {
	operator Operator
	operands []Expr
}

// And holds when all conditions do. It leaves out those that are nil.
func And(conditions ...Expr) Expr { return connect(and, true, conditions) }

// Or holds when any condition does.
func Or(conditions ...Expr) Expr { return connect(or, false, conditions) }

// Not negates a condition.
func Not(condition Expr) Expr {
	if constant, ok := condition.(Bool); ok {
		return !constant
	}
	return Call("not", condition)
}

// IsTrue reports whether condition is absent or the constant true.
func IsTrue(condition Expr) bool {
	constant, ok := condition.(Bool)
	return condition == nil || ok && bool(constant)
}

func connect(operator Operator, neutral Bool, conditions []Expr) Expr {
	var operands []Expr
	for _, condition := range conditions {
		switch condition := condition.(type) {
		case nil:
		case Bool:
			if condition != neutral {
				return condition
			}
		case infix:
			if condition.operator == operator {
				operands = append(operands, condition.operands...)
			} else {
				operands = append(operands, condition)
			}
		default:
			operands = append(operands, condition)
		}
	}
	switch len(operands) {
	case 0:
		return neutral
	case 1:
		return operands[0]
	default:
		return infix{operator, operands}
	}
}

func (i infix) connects() bool { return i.operator == and || i.operator == or }

func (i infix) print(p *printer) {
	for position, operand := range i.operands {
		if position > 0 {
			p.write(" " + string(i.operator) + " ")
		}
		if inner, ok := operand.(infix); ok && (inner.connects() || !i.connects()) {
			p.parenthesized([]Expr{inner})
		} else {
			operand.print(p)
		}
	}
}
