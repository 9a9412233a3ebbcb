package sqlast

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Render prints a query with its bound values.
func Render(query Query) clickhouse.Statement {
	var p printer
	query.printQuery(&p)
	return p.statement()
}

// RenderExpr prints an expression with its bound values, as an operand in a statement that is written as text.
func RenderExpr(expression Expr) clickhouse.Statement {
	var p printer
	p.parenthesized([]Expr{expression})
	return p.statement()
}

// Constants prints an expression with each bound value as a constant of its type. It is for
// one that holds only Griddle's own values, and goes into a statement whose parameters are someone else's.
func Constants(expression Expr) string {
	p := printer{constants: true}
	p.parenthesized([]Expr{expression})
	return p.text.String()
}

// Render prints the insert with its bound values.
func (i InsertInto) Render() clickhouse.Statement {
	var p printer
	p.write("INSERT INTO ")
	i.Table.print(&p)
	p.line("")
	i.Rows.printQuery(&p)
	return p.statement()
}

// Identity is a text that two lists of expressions share only if they are the
// same, bound values included. It is for keys and comparisons, and is not SQL.
func Identity(expressions ...Expr) string {
	p := printer{inline: true}
	p.list(expressions)
	return p.text.String()
}

type printer struct {
	text   bytes.Buffer
	depth  int
	inline bool
	// constants has bound values printed as casts of their text.
	constants bool
	// names gives equal values one parameter, so that equal expressions print alike.
	names map[clickhouse.Param]string
	// shared is what the SELECT that is being printed has used. Outside any, it is nil.
	shared *[]Shared
}

func (p *printer) statement() clickhouse.Statement {
	params := make(clickhouse.Params, len(p.names))
	for value, name := range p.names {
		params[name] = value
	}
	return clickhouse.Statement{SQL: p.text.String(), Params: params}
}

func (p *printer) write(text string) { p.text.WriteString(text) }

func (p *printer) line(text string) { p.write("\n" + strings.Repeat("  ", p.depth) + text) }

func (p *printer) list(expressions []Expr) {
	for position, expression := range expressions {
		if position > 0 {
			p.write(", ")
		}
		expression.print(p)
	}
}

func (p *printer) parenthesized(expressions []Expr) {
	p.write("(")
	p.list(expressions)
	p.write(")")
}

func (p *printer) clause(opening string, expressions ...Expr) {
	if len(expressions) > 0 {
		p.line(opening)
		p.list(expressions)
	}
}

func (p *printer) nested(query Query) {
	p.write("(")
	p.depth++
	p.line("")
	query.printQuery(p)
	p.depth--
	p.line(")")
}

func (p *printer) bind(value clickhouse.Param) {
	if p.constants {
		Cast(TypeName(value.Text), value.Type).print(p)
		return
	}
	if p.inline {
		p.write("{" + value.Type + " " + strconv.Quote(value.Text) + "}")
		return
	}
	name, known := p.names[value]
	if !known {
		if p.names == nil {
			p.names = map[clickhouse.Param]string{}
		}
		name = "p" + strconv.Itoa(len(p.names)+1)
		p.names[value] = name
	}
	p.write("{" + name + ":" + value.Type + "}")
}

// keywords are the bare words that ClickHouse could read as something other than a name.
var keywords = map[string]bool{
	"all": true, "and": true, "any": true, "array": true, "as": true, "between": true, "case": true, "cast": true,
	"date": true, "distinct": true, "else": true, "end": true, "exists": true, "false": true, "final": true,
	"format": true, "from": true, "group": true, "having": true, "in": true, "inf": true, "infinity": true,
	"interval": true, "is": true, "join": true, "like": true, "limit": true, "nan": true, "not": true, "null": true,
	"or": true, "order": true, "select": true, "settings": true, "table": true, "then": true, "top": true,
	"true": true, "union": true, "values": true, "when": true, "where": true, "with": true,
}

func (p *printer) name(name string) {
	plain := name != "" && !keywords[name]
	for position, char := range name {
		plain = plain && (char == '_' || 'a' <= char && char <= 'z' || position > 0 && '0' <= char && char <= '9')
	}
	if plain {
		p.write(name)
	} else {
		p.quote(name, '`')
	}
}

func (p *printer) quote(text string, mark byte) {
	p.text.WriteByte(mark)
	for _, char := range []byte(text) {
		if char == mark || char == '\\' || char < ' ' {
			fmt.Fprintf(&p.text, `\x%02X`, char)
		} else {
			p.text.WriteByte(char)
		}
	}
	p.text.WriteByte(mark)
}
