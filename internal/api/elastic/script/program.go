package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// Program is a script that is ready to run, on one goroutine.
type Program struct {
	script    *Script
	compiled  *vm.Program
	variables map[string]any
	params    map[string]any
	absent    map[string]bool
}

// Compile readies a script that may use those variables, bare or under params, and a window as "values".
func (s *Script) Compile(variables []string) (*Program, error) {
	p := &Program{script: s, params: maps.Clone(s.params), absent: map[string]bool{}}
	for _, name := range variables {
		p.params[name] = 0.0
	}
	p.variables = map[string]any{"params": p.params, "null": nil, "values": []float64(nil)}
	p.variables["?"] = func(name string) bool { return p.absent[name] }
	maps.Copy(p.variables, library)
	maps.Copy(p.variables, p.params)
	if s.lucene {
		p.variables["/"] = binary(func(a, b float64) float64 { return a / b })
	}

	tree, err := s.parse()
	if err != nil {
		return nil, err
	}
	if err := p.check(tree); err != nil {
		return nil, s.failure(err)
	}
	if p.compiled, err = expr.Compile(s.source, expr.Patch(asJava{}), expr.DisableAllBuiltins()); err != nil {
		return nil, s.failure(err)
	}
	return p, nil
}

var (
	unaryOperators  = []string{"-", "+", "!"}
	binaryOperators = []string{"+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "&&", "||"}
)

// check refuses what expr has and Painless has not, or means differently. With it goes every loop.
func (p *Program) check(node ast.Node) error {
	var below []ast.Node
	known := true
	switch node := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
	case *ast.UnaryNode:
		known, below = slices.Contains(unaryOperators, node.Operator), []ast.Node{node.Node}
	case *ast.BinaryNode:
		known, below = slices.Contains(binaryOperators, node.Operator), []ast.Node{node.Left, node.Right}
	case *ast.ConditionalNode:
		below = []ast.Node{node.Cond, node.Exp1, node.Exp2}
	case *ast.VariableDeclaratorNode:
		if _, taken := p.variables[node.Name]; taken {
			return fmt.Errorf("[%.50s] is already defined", node.Name)
		}
		p.variables[node.Name], below = nil, []ast.Node{node.Value, node.Expr}
		defer delete(p.variables, node.Name)
	case *ast.CallNode:
		below = append([]ast.Node{node.Callee}, node.Arguments...)
	case *ast.IdentifierNode:
		_, known = p.variables[node.Value]
	case *ast.MemberNode:
		owner, _ := p.variables[dotted(node.Node)].(map[string]any)
		property, named := node.Property.(*ast.StringNode)
		known = named && owner[property.Value] != nil || dotted(node) == "values.length"
		if !named && dotted(node.Node) == "values" {
			known, below = true, []ast.Node{node.Property}
		}
	default:
		known = false
	}
	if !known {
		return fmt.Errorf("[%.50s] is not known", node)
	}
	for _, inner := range below {
		if err := p.check(inner); err != nil {
			return err
		}
	}
	return nil
}

// asJava rewrites division, length and tests for null to mean what they do in Java.
type asJava struct{}

func (asJava) Visit(node *ast.Node) {
	call := func(function string, arguments ...ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments})
	}
	switch binary, isBinary := (*node).(*ast.BinaryNode); {
	case dotted(*node) == "values.length":
		call("#", &ast.IdentifierNode{Value: "values"})
	case !isBinary:
	case binary.Operator == "/" || binary.Operator == "%":
		call(binary.Operator, binary.Left, binary.Right)
	case dotted(binary.Right) == "null" && strings.HasPrefix(dotted(binary.Left), "params."):
		isNull := &ast.CallNode{Callee: &ast.IdentifierNode{Value: "?"}, Arguments: []ast.Node{&ast.StringNode{Value: strings.TrimPrefix(dotted(binary.Left), "params.")}}}
		binary.Left, binary.Right = isNull, &ast.BoolNode{Value: true}
	}
}

// Set gives a variable its value for the next runs. One that is absent equals null.
func (p *Program) Set(name string, value float64, absent bool) {
	p.params[name], p.variables[name], p.absent[name] = value, value, absent
}

// SetWindow gives "values" its value for the next runs.
func (p *Program) SetWindow(values []float64) { p.variables["values"] = values }

// Number runs a script that gives a number, or null.
func (p *Program) Number() (number float64, present bool, err error) {
	output, err := expr.Run(p.compiled, p.variables)
	switch output.(type) {
	case int, float64:
		return asFloat(output), true, nil
	case nil:
	default:
		err = errors.New("it must give a number")
	}
	if err != nil {
		return 0, false, p.script.failure(err)
	}
	return math.NaN(), false, nil
}

// Truth runs a script that gives true or false.
func (p *Program) Truth() (bool, error) {
	output, err := expr.Run(p.compiled, p.variables)
	truth, isBool := output.(bool)
	if err == nil && !isBool {
		err = errors.New("it must give true or false")
	}
	if err != nil {
		return false, p.script.failure(err)
	}
	return truth, nil
}
