package script

import (
	"fmt"
	"math"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/griddlehq/griddle/internal/model/query"
)

// Scope is what a script over rows can name.
type Scope struct {
	// HasValue lets it name _value, which is a float.
	HasValue bool
	// Field finds the numbers behind doc['name'].value.
	Field func(name string) (query.Operand, error)
	// Keyword finds the texts behind it, where it is compared with one.
	Keyword func(name string) (query.Operand, error)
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
	{"==", 2}: query.Equal, {"!=", 2}: query.Unequal, {"<", 2}: query.Below, {"<=", 2}: query.AtMost, {">", 2}: query.Above, {">=", 2}: query.NoLess,
	{"Cast.double", 1}: query.ToFloat, {"Cast.long", 1}: query.ToInt,
}

// compounds are made of other functions. A choice evaluates a part only if it decides the result, so a test can guard against a missing value.
var compounds = map[signature]func(parts ...query.Formula) query.Formula{
	// The engine's own log and exp are only estimates.
	{"Math.log", 1}: func(parts ...query.Formula) query.Formula {
		return query.Apply(query.Multiply, query.Apply(query.Log10, parts[0]), constant(math.Ln10))
	},
	{"Math.exp", 1}: func(parts ...query.Formula) query.Formula {
		return query.Apply(query.Power, constant(math.E), parts[0])
	},
	{"Math.round", 1}: func(parts ...query.Formula) query.Formula {
		return query.Apply(query.ToInt, query.Apply(query.RoundDown, query.Apply(query.Add, parts[0], constant(0.5))))
	},
	{"?", 3}:  func(parts ...query.Formula) query.Formula { return query.If(parts[0], parts[1], parts[2]) },
	{"&&", 2}: func(parts ...query.Formula) query.Formula { return query.If(parts[0], parts[1], constant(0)) },
	{"||", 2}: func(parts ...query.Formula) query.Formula { return query.If(parts[0], constant(1), parts[1]) },
	{"!", 1}:  func(parts ...query.Formula) query.Formula { return query.Apply(query.Equal, parts[0], constant(0)) },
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
		text, isText := node.Right.(*ast.StringNode)
		if field, found := inDoc(dotted(node.Left), ".value"); found && isText && (node.Operator == "==" || node.Operator == "!=") {
			operand, err := scope.Keyword(field)
			return query.Apply(rowFunctions[signature{node.Operator, 2}], isKeyword(operand, text.Value), constant(1)), err
		}
		name, arguments = node.Operator, []ast.Node{node.Left, node.Right}
	case *ast.ConditionalNode:
		name, arguments = "?", []ast.Node{node.Cond, node.Exp1, node.Exp2}
	case *ast.CallNode:
		name, arguments = dotted(node.Callee), node.Arguments
		if field, found := inDoc(name, ".size"); found && len(arguments) == 0 {
			operand, err := scope.Field(field)
			return query.CountOf(operand), err
		}
	default:
		name = dotted(node)
		if field, found := inDoc(name, ".value"); found {
			operand, err := scope.Field(field)
			return query.ValueOf(operand), err
		}
		if field, found := inDoc(name, ".empty"); found {
			operand, err := scope.Field(field)
			return query.Apply(query.Equal, query.CountOf(operand), constant(0)), err
		}
		if param, known := s.params[strings.TrimPrefix(name, "params.")]; known {
			return constant(param), nil
		}
		if name == "_value" && scope.HasValue {
			return query.Apply(query.ToFloat, query.Current(query.Float)), nil
		}
	}

	function, known := rowFunctions[signature{name, len(arguments)}]
	compound := compounds[signature{name, len(arguments)}]
	if !known && compound == nil || depth > maxFormulaDepth {
		return query.Formula{}, s.failure(fmt.Errorf("[%.50s] is not supported in a script over documents", node))
	}
	formulas := make([]query.Formula, len(arguments))
	for i, argument := range arguments {
		var err error
		if formulas[i], err = s.translate(argument, scope, depth+1); err != nil {
			return query.Formula{}, err
		}
	}
	if s.lucene && name == "/" {
		formulas[0] = query.Apply(query.ToFloat, formulas[0])
	}
	if compound != nil {
		return compound(formulas...), nil
	}
	return query.Apply(function, formulas...), nil
}

// isKeyword is 1 where the least value is the text, else 0, and missing without a value.
func isKeyword(operand query.Operand, text string) query.Formula {
	least := operand.Reduced(query.Least)
	passes := func(filter query.Filter) query.Formula { return query.ValueOf(query.Passing(least.Filter(filter))) }
	// To divide an integer by 0 gives a missing value.
	return query.Apply(query.Divide, passes(query.Is(least.Field, text)), passes(query.Exists{Field: least.Field}))
}

// OnlyField names the field of a script that is doc['name'].value and no more.
func (s *Script) OnlyField() (name string, found bool) {
	tree, err := s.parse()
	if err != nil {
		return "", false
	}
	return inDoc(dotted(tree), ".value")
}

// inDoc finds the field in a name such as doc.price.value.
func inDoc(name, member string) (field string, found bool) {
	field, begins := strings.CutPrefix(name, "doc.")
	field, ends := strings.CutSuffix(field, member)
	return field, begins && ends
}

func constant(number any) query.Formula {
	if whole, ok := number.(int); ok {
		return query.Constant(query.IntValue(int64(whole)))
	}
	return query.Constant(query.FloatValue(asFloat(number)))
}
