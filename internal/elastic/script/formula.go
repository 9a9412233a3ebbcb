package script

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/griddlehq/griddle/internal/query"
)

// Scope is what a script over rows can name.
type Scope struct {
	// HasValue lets it name _value, which is a float.
	HasValue bool
	// Field finds the numbers behind doc['name'].value.
	Field func(name string) (query.Operand, error)
}

type signature struct {
	name      string
	arguments int
}

var rowFunctions = map[signature]query.Function{
	{"+", 2}: query.Add, {"-", 2}: query.Subtract, {"*", 2}: query.Multiply, {"/", 2}: query.Divide, {"%", 2}: query.Remainder,
	{"-", 1}: query.Negate, {"Math.abs", 1}: query.Absolute, {"Math.floor", 1}: query.RoundDown, {"Math.ceil", 1}: query.RoundUp,
	{"Math.sqrt", 1}: query.SquareRoot, {"Math.log10", 1}: query.Log10, {"Math.pow", 2}: query.Power,
	{"Math.min", 2}: query.Smaller, {"Math.max", 2}: query.Larger,
}

// maxFormulaDepth keeps a formula well inside the depth that the database parses.
const maxFormulaDepth = 30

// Formula translates a script of arithmetic.
func (s *Script) Formula(scope Scope) (query.Formula, error) {
	tree, err := s.parse()
	if err != nil {
		return query.Formula{}, err
	}
	return s.translate(tree, scope, 0)
}

func (s *Script) translate(node ast.Node, scope Scope, depth int) (query.Formula, error) {
	var name string
	var arguments []ast.Node
	switch node := node.(type) {
	case *ast.IntegerNode:
		return constant(node.Value), nil
	case *ast.FloatNode:
		return constant(node.Value), nil
	case *ast.UnaryNode:
		name, arguments = node.Operator, []ast.Node{node.Node}
	case *ast.BinaryNode:
		name, arguments = node.Operator, []ast.Node{node.Left, node.Right}
	case *ast.CallNode:
		name, arguments = dotted(node.Callee), node.Arguments
	default:
		name = dotted(node)
		field, inDoc := strings.CutPrefix(name, "doc.")
		if field, isValue := strings.CutSuffix(field, ".value"); inDoc && isValue {
			operand, err := scope.Field(field)
			return query.ValueOf(operand), err
		}
		if param, known := s.params[strings.TrimPrefix(name, "params.")]; known {
			return constant(param), nil
		}
		if name == "_value" && scope.HasValue {
			return query.Apply(query.ToFloat, query.Current(query.Float)), nil
		}
	}

	function, known := rowFunctions[signature{name, len(arguments)}]
	if !known || depth > maxFormulaDepth {
		return query.Formula{}, s.failure(fmt.Errorf("[%.50s] is not supported in a script over documents", node))
	}
	formulas := make([]query.Formula, len(arguments))
	for i, argument := range arguments {
		var err error
		if formulas[i], err = s.translate(argument, scope, depth+1); err != nil {
			return query.Formula{}, err
		}
	}
	return query.Apply(function, formulas...), nil
}

func constant(number any) query.Formula {
	if whole, ok := number.(int); ok {
		return query.Constant(query.IntValue(int64(whole)))
	}
	return query.Constant(query.FloatValue(asFloat(number)))
}
