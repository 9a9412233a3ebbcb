package sqlparse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/base/memo"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// MaxStatementBytes is four times what a server takes by default.
const MaxStatementBytes = 1 << 20

const tag = "sql.parse"

var roomyParser = clickhouse.Settings{"max_query_size": fmt.Sprint(2 * MaxStatementBytes)}

// Parser gives the tree of a statement that someone else wrote.
//
// ClickHouse does the parsing. A statement reaches it only as a bound string,
// the argument of formatQuery, so it is never analysed or run: no name in it is
// looked up, no constant is folded, and no file or address in it is opened.
// The parser reads no table but system.functions.
//
// What comes back is ClickHouse's own tree in print. There CASE, BETWEEN,
// INTERVAL and the like have become calls and comparisons, and every nested
// operator has brackets, so the parser only groups tokens by brackets and clause
// keywords. EXPLAIN AST would not do, as it leaves out FINAL, sort directions
// and the names of clauses; a test holds the two trees equal.
type Parser struct {
	engine    clickhouse.DB
	functions functions
	// templates is nil unless it is Remembering.
	templates memo.Cache[string, string]
}

// NewParser learns the engine's functions.
func NewParser(ctx context.Context, engine clickhouse.DB) (*Parser, error) {
	if knownFunctions.Load() == nil {
		known, err := readFunctions(ctx, engine)
		if err != nil {
			return nil, fmt.Errorf("list the engine's functions: %w", err)
		}
		knownFunctions.Store(&known)
	}
	return &Parser{engine: engine, functions: *knownFunctions.Load()}, nil
}

// Error is a statement that does not parse.
type Error struct {
	// Line counts from 1.
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Statement is a parsed statement.
type Statement struct {
	// Root is a query, or else a Phrase of the statement's words and expressions.
	Root *Node
	// Output has the INTO OUTFILE, FORMAT and SETTINGS clauses that follow a query.
	Output *Node
}

// Parse returns an *Error if ClickHouse does not accept sql as one statement.
func (p *Parser) Parse(ctx context.Context, sql string) (Statement, error) {
	if len(sql) > MaxStatementBytes {
		return Statement{}, &Error{1, "the statement is longer than 1 MiB"}
	}
	text, err := p.print(ctx, sql)
	if failure, ok := errors.AsType[*clickhouse.Error](err); ok {
		return Statement{}, locate(failure, sql)
	}
	if err != nil {
		return Statement{}, err
	}
	r := reader{text: text, tokens: slices.Collect(Tokens(text)), functions: p.functions}
	return r.statement(), nil
}

// IsFunction reports whether the engine has a function of that name.
func (p *Parser) IsFunction(name string) bool {
	_, ok := p.functions[strings.ToLower(name)]
	return ok
}

// IsAggregate reports whether a name is that of an aggregate function, with or without combinators.
func (p *Parser) IsAggregate(name string) bool {
	return p.functions.find(strings.ToLower(name)).aggregate
}

// stringLiteral is left out of an error, as it may be a password.
var stringLiteral = regexp.MustCompile(`'(\\.|[^'\\])*'`)

// locate finds the line in ClickHouse's message, and drops its list of expected tokens.
func locate(failure *clickhouse.Error, sql string) *Error {
	_, detail, _ := strings.Cut(failure.Message, "failed at position ")
	var position int
	if _, err := fmt.Sscanf(detail, "%d", &position); err != nil {
		message, _, _ := strings.Cut(failure.Message, ": In scope")
		return &Error{1, message}
	}
	position = min(max(position-1, 0), len(sql))
	line := 1 + strings.Count(sql[:position], "\n")
	rest, _, _ := strings.Cut(sql[position:], "\n")
	if rest = strings.TrimSpace(rest); rest == "" {
		return &Error{line, "syntax error: the statement ends too early"}
	}
	message := fmt.Sprintf("syntax error at %.40q", stringLiteral.ReplaceAllString(rest, "'…'"))
	if position > 0 && strings.ContainsAny(rest[:1], "?$%:@{}") {
		message += "; in place of a driver's or a template's placeholder, write a value or {name:Type}"
	}
	return &Error{line, message}
}

// oneLine is the longest query that Display does not break.
const oneLine = 110

// Display lays a query out for people, with its masks.
func (p *Parser) Display(ctx context.Context, query *Node) string {
	flat := query.String()
	if len(flat) <= oneLine {
		return flat
	}
	// A mask is not SQL, so it passes through the formatter as a quoted name.
	var unquote []string
	parsable := query.text(func(literal *Node) string {
		unquote = append(unquote, "`"+literal.mask+"`", literal.mask)
		return "`" + literal.mask + "`"
	})
	laidOut, err := p.format(ctx, "formatQuery", parsable)
	if err != nil {
		return flat // Some places, such as a setting's value, take no name.
	}
	return strings.NewReplacer(unquote...).Replace(laidOut)
}

// format prints sql with one of the engine's formatting functions.
func (p *Parser) format(ctx context.Context, function, sql string) (text string, err error) {
	err = clickhouse.Scan(ctx, p.engine, clickhouse.Statement{
		SQL: "SELECT " + function + "({sql:String}) AS text", Params: clickhouse.Params{"sql": clickhouse.String(sql)}, Tag: tag, Settings: roomyParser,
	}, &text)
	return text, err
}
