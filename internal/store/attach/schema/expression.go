package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// expression is SQL that someone else wrote, and that depends on its row alone.
// Their text is never run: the tree is made again from known columns and functions, with its values bound.
type expression struct {
	value   sqlast.Expr
	columns []string
}

// notOfTheRow is why a text is no such expression.
type notOfTheRow string

func (e notOfTheRow) Error() string { return string(e) }

func notOfTheRowf(format string, arguments ...any) error {
	return notOfTheRow(fmt.Sprintf(format, arguments...))
}

// parseExpression gives the tree of one expression.
func parseExpression(ctx context.Context, db clickhouse.DB, text string) (*sqlparse.Node, error) {
	parser, err := sqlparse.NewParser(ctx, db)
	if err != nil {
		return nil, err
	}
	statement, err := parser.Parse(ctx, "SELECT "+text)
	if syntax, ok := errors.AsType[*sqlparse.Error](err); ok {
		return nil, notOfTheRow(syntax.Message)
	} else if err != nil {
		return nil, err
	}
	root := statement.Root
	if !root.Of(sqlparse.Select) || len(root.Args) != 1 || len(root.Items("SELECT")) != 1 || root.IsDistinct() || statement.Output.Arg(0) != nil {
		return nil, notOfTheRow("it must be one expression, and no more")
	}
	return root.Items("SELECT")[0], nil
}

// compile makes an expression over some columns of a tree.
func compile(node *sqlparse.Node, columns map[string]Column) (expression, error) {
	c := compiler{known: columns}
	value, err := c.term(node, nil)
	return expression{value, c.read}, err
}

type compiler struct {
	known map[string]Column
	read  []string
}

// term compiles a node inside lambdas that have these arguments.
func (c *compiler) term(node *sqlparse.Node, arguments []string) (sqlast.Expr, error) {
	switch {
	case node.Alias != "":
		return nil, notOfTheRow("it cannot have an alias")
	case node.Of(sqlparse.Literal):
		return literal(node)
	case node.Of(sqlparse.Name):
		return c.name(node, arguments)
	case !node.Of(sqlparse.Call):
		return nil, notOfTheRowf("it may hold only columns, values and functions, and not %s", node.SQL())
	case !node.IsDeterministic() || node.IsAggregate():
		return nil, notOfTheRowf("%s is not a function of one row's values alone", node.Name)
	case node.IsMembership() && !node.Arg(1).Of(sqlparse.Literal) && !node.Arg(1).Is("tuple", "array"):
		// A name there can be a table's.
		return nil, notOfTheRow("IN takes a list of values; for an array, use has")
	case node.Is("lambda"):
		for _, argument := range node.Arg(0).Elements() {
			arguments = append(slices.Clip(arguments), argument.Name)
		}
	}
	operands := make([]sqlast.Expr, len(node.Args))
	for i, operand := range node.Args {
		var err error
		if operands[i], err = c.term(operand, arguments); err != nil {
			return nil, err
		}
	}
	if node.Is("lambda") && len(operands) == 2 && !node.Arg(0).Is("tuple") {
		operands[0] = sqlast.Call("tuple", operands[0])
	}
	return sqlast.Call(node.Name, operands...), nil
}

func (c *compiler) name(node *sqlparse.Node, arguments []string) (sqlast.Expr, error) {
	name := strings.Join(node.Path, ".")
	if slices.Contains(arguments, name) {
		return sqlast.Name(name), nil
	}
	// What follows a column's name is a subcolumn, such as a path of a JSON column. The parser drops the marks of special ones.
	for end := len(node.Path); end > 0; end-- {
		column := strings.Join(node.Path[:end], ".")
		if _, known := c.known[column]; known && !statementAlias.MatchString(column) && (column == name || !strings.ContainsAny(node.SQL(), ":^@")) {
			c.read = append(c.read, column)
			return sqlast.Name(name), nil
		}
	}
	return nil, notOfTheRowf("%s is not a column that Griddle's ClickHouse user may read", node.SQL())
}

func literal(node *sqlparse.Node) (sqlast.Expr, error) {
	switch {
	case node.IsString():
		return sqlast.Bind(clickhouse.String(node.Name)), nil
	case node.IsValue("NULL"):
		return sqlast.Null, nil
	case node.IsValue("true", "false"):
		return sqlast.Bool(node.Name == "true"), nil
	}
	// A bound integer would be an Int64, where the engine gives a literal the narrowest type.
	if number, err := strconv.ParseInt(node.Name, 10, 64); err == nil {
		return sqlast.Int(number), nil
	}
	if number, err := strconv.ParseUint(node.Name, 10, 64); err == nil {
		return sqlast.Bind(clickhouse.Uint(number)), nil
	}
	if number, err := strconv.ParseFloat(node.Name, 64); err == nil {
		return sqlast.Bind(clickhouse.Float(number)), nil
	}
	return nil, notOfTheRowf("%s is not a number or a string", node.SQL())
}
