package rebuild

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

const (
	maxExpressionBytes = 2000
	keySymbols         = "-+*/%<>=!(),[]"
)

var (
	operatorWords = []string{"AND", "OR", "NOT", "IS", "NULL", "true", "false"}

	// allowedFunction matches the functions that a restricted key may call. Each computes a
	// small value from its arguments alone; others can read the host's files.
	allowedFunction = regexp.MustCompile(`^(?:tuple|toYYYYMM(?:DD)?|toDate(?:32|Time|Time64)?|toStartOf[A-Z]\w+|toMonday|` +
		`to(?:Year|Quarter|Month|YearWeek|ISOYear|ISOWeek|DayOfMonth|DayOfWeek|Hour|UnixTimestamp)|` +
		`toInterval(?:Minute|Hour|Day|Week|Month|Quarter|Year)|toRelative(?:Hour|Day|Week|Month)Num|` +
		`toU?Int(?:8|16|32|64)|intDiv|modulo|abs|bitAnd|bitShiftRight|least|greatest|if|ifNull|` +
		`cityHash64|sipHash64|xxHash32|xxHash64|intHash32|intHash64|lower|length|substring)$`)
)

// parse has the engine parse a list of expressions, which travels as a value, and
// returns it as the engine prints it. Only that text is ever put in a statement.
func (s session) parse(ctx context.Context, field, text string) (string, error) {
	if len(text) > maxExpressionBytes {
		return "", refuse("%s is longer than %d bytes", field, maxExpressionBytes)
	}
	const opening = "SELECT f"
	var printed string
	params := clickhouse.Params{"sql": clickhouse.String(opening + "(" + text + "\n)")}
	err := s.scan(ctx, statement("parse", "SELECT formatQuerySingleLine({sql:String})", params), &printed)
	if _, fromEngine := errors.AsType[*clickhouse.Error](err); err != nil && !fromEngine {
		return "", err
	}
	before, inside, after := sqlparse.Enclosed(printed)
	if err != nil || before != opening || inside == "" || after != "" {
		return "", refuse("%s: %q is not an expression that ClickHouse can parse", field, text)
	}
	return inside, nil
}

// parseKey accepts expressions of the table's columns, and nothing else that SQL has.
func (r Rebuilder) parseKey(ctx context.Context, t *table, field, text string) (string, error) {
	key, err := session{r.DB}.parse(ctx, field, text)
	if err != nil {
		return "", err
	}
	functions, others := sqlparse.Names(key)
	for _, name := range others {
		if !t.has(name) && !slices.Contains(operatorWords, name) {
			return "", refuse("%s: %s is not a column of %s", field, name, t.name)
		}
	}
	for _, token := range sqlparse.Words(key) {
		// A column may be named like a keyword, and then must not bring it in.
		if token.Text == "SELECT" || token.Text == "IN" || token.Kind == sqlparse.Symbol && strings.Trim(token.Text, keySymbols) != "" {
			return "", refuse("%s: a key cannot hold %s", field, token.Text)
		}
	}
	for _, name := range functions {
		if r.Restricted && !allowedFunction.MatchString(name) {
			return "", refuse("%s: %s is not one of the date, integer and hash functions that a key may use here", field, name)
		}
	}
	if len(sqlparse.Items(key)) > 1 {
		key = "(" + key + ")"
	}
	return key, nil
}

// parseEngine accepts an engine of the MergeTree family whose arguments are columns.
func (s session) parseEngine(ctx context.Context, t *table, text string) (engine, error) {
	printed, err := s.parse(ctx, "engine", text)
	if err != nil {
		return "", err
	}
	printed = strings.TrimPrefix(strings.TrimSuffix(printed, "()"), t.replication.prefix())
	_, arguments, after := sqlparse.Enclosed(printed)
	if err := engine(printed).supported(); err != nil {
		return "", err
	}
	for _, token := range sqlparse.Words(arguments + after) {
		if after != "" || !strings.Contains("(),", token.Text) && (!token.IsIdentifier() || !t.has(sqlparse.Unquote(token.Text))) {
			return "", refuse("engine: %q must be one engine, whose arguments are columns of %s", text, t.name)
		}
	}
	return engine(printed), nil
}
